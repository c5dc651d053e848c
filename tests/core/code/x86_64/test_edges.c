/* Runs real branches, and asks the blamer about the registers that they leave where they meet. */
#include "core/code/blame.h"
#include "tests/support/unit.h"

#include <link.h>

enum { TRIES = 200, SEED = 7 };

/* Each function tests its first two arguments, then either branches to `join` or runs `body` on the
 * way there. It returns whether the body ran. */
struct trial {
    bool (*run)(uint64_t left, uint64_t right, const uint64_t *memory, uint64_t sum,
                struct registers *at_join);
    const char *test, *access, *join;
};

G_STATIC_ASSERT(offsetof(struct registers, flags) == 264);
// clang-format off
__asm__(".macro trial condition, test, body, access\n"
        ".pushsection .text\n"
        ".type trial\\@, @function\n"
        "trial\\@: mov $0, %eax\n"
        "1: \\test\n"
        "j\\condition 3f\n"
        "mov $1, %eax\n"
        "\\body\n"
        "2: \\access\n"
        "3: pushfq\n"
        "popq 264(%r8)\n"
        "mov %rax, (%r8); mov %rdx, 8(%r8); mov %rcx, 16(%r8); mov %rsi, 32(%r8); mov %rdi, 40(%r8)\n"
        "ret\n"
        ".size trial\\@, . - trial\\@\n"
        ".popsection\n"
        ".quad trial\\@, 1b, 2b, 3b\n"
        ".endm\n"
        ".macro trials test, body, access\n"
        ".irp condition, o, no, b, ae, e, ne, be, a, s, ns, p, np, l, ge, le, g\n"
        "trial \\condition, \"\\test\", \"\\body\", \"\\access\"\n"
        ".endr\n"
        ".endm\n"
        ".pushsection .data\n"
        ".balign 8\n"
        ".globl on_registers, flags_kept, unchecked, guards, guards_moved, last_trial\n"
        "on_registers:\n"
        "trials \"cmp %rsi, %rdi\", nop, \"add (%rdx), %rcx\"\n"
        "trials \"cmp %esi, %edi\", nop, \"sub (%rdx), %ecx\"\n"
        "trials \"cmp $-1, %di\", nop, \"xor (%rdx), %cx\"\n"
        "trials \"cmp $0x80, %dil\", \".nops 200\", \"and (%rdx), %cl\"\n"
        "trials \"test $-256, %rdi\", nop, \"or (%rdx), %rcx\"\n"
        "trials \"test %esi, %edi\", nop, \"cmp (%rdx), %rcx\"\n"
        "flags_kept:\n"
        "trials \"cmp (%rdx), %rdi\", \"mov %rsi, %rdi\", \"mov (%rdx), %rcx\"\n"
        "unchecked:\n"
        "trials \"cmp %ch, %cl\", nop, \"add (%rdx), %ch\"\n"
        "trials \"cmp %rsi, %rdi\", \"mov %rsi, %rdi\", \"add (%rdx), %rsi\"\n"
        "trials \"sub %rsi, %rdi\", nop, \"imul (%rdx), %rcx\"\n"
        "trials \"cmp (%rdx), %rdi\", nop, \"add (%rdx), %rcx\"\n"
        "guards:\n"
        "trials \"cmp (%rdx), %rdi\", nop, \"imul %rsi, %rcx\"\n"
        "guards_moved:\n"
        "trials \"cmp (%rdx), %rdi\", \"mov %rsi, %rdx\", \"imul %rsi, %rcx\"\n"
        "last_trial:\n"
        ".popsection\n");
// clang-format on

extern const struct trial on_registers[], flags_kept[], unchecked[], guards[], guards_moved[],
    last_trial[];

static struct blamer *blamer;
static GRand *dice;
static uint64_t memory;

/* Near the edges of each operand size, where the flags change. */
static uint64_t awkward_number(void) {
    uint64_t edge =
        g_rand_boolean(dice) ? 0 : (uint64_t)1 << ((8 << g_rand_int_range(dice, 0, 4)) - 1);
    return (edge << g_rand_boolean(dice)) + (uint64_t)(int64_t)g_rand_int_range(dice, -2, 3);
}

static struct sample sample_of(const struct trial *trial, bool *body_ran) {
    struct registers registers = {.arch = &architecture_x86_64};
    uint64_t left = awkward_number(), right = awkward_number(), sum = awkward_number();
    memory = awkward_number();
    *body_ran = trial->run(left, right, &memory, sum, &registers);
    struct sample sample = {.raw_ip = (uintptr_t)trial->join};
    blamer_fill(blamer, STOP_TIMER, _r_debug.r_map->l_addr, &registers, 0, &sample);
    return sample;
}

#define EACH_TRY(from, to)                                                                         \
    for (const struct trial *trial = (from); trial != (to); trial++)                               \
        for (int try = 0; try < TRIES; try++)

TEST(an_access_that_a_branch_can_skip_is_blamed_whenever_it_ran) {
    EACH_TRY(on_registers, unchecked) {
        bool ran;
        struct sample sample = sample_of(trial, &ran);
        assert_int_equal(sample.ip == (uintptr_t)trial->access, ran);
        if (ran)
            assert_int_equal(sample.address, (uintptr_t)&memory);
    }
}

TEST(where_the_flags_do_not_tell_the_sample_is_undecided_and_never_wrong) {
    int decided = 0, undecided = 0;
    EACH_TRY(unchecked, guards) {
        bool ran;
        struct sample sample = sample_of(trial, &ran);
        if (sample.access)
            assert_ptr_equal(sample.ip, ran ? trial->access : trial->test);
        else if (ran)
            assert_int_equal(sample.flags, SAMPLE_UNDECIDED);
        *(sample.access ? &decided : &undecided) += ran;
    }
    assert_true(decided > 0 && undecided > 0);
}

TEST(a_comparison_that_all_ways_pass_is_blamed_but_not_at_a_stale_address) {
    EACH_TRY(guards, last_trial) {
        bool ran;
        struct sample sample = sample_of(trial, &ran);
        if (!ran)
            assert_ptr_equal(sample.ip, trial->test);
        if (sample.access)
            assert_int_equal(sample.address,
                             (uintptr_t)trial < (uintptr_t)guards_moved ? (uintptr_t)&memory : 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_access_that_a_branch_can_skip_is_blamed_whenever_it_ran),
        cmocka_unit_test(where_the_flags_do_not_tell_the_sample_is_undecided_and_never_wrong),
        cmocka_unit_test(a_comparison_that_all_ways_pass_is_blamed_but_not_at_a_stale_address),
    };
    SCOPED(binary) binary = binary_open("/proc/self/exe", NULL);
    dice = g_rand_new_with_seed(SEED);
    blamer = blamer_new(binary, LANDS_AFTER_LOAD);
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    blamer_free(blamer);
    g_rand_free(dice);
    return failed;
}
