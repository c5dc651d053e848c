#include "core/arch/x86_64/registers.h"
#include "core/code/blame.h"
#include "tests/support/unit.h"

#include <link.h>

// clang-format off
#define FUNCTION(name, body) ".type " #name ", @function\n" #name ":\n" body ".size " #name ", . - " #name "\n"
#define LABEL(name) ".globl " #name "\n" #name ":\n"
__asm__(".pushsection .rodata\n"
        "three: .double 3\n"
        "table: .long case_0 - table, case_1 - table\n"
        ".popsection\n"
        ".pushsection .text\n"
        FUNCTION(straight,
                 LABEL(load) "mov 8(%rdi,%rsi,4), %eax\n"
                 LABEL(after_load) "lock addq $1, (%rdx)\n"
                 LABEL(after_atomic) "lea 16(%rdi), %rcx\n"
                 LABEL(after_lea) "mov 24(%rdi), %rdi\n"
                 LABEL(after_recoverable) "mov (%rdx), %rdx\n"
                 LABEL(after_lost) "divsd three(%rip), %xmm0\n"
                 LABEL(after_literal) "vmovups %ymm0, (%rcx)\n"
                 LABEL(after_vector) "ret\n")
        FUNCTION(branches,
                 LABEL(compare) "cmpl $0, (%rdi)\n"
                 "je 1f\n"
                 LABEL(not_taken) "mov (%rsi), %eax\n"
                 "1:" LABEL(join) "mov (%rsi), %eax\n"
                 "jmp 2f\n"
                 "mov (%rdx), %eax\n"
                 "ret\n"
                 "2:" LABEL(after_jump) "ret\n")
        FUNCTION(chase,
                 "1: mov 16(%rdi), %rdi\n"
                 LABEL(after_link) "test %rdi, %rdi\n"
                 "jne 1b\n"
                 "ret\n")
        FUNCTION(column,
                 "shl $2, %rsi\n"
                 "1: addss (%rdi), %xmm0\n"
                 LABEL(after_cell) "add %rsi, %rdi\n"
                 "dec %edx\n"
                 "jne 1b\n"
                 "ret\n")
        FUNCTION(dispatch,
                 "lea table(%rip), %rcx\n"
                 "movslq (%rcx,%rdi,4), %rax\n"
                 "add %rcx, %rax\n"
                 "jmp *%rax\n"
                 "case_0: mov (%rsi), %eax\n"
                 LABEL(case_1) "ret\n")
        FUNCTION(calls,
                 LABEL(virtual_call) "call *8(%rax)\n"
                 LABEL(after_virtual_call) "call callee\n"
                 LABEL(after_direct_call) "ret\n")
        ".globl callee\n"
        FUNCTION(callee, "ret\n")
        ".popsection\n");
// clang-format on

extern const char load[], after_load[], after_atomic[], after_lea[], after_recoverable[],
    after_lost[], after_literal[], after_vector[], compare[], not_taken[], join[], after_jump[],
    after_link[], after_cell[], case_1[], virtual_call[], after_virtual_call[], after_direct_call[],
    callee[];

static struct binary *binary;
static struct blamer *blamer;
static const struct registers registers = {
    .arch = &architecture_x86_64,
    .values = {[RAX] = 0xa000, [RDX] = 0xd000, [RCX] = 0xc000, [RSI] = 0x100, [RDI] = 0x7000}};

static struct sample stop_at(enum stop stop, const char *where, const char *return_address) {
    struct sample sample = {.raw_ip = (uintptr_t)where};
    blamer_fill(blamer, stop, _r_debug.r_map->l_addr, &registers, (uintptr_t)return_address,
                &sample);
    return sample;
}

static struct sample timer_at(const char *where) {
    return stop_at(STOP_TIMER, where, NULL);
}

TEST(the_access_before_the_interrupt_is_blamed) {
    struct sample sample = timer_at(after_load);
    assert_ptr_equal(sample.ip, load);
    assert_int_equal(sample.address, 0x7000 + 4 * 0x100 + 8);
    assert_int_equal(sample.size, 4);
    assert_int_equal(sample.access, ACCESS_READ);
    assert_int_equal(timer_at(after_atomic).access, ACCESS_READ | ACCESS_WRITE | ACCESS_ATOMIC);
    assert_int_equal(timer_at(after_vector).access, ACCESS_WRITE);
    assert_int_equal(timer_at(after_vector).size, 32);
}

TEST(arithmetic_is_not_memory) {
    assert_int_equal(timer_at(after_lea).access, 0);
    assert_int_equal(timer_at(after_literal).access, 0);
}

TEST(an_overwritten_base_is_found_in_another_register_or_is_unknown) {
    assert_int_equal(timer_at(after_recoverable).address, 0xc000 - 16 + 24);
    assert_int_equal(timer_at(after_lost).access, ACCESS_READ);
    assert_int_equal(timer_at(after_lost).address, 0);
}

TEST(a_chase_gives_the_next_node) {
    struct sample sample = timer_at(after_link);
    assert_int_equal(sample.address, 0x7000 + 16);
    assert_int_equal(sample.flags, SAMPLE_NEXT_ADDRESS);
}

TEST(a_stride_in_a_register_is_read) {
    assert_int_equal(timer_at(after_cell).stride, 0x100);
}

TEST(stepping_back_follows_control_flow) {
    assert_ptr_equal(timer_at(not_taken).ip, compare);
    assert_int_equal(timer_at(join).access, 0);
    assert_int_equal(timer_at(after_jump).access, 0);
    assert_int_equal(timer_at(case_1).access, 0);
}

TEST(a_watchpoint_follows_an_access_for_certain) {
    assert_ptr_equal(stop_at(STOP_TRAP, join, NULL).ip, not_taken);
}

TEST(only_a_call_through_memory_is_blamed_at_a_function_entry) {
    struct sample sample = stop_at(STOP_TIMER, callee, after_virtual_call);
    assert_ptr_equal(sample.ip, virtual_call);
    assert_int_equal(sample.address, 0xa008);
    assert_int_equal(stop_at(STOP_TIMER, callee, after_direct_call).access, 0);
    assert_int_equal(timer_at(after_virtual_call).access, 0);
}

TEST(an_exact_stop_takes_no_address_from_later_registers) {
    struct sample sample = stop_at(STOP_EXACT, load, NULL);
    assert_ptr_equal(sample.ip, load);
    assert_int_equal(sample.size, 4);
    assert_int_equal(sample.address, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_access_before_the_interrupt_is_blamed),
        cmocka_unit_test(arithmetic_is_not_memory),
        cmocka_unit_test(an_overwritten_base_is_found_in_another_register_or_is_unknown),
        cmocka_unit_test(a_chase_gives_the_next_node),
        cmocka_unit_test(a_stride_in_a_register_is_read),
        cmocka_unit_test(stepping_back_follows_control_flow),
        cmocka_unit_test(a_watchpoint_follows_an_access_for_certain),
        cmocka_unit_test(only_a_call_through_memory_is_blamed_at_a_function_entry),
        cmocka_unit_test(an_exact_stop_takes_no_address_from_later_registers),
    };
    binary = binary_open("/proc/self/exe", NULL);
    blamer = blamer_new(binary, LANDS_AFTER_LOAD);
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    blamer_free(blamer);
    binary_free(binary);
    return failed;
}
