TEST_PACKAGES += g++-aarch64-linux-gnu qemu-user
unit-tests: $(BUILD)/tests/core/arch/aarch64/list_instructions

$(BUILD)/tests/core/arch/aarch64/list_instructions: $(BUILD)/%: $(BUILD)/obj/%.o $(BUILD)/libdodprof.a
	@mkdir -p $(@D)
	@$(LINK) $^ $(LIBS) -o $@
