unit-tests: $(BUILD)/tests/analyzer/naming/list_names

$(BUILD)/tests/analyzer/naming/list_names: $(BUILD)/obj/tests/analyzer/naming/list_names.o \
		$(BUILD)/libdodprof.a
	@mkdir -p $(@D)
	@$(LINK) $^ $(LIBS) -o $@
