# `make fuzz` runs each tests/fuzz/fuzz_NAME.c for FUZZ_SECONDS; ONLY= takes NAMEs. Its first inputs
# are what seeds_NAME.py writes into the folder that it is given. Findings go to build/fuzz/.
TEST_PACKAGES += libclang-rt-dev
FUZZ_SECONDS ?= 60
FUZZ_NAMES := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_LIMITS := -max_len=65536 -timeout=10 -rss_limit_mb=2048

.PHONY: fuzz
fuzz: all $(BUILD)/tests/rewrite/force
	@$(MAKE) --no-print-directory CC=clang BUILD=build/fuzz PLAIN_BUILD=$(abspath $(BUILD)) \
		SANITIZERS='-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all' \
		$(addprefix fuzz-,$(or $(ONLY),$(FUZZ_NAMES)))

$(BUILD)/fuzz_%: $(BUILD)/obj/tests/fuzz/fuzz_%.o $(BUILD)/libdodprof.a
	@$(LINK) -fsanitize=fuzzer $^ $(LIBS) -o $@

fuzz-%: $(BUILD)/fuzz_%
	@mkdir -p $(BUILD)/corpus/$*
	@DODPROF_BUILD=$(PLAIN_BUILD) PYTHONPATH=tests/support \
		$(PYTHON) -B tests/fuzz/seeds_$*.py $(abspath $(BUILD))/corpus/$*
	G_SLICE=always-malloc G_DEBUG=fatal-criticals DEBUGINFOD_URLS= $< $(FUZZ_LIMITS) -verbosity=0 -print_funcs=0 \
		-print_final_stats=1 -max_total_time=$(FUZZ_SECONDS) -artifact_prefix=$(BUILD)/$*- \
		$(BUILD)/corpus/$*
