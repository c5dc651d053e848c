#include "core/arch/x86_64/registers.h"
#include "core/code/stores.h"
#include "tests/support/unit.h"

#include <link.h>

// clang-format off
#define FUNCTION(name, body) ".type " #name ", @function\n" #name ":\n" body ".size " #name ", . - " #name "\n"
/* The label follows the instruction that waits. */
#define ATOMIC(name) "lock incq (%rdx)\n.globl " #name "\n" #name ":\n"
__asm__(".pushsection .text\n"
        FUNCTION(straight,
                 "mov %rax, 8(%rdi)\n"
                 "mov 16(%rdi), %rax\n"
                 "mov %rax, 8(%rsp)\n"
                 "mov %rax, (%rsi)\n"
                 ATOMIC(after_two_stores)
                 ATOMIC(after_an_atomic)
                 "mov %rax, (%rbx)\n"
                 "call straight\n"
                 ATOMIC(after_a_call)
                 "mov %rax, (%rdi)\n"
                 "mov %rax, (%rsi)\n"
                 "mov (%rdi), %rdi\n"
                 ATOMIC(after_a_lost_base)
                 "ret\n")
        FUNCTION(branches,
                 "mov %rax, (%rdi)\n"
                 "mov %rax, (%rbx)\n"
                 "test %eax, %eax\n"
                 "je 1f\n"
                 "mov %rax, (%rsi)\n"
                 "inc %rbx\n"
                 "1:" ATOMIC(after_a_join)
                 "ret\n")
        FUNCTION(repeats,
                 "mov %rax, (%rdi)\n"
                 "1:" ATOMIC(after_a_turn)
                 "mov %rax, (%rsi)\n"
                 "dec %ecx\n"
                 "jne 1b\n"
                 "ret\n")
        FUNCTION(many,
                 ".irp offset, 0, 8, 16, 24, 32\n"
                 "mov %rax, \\offset(%rdi)\n"
                 ".endr\n"
                 ATOMIC(after_five_stores)
                 "ret\n")
        ".popsection\n");
// clang-format on

extern const char after_two_stores[], after_an_atomic[], after_a_call[], after_a_lost_base[],
    after_a_join[], after_a_turn[], after_five_stores[];

static struct blamer *blamer;

/* `addresses` has the latest store first, and repeats if there are fewer than four. */
static void expect(const char *end, const char *addresses, bool reaches_entry) {
    static const struct registers registers = {
        .arch = &architecture_x86_64,
        .values = {[RBX] = 0xb00, [RDX] = 0xd00, [RSI] = 0x500, [RDI] = 0x700, [RSP] = 0xf00}};
    g_autoptr(GString) found = g_string_new(NULL);
    bool reached = !reaches_entry;
    for (uint64_t pick = 0; pick < EARLIER_STORES_MAX; pick++)
        g_string_append_printf(found, "%s%" G_GINT64_MODIFIER "x", pick ? " " : "",
                               blamer_earlier_store(blamer, (uintptr_t)end, _r_debug.r_map->l_addr,
                                                    &registers, pick, &reached));
    assert_string_equal(found->str, addresses);
    assert_int_equal(reached, reaches_entry);
}

TEST(stores_count_but_not_loads_or_the_stack) {
    expect(after_two_stores, "500 708 500 708", true);
}

TEST(an_atomic_or_a_call_has_waited_for_those_before_it) {
    expect(after_an_atomic, "0 0 0 0", false);
    expect(after_a_call, "0 0 0 0", false);
}

TEST(a_store_whose_base_has_changed_has_no_address) {
    expect(after_a_lost_base, "500 500 500 500", false);
}

TEST(a_branch_adds_no_store_but_may_change_a_base) {
    expect(after_a_join, "700 700 700 700", true);
}

TEST(in_a_loop_the_last_iteration_comes_before) {
    expect(after_a_turn, "500 500 500 500", false);
}

TEST(the_latest_are_kept) {
    expect(after_five_stores, "720 718 710 708", true);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stores_count_but_not_loads_or_the_stack),
        cmocka_unit_test(an_atomic_or_a_call_has_waited_for_those_before_it),
        cmocka_unit_test(a_store_whose_base_has_changed_has_no_address),
        cmocka_unit_test(a_branch_adds_no_store_but_may_change_a_base),
        cmocka_unit_test(in_a_loop_the_last_iteration_comes_before),
        cmocka_unit_test(the_latest_are_kept),
    };
    struct binary *binary = binary_open("/proc/self/exe", NULL);
    blamer = blamer_new(binary, LANDS_AFTER_LOAD);
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    blamer_free(blamer);
    binary_free(binary);
    return failed;
}
