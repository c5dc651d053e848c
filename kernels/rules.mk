# gcc would fold layouts whose code is the same, and a profile would then name the wrong one.
KEEP_FUNCTIONS_APART := $(shell $(CC) -Werror -fno-ipa-icf -E - </dev/null >/dev/null 2>&1 \
	&& echo -fno-ipa-icf)

# The workloads' machine code is what gets profiled and timed, so no outside flag may change its
# character or take its debug information away. Scalar paths stay scalar, and without contraction
# every layout rounds alike.
$(BUILD)/obj/kernels/workloads/%.o $(BUILD)/obj/kernels/timing/calibration.o \
$(BUILD)/obj/kernels/timing/landing.o: FILE_FLAGS := -O2 -g -gno-split-dwarf -fno-lto \
	-fno-sanitize=all -fno-tree-vectorize -fno-tree-slp-vectorize -fno-fast-math -ffp-contract=off \
	$(KEEP_FUNCTIONS_APART)
