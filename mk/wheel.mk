# The manylinux wheel. `scripts/setup-ci --wheel` fetches its toolchain.

OLD_SYSTEM := build/glibc
PLATFORM := manylinux_2_28_x86_64
WHEEL := $(BUILD)/dist/cucheck-$(VERSION)-py3-none-$(PLATFORM).whl
UNREPAIRED := $(BUILD)/pip/wheel
PACKAGING := PATH="$$PWD/build/packaging/bin:$$PATH" PYTHONPATH=build/packaging python3

.PHONY: wheel

wheel: $(WHEEL) ## build/dist/cucheck-*.whl, for glibc 2.28 and later

$(WHEEL): $(shell find include lib src python pkgconfig -type f ! -name '*.pyc') pyproject.toml README.md Makefile \
		mk/install.mk mk/wheel.mk scripts/add-licences
	@[ -d $(OLD_SYSTEM)/licences ] && [ -d build/wheelhouse ] && [ -d build/packaging ] || \
		{ echo "Missing: the wheel's toolchain. scripts/setup-ci --wheel fetches it." >&2; exit 1; }
	$(call say,WHEEL)
	$(Q)rm -rf $(UNREPAIRED)
	$(Q)CC=$(OLD_SYSTEM)/bin/x86_64-conda-linux-gnu-gcc CFLAGS=-O2 CPPFLAGS='-idirafter $(OLD_SYSTEM)/include' \
		LDFLAGS='-L$(OLD_SYSTEM)/lib -Wl,-rpath-link=$(OLD_SYSTEM)/lib,--no-undefined' \
		python3 -m pip wheel --quiet --no-index --find-links build/wheelhouse --wheel-dir $(UNREPAIRED) .
	$(Q)AUDITWHEEL_LD_LIBRARY_PATH=$(OLD_SYSTEM)/lib $(PACKAGING) -m auditwheel repair --plat $(PLATFORM) --only-plat \
		--wheel-dir $(UNREPAIRED)/repaired $(UNREPAIRED)/*.whl
	$(Q)$(PACKAGING) -m wheel unpack --dest $(UNREPAIRED) $(UNREPAIRED)/repaired/*.whl >/dev/null
	$(Q)scripts/add-licences $(UNREPAIRED)/cucheck-$(VERSION) $(OLD_SYSTEM)
	$(Q)$(PACKAGING) -m wheel pack --dest-dir $(@D) $(UNREPAIRED)/cucheck-$(VERSION) >/dev/null
