#include "core/arch/x86_64/registers.h"
#include "core/code/values.h"
#include "tests/support/unit.h"

#include <link.h>

// clang-format off
#define LABEL(name) ".globl " #name "\n" #name ":\n"
__asm__(".pushsection .text\n"
        LABEL(packed)
        "pminsd %xmm1, %xmm0; pmaxsd %xmm1, %xmm0; pminsw %xmm1, %xmm0; pabsd %xmm1, %xmm0\n"
        "pxor %xmm1, %xmm0; vpminsd %ymm2, %ymm1, %ymm0; vpxor (%rax), %ymm1, %ymm0\n"
        "minps %xmm1, %xmm0; paddd %xmm1, %xmm0\n"
        LABEL(scalar)
        "minsd %xmm1, %xmm0; vaddss %xmm2, %xmm1, %xmm0; pxor %xmm0, %xmm0; xorps %xmm1, %xmm0\n"
        "pinsrd $1, %eax, %xmm0; insertps $0, %xmm1, %xmm0; pshufd $0, %xmm1, %xmm0\n"
        "punpcklqdq %xmm1, %xmm0; vinsertf128 $1, %xmm2, %ymm1, %ymm0\n"
        LABEL(stores) "mov %eax, (%rdi); vmovss %xmm0, (%rdi)\n"
        LABEL(updates) "addq $1, (%rdi); lock xadd %eax, (%rdi)\n"
        LABEL(exchanges) "xchg %eax, (%rdi); lock cmpxchg %edx, (%rdi); lock cmpxchg16b (%rdi)\n"
        LABEL(no_writes) "xchg %eax, %edx; mov (%rdi), %eax\n"
        LABEL(stepping) "stosq; mov 8(%rdi), %rax; ret\n"
        LABEL(end_of_code)
        ".popsection\n");
// clang-format on

extern const uint8_t packed[], scalar[], stores[], updates[], exchanges[], no_writes[], stepping[],
    end_of_code[];

static bool next(const uint8_t **at, const uint8_t *end, struct instruction *instruction) {
    if (*at >= end)
        return false;
    assert_true(architecture_x86_64.decode(*at, end - *at, 0, instruction));
    *at += instruction->length;
    return true;
}

TEST(only_work_on_several_lanes_is_packed) {
    struct instruction instruction;
    for (const uint8_t *at = packed; next(&at, stores, &instruction);)
        assert_int_equal(instruction.packed, at <= scalar);
}

TEST(writes_are_told_apart) {
    struct instruction instruction;
    for (const uint8_t *at = stores; next(&at, stepping, &instruction);)
        assert_int_equal(instruction.write_kind, at <= updates     ? WRITE_STORE
                                                 : at <= exchanges ? WRITE_UPDATE
                                                 : at <= no_writes ? WRITE_EXCHANGE
                                                                   : WRITE_NONE);
}

static struct function *decode_stepping(const struct binary *binary) {
    uintptr_t bias = _r_debug.r_map->l_addr;
    struct range range = {(uintptr_t)stepping - bias, (uintptr_t)end_of_code - bias};
    return function_decode(binary, &range, 1, NULL);
}

static void assert_past_rdi(struct affine address, int64_t offset) {
    struct affine wanted = affine_of_symbol(FIRST_ENTRY_SYMBOL + RDI, 1);
    wanted.constant = offset;
    assert_true(affine_equal(&address, &wanted));
}

TEST(a_write_back_steps_the_base) {
    SCOPED(binary) binary = binary_open("/proc/self/exe", NULL);
    SCOPED(function) function = decode_stepping(binary);
    SCOPED(values) values = values_compute(function);
    struct affine address;
    assert_true(values_address(values, 1, &address));
    assert_past_rdi(address, 16);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_work_on_several_lanes_is_packed),
        cmocka_unit_test(writes_are_told_apart),
        cmocka_unit_test(a_write_back_steps_the_base),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
