.PHONY: demo

# A second make, so that `make deps demo` sees what deps installed.
demo:
	@$(MAKE) --no-print-directory -j$$(nproc) all
	@$(MAKE) --no-print-directory -C examples/mygame
	cd examples/mygame && $(abspath $(BUILD))/dodprof ./mygame
