# Without perf's header, which Ubuntu does not ship, the plugin is left out.
PACKAGES += linux-perf|linux-tools-generic
STANDALONE += probe/import/plugin/plugin.c
$(BUILD)/obj/probe/import/plugin/plugin.o: FILE_FLAGS := $(if $(SYSROOT),-idirafter /usr/include)
EXTRA_OUTPUTS += $(if $(wildcard /usr/include/perf/perf_dlfilter.h),$(BUILD)/dodprof-perf.so)

# The plugin shares the program's objects from these two folders.
PLUGIN_SHARES := $(patsubst %.c,$(BUILD)/obj/%.o,$(shell find core probe -name '*.c' ! -path '*/sim/*'))
$(PLUGIN_SHARES): PROJECT_FLAGS += -fPIC -fvisibility=hidden
$(PLUGIN_SHARES): probe/import/plugin/rules.mk

$(BUILD)/dodprof-perf.so: $(BUILD)/obj/probe/import/plugin/plugin.o $(BUILD)/libdodprof.a
	@echo "  LD  $@"
	@$(LINK) -shared $^ $(LIBS) -o $@
