# The eBPF object is embedded in dodprof as a libbpf skeleton.
BPF_CC ?= clang
# Ubuntu's command is a wrapper, which fails unless the running kernel's own tools are installed.
BPFTOOL ?= $(or $(lastword $(wildcard /usr/lib/linux-tools/*/bpftool)),\
	$(shell PATH=$$PATH:/usr/sbin:/sbin command -v bpftool),bpftool)
BPF_OBJECT := $(BUILD)/gen/probe.bpf.o
GENERATED += $(BUILD)/gen/probe.skel.h

# -target bpf leaves out the host's include folder, which has asm/ptrace.h.
$(BPF_OBJECT): probe/bpf/probe.bpf.c probe/bpf/shared.h probe/bpf/kernel_types.h \
		probe/target/faults.h $(wildcard core/arch/*/bpf.h)
	@mkdir -p $(@D)
	@echo "  BPF $<"
	@$(BPF_CC) -target bpf -O2 -g -Wall -Wextra $(if $(WERROR),-Werror) -I. $(LIBRARY_FLAGS) \
		-DARCHITECTURE_HEADER='"core/arch/$(ARCH)/bpf.h"' \
		-idirafter $(SYSROOT)/usr/include/$(shell $(CC) -print-multiarch) \
		-fdebug-prefix-map=$(CURDIR)=. -c $< -o $@.full
	@$(BPFTOOL) gen object $@ $@.full

$(BUILD)/gen/probe.skel.h: $(BPF_OBJECT)
	@$(BPFTOOL) gen skeleton $< name probe_bpf > $@

# -MMD does not list a header that is found through -isystem.
$(BUILD)/obj/probe/bpf/programs.o: $(BUILD)/gen/probe.skel.h
