"""A small program and made-up hardware samples of it, whose right profile is known."""
from harness import ROOT, compile_program
from perf_data import (DRAM, DRAM_TLB_MISS, HITM, L1_HIT, L3_HIT, STORE, Binary, Event, PerfData)

SOURCE = ROOT / "tests/probe/import/accounts.c"
HEAP = 0x7f0000000000
ACCOUNT_SIZE, LIMIT_OFFSET = 128, 72
ROUNDS = 40
# For each field: its share of the latency, and its L1, LLC and TLB misses and HITMs.
EXPECTED = {
    "Account.balance": (0.4, 2 * ROUNDS, 2 * ROUNDS, ROUNDS, 0),
    "Ledger.deposits": (0.3, ROUNDS, 0, 0, ROUNDS),
    "Ledger.withdrawals": (0.2, ROUNDS, 0, 0, ROUNDS),
    "Account.limit": (0.1, ROUNDS, 0, 0, 0),
}
SAMPLES = 8 * ROUNDS


def build(folder, *flags, **options):
    return Binary(compile_program(SOURCE, folder, *flags, **options))


def sampled(binary, build_id="table", attr_size=128, **event_options):
    loads = Event("cpu/mem-loads,ldlat=30/P", config=0x1cd, **event_options)
    stores = Event("cpu/mem-stores/P", config=0x82d0, **event_options)
    data = PerfData(loads, stores, attr_size=attr_size)
    data.describe_caches(32 << 10, 1 << 20, 16 << 20)
    data.start(binary, build_id=build_id)
    data.fork(50, 51, 50)
    ledger = binary.symbol("ledger")
    balance, limit, deposit, withdraw = map(
        binary.access, ("balance_of", "limit_of", "deposit", "withdraw"))
    for turn in range(ROUNDS):
        account = HEAP + turn * 1001 * ACCOUNT_SIZE
        data.sample(loads, balance, account, DRAM, 150)
        data.sample(loads, balance, account + ACCOUNT_SIZE, DRAM_TLB_MISS, 250)
        data.sample(loads, limit, account + LIMIT_OFFSET, L3_HIT, 70)
        data.sample(loads, limit, account + LIMIT_OFFSET, L1_HIT, 30)
        data.sample(loads, deposit, ledger, HITM, 300)
        data.sample(stores, deposit, ledger, STORE, 999)
        data.sample(loads, withdraw, ledger + 8, HITM, 200, tid=51)
        data.sample(stores, withdraw, ledger + 8, STORE, 999, tid=51)
    return data


def check_profile(report):
    totals = report["totals"]
    assert (report["source"], report["transport"]) == ("hardware", "file")
    assert totals["samples"] == SAMPLES
    assert (totals["hitm"], totals["tlb_misses"]) == (2 * ROUNDS, ROUNDS)
    assert {field["name"]: (round(field["share"], 3), field["l1_misses"], field["llc_misses"],
                            field["tlb_misses"], field["hitm"])
            for field in report["fields"] if field["share"]} == EXPECTED
    [finding] = report["sharing"]
    assert (finding["kind"], finding["confirmed"], finding["hitm"]) == ("false", True, 2 * ROUNDS)
    assert sorted(finding["fields"]) == ["Ledger.deposits", "Ledger.withdrawals"]
