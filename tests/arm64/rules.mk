# This fetches an arm64 system and boots it, so `make test` leaves it out.
ARM64_BUILD := $(BUILD)/arm64
ARM64_SYSTEM = $(PYTHON) -B tests/arm64/system.py $(abspath $(BUILD))/debian

.PHONY: deb-arm64 test-arm64
# The manual page and the completions come from running dodprof, so they are this build's.
deb-arm64: all $(FROM_HELP)
	@packaging/install-packages g++-aarch64-linux-gnu dpkg-dev
	@mkdir -p $(ARM64_BUILD)
	@cp $(FROM_HELP) $(ARM64_BUILD)
	@root=$$($(ARM64_SYSTEM)) && \
	PKG_CONFIG_SYSROOT_DIR=$$root PKG_CONFIG_LIBDIR=$$root/usr/lib/aarch64-linux-gnu/pkgconfig \
	CROSS=aarch64-linux-gnu- SYSROOT=$$root $(MAKE) --no-print-directory -j$$(nproc) \
		BUILD=$(ARM64_BUILD) CC="aarch64-linux-gnu-gcc --sysroot=$$root" HELP_IS_MADE=1 \
		unit-tests deb

test-arm64: deb-arm64 unit-tests
	@packaging/install-packages qemu-system-arm cpio
	@DODPROF_BUILD=$(abspath $(BUILD)) $(PYTHON) -B -m pytest -qs tests/arm64/boots.py $(ONLY)
