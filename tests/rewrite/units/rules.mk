# Small programs through which the tests here reach the code.
UNIT_DRIVERS := $(addprefix $(BUILD)/tests/rewrite/units/,capture list promise)
unit-tests: $(UNIT_DRIVERS)

$(UNIT_DRIVERS): $(BUILD)/%: $(BUILD)/obj/%.o $(BUILD)/libdodprof.a
	@mkdir -p $(@D)
	@$(LINK) $^ $(LIBS) -o $@
