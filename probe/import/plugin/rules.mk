PACKAGES += linux-perf
STANDALONE += probe/import/plugin/plugin.c
EXTRA_OUTPUTS += $(BUILD)/dodprof-perf.so

# The plugin shares the program's objects from these two folders.
PLUGIN_SHARES := $(patsubst %.c,$(BUILD)/obj/%.o,$(shell find core probe -name '*.c' ! -path '*/sim/*'))
$(PLUGIN_SHARES): PROJECT_FLAGS += -fPIC -fvisibility=hidden
$(PLUGIN_SHARES): probe/import/plugin/rules.mk

$(BUILD)/dodprof-perf.so: $(BUILD)/obj/probe/import/plugin/plugin.o $(BUILD)/libdodprof.a
	@echo "  LD  $@"
	@$(LINK) -shared $^ $(LIBS) -o $@
