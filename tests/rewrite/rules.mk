# The tests of the rewriter ask for any layout with this.
unit-tests bench: $(BUILD)/tests/rewrite/force

$(BUILD)/tests/rewrite/force: $(BUILD)/obj/tests/rewrite/force.o $(BUILD)/libdodprof.a
	@mkdir -p $(@D)
	@$(LINK) $^ $(LIBS) -o $@
	@ln -sf ../../dodprof-rewrite $(@D)
