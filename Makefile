# `make` builds build/dodprof. A folder with build needs of its own has a rules.mk, which may add
# to PACKAGES, GENERATED, STANDALONE, EXTRA_OBJECTS, EXTRA_OUTPUTS and OWN_TIDY_SOURCES.
.DEFAULT_GOAL := all
VERSION := 0.1.0
PYTHON ?= /usr/bin/python3
CFLAGS ?= -O2 -g

ifdef SANITIZE
BUILD ?= build/sanitize
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
endif
BUILD ?= build
ARCH := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))

FOLDERS := core probe kernels analyzer report rewrite tui cli
LIBRARIES := glib-2.0 gio-unix-2.0 gmodule-no-export-2.0 jansson libbpf libdw libelf libprotobuf-c libzstd ncursesw zlib
PACKAGES := build-essential clang pkg-config libglib2.0-dev libjansson-dev libbpf-dev bpftool|linux-tools-generic \
	libdw-dev libelf-dev libprotobuf-c-dev protobuf-c-compiler libzstd-dev libncurses-dev \
	zlib1g-dev libzydis-dev libdebuginfod-dev diffutils
TEST_PACKAGES := libcmocka-dev python3 python3-pytest tmux patch procps strace gdb lld mold dwz llvm

# Recursive, so that `make deps` can install the libraries before pkg-config is asked about them.
LIBRARY_FLAGS = $(eval LIBRARY_FLAGS := $(patsubst -I%,-isystem %,\
	$(shell pkg-config --cflags $(LIBRARIES))))$(LIBRARY_FLAGS)
# The analysis must come out the same on every host, so characters and rounding are fixed.
PROJECT_FLAGS = -std=gnu11 -fsigned-char -ffp-contract=off -D_GNU_SOURCE \
	-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74 -DVERSION='"$(VERSION)"' \
	-I. -isystem $(BUILD)/gen $(LIBRARY_FLAGS) -Wall -Wextra $(if $(WERROR),-Werror)
COMPILE = $(CC) $(PROJECT_FLAGS) $(CPPFLAGS) $(CFLAGS) $(SANITIZERS) -MMD -MP
LINK = $(CC) $(CFLAGS) $(SANITIZERS) $(LDFLAGS) -Wl,--as-needed
LIBS = $(shell pkg-config --libs $(LIBRARIES)) -lZydis -lstdc++ -lm -pthread

include $(sort $(shell find $(wildcard $(FOLDERS) examples packaging tests) -name rules.mk))

SOURCES := $(filter-out cli/main.c %.bpf.c $(STANDALONE),\
	$(sort $(shell find $(wildcard $(FOLDERS)) -name '*.c')))
OBJECTS := $(SOURCES:%.c=$(BUILD)/obj/%.o) $(EXTRA_OBJECTS)
# Tests in a folder called x86_64 run their own assembly.
UNIT_SOURCES := $(sort $(shell find tests -name 'test_*.c' \
	$(if $(filter x86_64,$(ARCH)),,! -path '*/x86_64/*')))
UNIT_TESTS := $(UNIT_SOURCES:%.c=$(BUILD)/%)
SUPPORT_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard tests/support/*.c))

.PHONY: all deps test goldens unit-tests bench lint format tidy clean
.SECONDARY:
.DELETE_ON_ERROR:

all: $(BUILD)/dodprof $(EXTRA_OUTPUTS)

$(BUILD)/obj/%.o: %.c | $(GENERATED)
	@mkdir -p $(@D)
	@echo "  CC  $<"
	@$(COMPILE) $(FILE_FLAGS) -c $< -o $@

$(BUILD)/libdodprof.a: $(OBJECTS)
	@rm -f $@
	@$(AR) qcsT $@ $^

$(BUILD)/dodprof: $(BUILD)/obj/cli/main.o $(BUILD)/libdodprof.a
	@echo "  LD  $@"
	@$(LINK) $^ $(LIBS) -o $@

$(BUILD)/libsupport.a: $(SUPPORT_OBJECTS)
	@rm -f $@
	@$(AR) qcsT $@ $^

$(UNIT_TESTS): $(BUILD)/%: $(BUILD)/obj/%.o $(BUILD)/libsupport.a $(BUILD)/libdodprof.a
	@mkdir -p $(@D)
	@$(LINK) $^ $(LIBS) -lcmocka -o $@

deps:
	@packaging/install-packages $(patsubst %,'%',$(sort $(PACKAGES) $(TEST_PACKAGES) $(MORE_PACKAGES)))

unit-tests: $(UNIT_TESTS)

# A second make, so that `make deps test` sees what deps installed. ONLY= takes pytest's paths.
test:
	@$(MAKE) --no-print-directory -j$$(nproc) all unit-tests
	@DODPROF_BUILD=$(abspath $(BUILD)) $(PYTHON) -B -m pytest -q $(ONLY)

goldens: all
	@rm -f tests/fixtures/goldens/*
	@DODPROF_WRITE_GOLDENS=1 DODPROF_BUILD=$(abspath $(BUILD)) $(PYTHON) -B -m pytest -q \
		tests/test_goldens.py

bench: all
	@status=0; for script in $(or $(ONLY),$(wildcard tests/bench/bench_*.py)); do \
		DODPROF_BUILD=$(abspath $(BUILD)) $(PYTHON) -B $$script || status=1; done; exit $$status

# The fixtures' sources must keep the line numbers that their binaries have.
FORMATTED = $(filter-out tests/fixtures/%,$(shell find $(wildcard $(FOLDERS) examples tests) \
	-name '*.[ch]' -o -name '*.cpp' -o -name '*.hpp'))
TIDY_SOURCES = $(filter-out %.bpf.c $(OWN_TIDY_SOURCES),$(filter %.c %.cpp,$(FORMATTED)))
SCRIPTS = $(shell grep -rlE '^.!/bin/(ba)?sh' .ci packaging tests)

format:
	@clang-format -i $(or $(ONLY),$(FORMATTED))

tidy: $(patsubst %,$(BUILD)/tidy/%.ok,\
	$(filter %.c %.cpp,$(or $(ONLY),$(TIDY_SOURCES) $(OWN_TIDY_SOURCES))))

TIDY_FLAGS = $(if $(filter %.cpp,$<),-std=c++17,$(PROJECT_FLAGS)) $(FILE_FLAGS)
$(BUILD)/tidy/%.ok: % .clang-tidy | $(GENERATED)
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(TIDY_FLAGS) 2>$@.log || { cat $@.log; false; }
	@touch $@

lint: tidy
	@clang-format --dry-run -Werror $(FORMATTED)
	$(PYTHON) -m flake8
	$(PYTHON) -m mypy $(shell find tests/bench docs packaging -name '*.py')
	shellcheck $(SCRIPTS)

clean:
	rm -rf build

-include $(shell find $(wildcard $(BUILD)/obj) /dev/null -name '*.d')
