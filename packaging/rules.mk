# install, uninstall and deb. dodprof finds its other files in ../lib/dodprof from its own folder.
PACKAGES += python3
TEST_PACKAGES += man-db zsh
PREFIX ?= /usr/local
ZSH_COMPLETIONS ?= $(PREFIX)/share/zsh/site-functions

# Quoted for the shell, as a path may hold spaces.
installed = '$(subst ','\'',$(DESTDIR)$(1))'
INSTALLED_PROGRAM = $(call installed,$(PREFIX)/bin/dodprof)
INSTALLED_HELPERS = $(call installed,$(PREFIX)/lib/dodprof)
INSTALLED_DOCS = $(call installed,$(PREFIX)/share/doc/dodprof)
INSTALLED_MAN = $(call installed,$(PREFIX)/share/man/man1/dodprof.1)
INSTALLED_BASH = $(call installed,$(PREFIX)/share/bash-completion/completions/dodprof)
INSTALLED_ZSH = $(call installed,$(ZSH_COMPLETIONS)/_dodprof)

FROM_HELP := $(addprefix $(BUILD)/,dodprof.1 completion.bash completion.zsh)

BUILT_REWRITER = $(filter %/dodprof-rewrite,$(EXTRA_OUTPUTS))

.PHONY: install uninstall deb

ifndef HELP_IS_MADE
$(FROM_HELP): $(BUILD)/%: packaging/%.in $(wildcard packaging/*.py) $(BUILD)/dodprof
	@echo "  GEN $@"
	@rm -f $@
	@$(PYTHON) -B packaging/generate.py $(BUILD)/dodprof $< >$@
endif

# dodprof is not stripped: `kernels profile` reads its debug information.
install: all $(FROM_HELP)
	install -D $(BUILD)/dodprof $(INSTALLED_PROGRAM)
	install -d $(INSTALLED_HELPERS)
	$(foreach plugin,$(filter %.so,$(EXTRA_OUTPUTS)),install -m 644 -t $(INSTALLED_HELPERS) $(plugin))
	$(if $(SIM_TOOL),install -t $(INSTALLED_HELPERS) $(SIM_TOOL),\
		@echo "The simulator is left out, as Valgrind's development files are missing.")
	$(if $(BUILT_REWRITER),install -t $(INSTALLED_HELPERS) $(BUILT_REWRITER),\
		@echo "The rewriter is left out, as libclang's headers are missing.")
	install -D -m 644 $(BUILD)/dodprof.1 $(INSTALLED_MAN)
	install -D -m 644 $(BUILD)/completion.bash $(INSTALLED_BASH)
	install -D -m 644 $(BUILD)/completion.zsh $(INSTALLED_ZSH)
	install -D -m 644 -t $(INSTALLED_DOCS)/docs $(filter-out %.py,$(wildcard docs/*.*))
	install -D -m 644 -t $(INSTALLED_DOCS)/docs/internals $(wildcard docs/internals/*.md)
	$(if $(wildcard README.md),install -m 644 README.md $(INSTALLED_DOCS))

uninstall:
	rm -f $(INSTALLED_PROGRAM) $(INSTALLED_MAN) $(INSTALLED_BASH) $(INSTALLED_ZSH)
	rm -rf $(INSTALLED_HELPERS) $(INSTALLED_DOCS)

deb: all
	@rm -rf $(BUILD)/deb
	@$(MAKE) --no-print-directory -s install DESTDIR=$(BUILD)/deb PREFIX=/usr \
		ZSH_COMPLETIONS=/usr/share/zsh/vendor-completions
	@packaging/make-deb $(BUILD)/deb $(VERSION) $(BUILD)
	@rm -rf $(BUILD)/deb
