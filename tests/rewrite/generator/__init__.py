"""Seeded programs that use one struct in risky ways, and a judge of the patches made to them."""
