# The simulator is a Valgrind tool: a static executable without the C library, linked against
# Valgrind's core. Without Valgrind's development files it is left out.
PACKAGES += valgrind
SIM_TOOL_SOURCES := $(wildcard probe/sources/sim/tool/*.c)
STANDALONE += $(SIM_TOOL_SOURCES)
OWN_TIDY_SOURCES += $(SIM_TOOL_SOURCES)

valgrind_variable = $(shell pkg-config --variable=$(1) valgrind 2>/dev/null)
VALGRIND_ARCH := $(subst x86_64,amd64,$(subst aarch64,arm64,$(ARCH)))
ifeq ($(call valgrind_variable,platform),$(VALGRIND_ARCH)-linux)
SIM_TOOL := $(BUILD)/dodprof-sim
EXTRA_OUTPUTS += $(SIM_TOOL)
SIM_TOOL_OBJECTS := $(patsubst %.c,$(BUILD)/obj/sim-tool/%.o,\
	$(SIM_TOOL_SOURCES) $(wildcard probe/sources/sim/model/*.c))
VALGRIND_FLAGS := -isystem $(call valgrind_variable,includedir) \
	-DVGA_$(VALGRIND_ARCH)=1 -DVGO_linux=1 -DVGP_$(VALGRIND_ARCH)_linux=1 \
	-DVGPV_$(VALGRIND_ARCH)_linux_vanilla=1
# These come after CFLAGS, to undo whatever needs the C library or a loader. It is always
# optimised, and may not use AVX, since it shares the vector registers with translated code.
SIM_TOOL_FLAGS_x86_64 := -mpopcnt -mno-avx -fcf-protection=none
SIM_TOOL_FLAGS_aarch64 := -mno-outline-atomics -mbranch-protection=none
SIM_TOOL_FLAGS := -O2 $(SIM_TOOL_FLAGS_$(ARCH)) -fno-pie -fno-lto -fno-stack-protector -fno-sanitize=all \
	-fno-tree-slp-vectorize -fno-strict-aliasing -fno-builtin-calloc -U_FORTIFY_SOURCE
SIM_WRAPPED := vgPlain_getenv vgPlain_di_notify_mmap vgPlain_should_we_trace_this_child \
	vgModuleLocal_acquire_sched_lock

$(BUILD)/obj/sim-tool/%.o: %.c
	@mkdir -p $(@D)
	@echo "  CC  $< (tool)"
	@$(CC) $(PROJECT_FLAGS) $(VALGRIND_FLAGS) $(CPPFLAGS) $(CFLAGS) $(SIM_TOOL_FLAGS) -MMD -MP \
		-c $< -o $@

# LDFLAGS is for programs that the dynamic loader starts; this one must lie at Valgrind's address.
$(SIM_TOOL): $(SIM_TOOL_OBJECTS)
	@echo "  LD  $@"
	@$(CC) -static -nostdlib -u _start -Wl,-z,noexecstack \
		-Wl,-Ttext-segment=$(call valgrind_variable,valt_load_address) \
		$(SIM_WRAPPED:%=-Wl,--wrap=%) $^ $(shell pkg-config --libs valgrind) -o $@

$(BUILD)/tidy/probe/sources/sim/tool/%: FILE_FLAGS = $(VALGRIND_FLAGS)
endif
