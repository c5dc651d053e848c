# The rewriter is a program of its own, since only it needs libclang. Without libclang's
# development files it is left out.
PACKAGES += libclang-dev
REWRITER_SOURCES := $(sort $(shell find rewrite/clang -name '*.c'))
STANDALONE += $(REWRITER_SOURCES)

LLVM_PREFIX ?= $(patsubst %/include/clang-c/Index.h,%,$(lastword $(shell ls -v \
	$(SYSROOT)/usr/include/clang-c/Index.h $(SYSROOT)/usr/lib/llvm-*/include/clang-c/Index.h 2>/dev/null)))
ifneq ($(LLVM_PREFIX),)
REWRITER := $(BUILD)/dodprof-rewrite
EXTRA_OUTPUTS += $(REWRITER)
$(BUILD)/obj/rewrite/clang/%.o $(BUILD)/tidy/rewrite/clang/%.ok: \
	FILE_FLAGS := -idirafter $(LLVM_PREFIX)/include

$(REWRITER): $(REWRITER_SOURCES:%.c=$(BUILD)/obj/%.o) $(BUILD)/libdodprof.a
	@echo "  LD  $@"
	@$(LINK) $^ $(LIBS) -L$(LLVM_PREFIX)/lib -lclang -o $@
else ifneq ($(MAKECMDGOALS),deps)
$(warning libclang's headers are missing, so patch and tune will not edit C or C++; run make deps)
endif
