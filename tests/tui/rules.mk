# The tests and the benchmark of the views write their profiles with this.
unit-tests bench: $(BUILD)/tests/tui/embed_profile

$(BUILD)/tests/tui/embed_profile: $(BUILD)/obj/tests/tui/embed_profile.o $(BUILD)/libdodprof.a
	@mkdir -p $(@D)
	@$(LINK) $^ $(LIBS) -o $@
