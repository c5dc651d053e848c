# Programs that reach inside the analyzer, for its tests and its benchmark.
ANALYZER_TOOLS := $(BUILD)/tests/analyzer/naming/list_names $(BUILD)/tests/bench/analyzer/repeat_samples
unit-tests bench: $(ANALYZER_TOOLS)

$(ANALYZER_TOOLS): $(BUILD)/%: $(BUILD)/obj/%.o $(BUILD)/libdodprof.a
	@mkdir -p $(@D)
	@$(LINK) $^ $(LIBS) -o $@
