/* Each of the first four functions makes one access. Run, it sums a table that no cache holds. */
#include <stdlib.h>

#define APART __attribute__((noinline))

struct Account {
    long balance;
    char owner[64];
    long limit;
    char notes[48];
};

struct Ledger {
    long deposits, withdrawals;
} __attribute__((aligned(64))) ledger;

APART long balance_of(const struct Account *account) {
    return account->balance;
}

APART long limit_of(const struct Account *account) {
    return account->limit;
}

APART void deposit(long amount) {
    ledger.deposits += amount;
}

APART void withdraw(long amount) {
    ledger.withdrawals += amount;
}

APART long sum_limits(const struct Account *accounts, size_t count) {
    long sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += accounts[i * 7919 % count].limit;
    return sum;
}

int main(void) {
    enum { COUNT = 1 << 19, PASSES = 16 };
    struct Account *accounts = calloc(COUNT, sizeof *accounts);
    for (size_t i = 0; i < COUNT; i++)
        accounts[i].balance = 1;
    for (int pass = 0; pass < PASSES; pass++)
        deposit(sum_limits(accounts, COUNT));
    withdraw(balance_of(accounts) + limit_of(accounts));
    free(accounts);
    return ledger.deposits != 0;
}
