# This fetches kernels from other Debian releases, so `make test` leaves it out.
.PHONY: test-kernels
test-kernels: all
	@packaging/install-packages qemu-system-x86 cpio
	@DODPROF_BUILD=$(abspath $(BUILD)) $(PYTHON) -B -m pytest -qs tests/linux/boots.py $(ONLY)
