#include "kernels/workloads/instance.h"
#include "tests/support/unit.h"

enum { PASSES = 3 };

static uint64_t checksum_after(const struct kernel *kernel, const struct kernel_layout *layout,
                               enum simd simd, size_t bytes, uint64_t passes) {
    SCOPED(instance)
    instance = instance_new(kernel, layout, simd, kernel_count_for(kernel, bytes), NULL);
    assert_non_null(instance);
    instance_run(instance, passes);
    return instance_checksum(instance);
}

static void check_layouts_agree(const struct kernel *kernel, size_t bytes) {
    uint64_t wanted = checksum_after(kernel, kernel->layouts, SIMD_SCALAR, bytes, PASSES);
    for (size_t i = 1; i < kernel_layout_count(kernel); i++)
        for (enum simd simd = SIMD_SCALAR; simd < SIMD_COUNT; simd++) {
            const struct kernel_layout *layout = &kernel->layouts[i];
            if (simd_available(simd) && (layout->vectorised || simd == SIMD_SCALAR) &&
                checksum_after(kernel, layout, simd, bytes, PASSES) != wanted)
                fail_msg("%s %s %s differs at %zu bytes", kernel->name, layout->name,
                         simd_name(simd), bytes);
        }
}

TEST(every_layout_and_instruction_set_gives_the_same_checksum) {
    static const size_t sizes[] = {1, 50001, 1 << 20};
    for (const struct kernel *const *kernel = kernels; *kernel; kernel++)
        for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
            check_layouts_agree(*kernel, sizes[i]);
}

TEST(a_checksum_notices_a_missing_pass) {
    for (const struct kernel *const *each = kernels; *each; each++) {
        const struct kernel *kernel = *each;
        assert_int_not_equal(checksum_after(kernel, kernel->layouts, SIMD_SCALAR, 1 << 16, 1),
                             checksum_after(kernel, kernel->layouts, SIMD_SCALAR, 1 << 16, 2));
    }
}

TEST(every_kernel_has_a_slow_and_a_different_fast_layout) {
    for (const struct kernel *const *kernel = kernels; *kernel; kernel++) {
        assert_ptr_equal(kernel_find((*kernel)->name), *kernel);
        assert_non_null(kernel_layout_find(*kernel, "fast"));
        assert_ptr_not_equal(kernel_layout_find(*kernel, "fast"),
                             kernel_layout_find(*kernel, "slow"));
        assert_null(kernel_layout_find(*kernel, "none"));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_layout_and_instruction_set_gives_the_same_checksum),
        cmocka_unit_test(a_checksum_notices_a_missing_pass),
        cmocka_unit_test(every_kernel_has_a_slow_and_a_different_fast_layout),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
