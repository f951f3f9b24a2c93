# `make help` lists the targets.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
MANDIR ?= $(PREFIX)/share/man
BUILD = build
CFLAGS ?= -O2 -g
CXXFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
OBJCOPY ?= objcopy

version_part = $(shell sed -n 's/.*define CUCHECK_VERSION_$(1) //p' include/cucheck/base.h)
MAJOR := $(call version_part,MAJOR)
VERSION := $(MAJOR).$(call version_part,MINOR).$(call version_part,PATCH)

# The toolkit: CUDA_HOME, then nvcc on PATH, the usual place, and what scripts/setup fetches.
ifeq ($(CUDA_HOME),)
CUDA_HOME := $(patsubst %/bin/nvcc,%,$(abspath $(firstword $(shell command -v nvcc) \
	$(wildcard /usr/local/cuda/bin/nvcc build/cuda/bin/nvcc))))
endif
NVCC ?= $(CUDA_HOME)/bin/nvcc
CUDA_INCLUDE := $(if $(filter-out /usr,$(CUDA_HOME)),-isystem $(CUDA_HOME)/include)

Q := $(if $(filter 1,$(V)),,@)
say = $(if $(Q),@printf '  %-5s %s\n' $(1) $@;) mkdir -p $(@D)

WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wundef -Wvla \
	-Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings $(if $(WERROR),-Werror)
SANITIZER_FLAGS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all)
LANGUAGE := -std=c11 -D_GNU_SOURCE -Iinclude -Ilib $(CUDA_INCLUDE)
# -fexceptions runs cleanups when a C++ sink throws; the static library's partial link rules out LTO.
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(SANITIZER_FLAGS) \
	-fPIC -fvisibility=hidden -fexceptions -fno-lto -fno-plt -MMD -MP
LINK = $(CC) $(CFLAGS) $(SANITIZER_FLAGS) $(LDFLAGS)

DEPENDENCIES := -lgcc_s -ldw -lelf -ldl -lpthread
# libunwind also defines _Unwind_*, so libgcc comes ahead of it.
COMMAND_DEPENDENCIES := -Wl,--push-state,--no-as-needed -lgcc_s -Wl,--pop-state \
	-lunwind-ptrace -lunwind-generic -ljansson -lelf -ldl -lpthread

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
LIB_OBJECTS := $(call objects,$(sort $(filter-out lib/agent/preload.c lib/agent/module.c,$(wildcard lib/*/*.c lib/*/*/*.c))))
COMMAND_OBJECTS := $(call objects,$(sort $(wildcard src/*.c src/*/*.c lib/util/*.c)))

SONAME := libcucheck.so.$(MAJOR)
SHARED := $(BUILD)/lib/libcucheck.so.$(VERSION)
STATIC := $(BUILD)/lib/libcucheck.a
INTERNALS := $(BUILD)/obj/internals.a
PRELOAD := $(BUILD)/lib/cucheck/preload.so
WATCHER := $(BUILD)/lib/cucheck/watcher.so
COMMAND := $(BUILD)/bin/cucheck

relative = $(shell realpath -m -s --relative-to='$(1)' '$(2)')
# Where the command finds the library. A distribution sets it empty.
RPATH ?= $$ORIGIN/../lib:$$ORIGIN/$(call relative,$(BINDIR),$(LIBDIR))

.PHONY: all clean help prerequisites FORCE
.DELETE_ON_ERROR:

all: $(SHARED) $(STATIC) $(PRELOAD) $(WATCHER) $(COMMAND) ## the libraries and the command

prerequisites:
	@missing=; for need in 'elfutils/libdw.h libdw-dev' 'jansson.h libjansson-dev' \
		'libunwind-ptrace.h libunwind-dev' 'nvtx3/nvToolsExt.h the CUDA toolkit (set CUDA_HOME)'; do \
		$(CC) $(LANGUAGE) $(CPPFLAGS) -E -include "$${need%% *}" -x c /dev/null >/dev/null 2>&1 || \
			missing="$$missing, $${need#* }"; \
	done; \
	[ -f "$$($(CC) -print-file-name=libsupc++.a)" ] || missing="$$missing, libsupc++.a (in g++; on Fedora, libstdc++-static)"; \
	[ -z "$$missing" ] || { echo "Missing:$${missing#,}. scripts/setup installs them." >&2; exit 1; }

$(BUILD)/obj/src/%.o: LANGUAGE += -Isrc
$(BUILD)/obj/%.o: %.c | prerequisites
	$(call say,CC)
	$(Q)$(COMPILE) -MT '$$(BUILD)/obj/$*.o' -c $< -o $@

# libsupc++ supplies the demangler, and spares C programs libstdc++.
$(SHARED): $(LIB_OBJECTS) lib/exports.map
	$(call say,LINK)
	$(Q)$(LINK) -shared -Wl,-soname,$(SONAME),--version-script=lib/exports.map,-Bsymbolic-functions \
		-o $@ $(LIB_OBJECTS) -lsupc++ $(DEPENDENCIES)
	$(Q)ln -sf $(@F) $(@D)/$(SONAME) && ln -sf $(SONAME) $(@D)/libcucheck.so

# One object, so that its constructors are always linked and its inner names clash with nothing.
$(STATIC): $(LIB_OBJECTS)
	$(call say,AR)
	$(Q)$(LD) -r -o $(BUILD)/obj/cucheck.o $^
	$(Q)$(OBJCOPY) --localize-hidden $(BUILD)/obj/cucheck.o
	$(Q)rm -f $@ && $(AR) rcs $@ $(BUILD)/obj/cucheck.o

$(INTERNALS): $(LIB_OBJECTS)
	$(call say,AR)
	$(Q)rm -f $@ && $(AR) qcs $@ $^

# The two that `cucheck run` loads into every process. They need only libc.
$(PRELOAD): $(call objects,lib/agent/preload.c)
	$(call say,LINK)
	$(Q)$(LINK) -shared -Wl,--as-needed -o $@ $^ -ldl

LINK_WATCHER = $(LINK) -shared -static-libgcc -Wl,--exclude-libs,ALL,--as-needed,--no-undefined \
	-o $@ $(filter %.o %.a,$^) -ldl -lpthread
$(WATCHER): $(call objects,lib/agent/module.c) $(INTERNALS)
	$(call say,LINK)
	$(Q)$(LINK_WATCHER)

# Relinks the command when `make install` is given another LIBDIR.
$(BUILD)/obj/rpath: FORCE
	@mkdir -p $(@D); echo '$(RPATH)' | cmp -s - $@ || echo '$(RPATH)' >$@

$(COMMAND): $(COMMAND_OBJECTS) $(SHARED) $(BUILD)/obj/rpath
	$(call say,LINK)
	$(Q)$(LINK) -o $@ $(COMMAND_OBJECTS) $(SHARED) $(COMMAND_DEPENDENCIES) $(if $(RPATH),-Wl$(,)-rpath='$(RPATH)')
, := ,

include mk/install.mk mk/wheel.mk mk/develop.mk

clean: ## remove what was built, but not what was fetched
	rm -rf $(filter-out $(addprefix %/,cuda cuda12 nvdisasm pythons glibc drivers newest arm ucx linters packaging wheelhouse),$(wildcard $(BUILD)/*))

help: ## this list
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/\1:\2/p' Makefile mk/*.mk | awk -F: '{printf "  %-14s %s\n", $$1, $$2}'
	@echo 'Variables: PREFIX DESTDIR LIBDIR CUDA_HOME CC CFLAGS LDFLAGS RPATH BUILD WERROR=1 V=1'

-include $(wildcard $(BUILD)/obj/*/*.d $(BUILD)/obj/*/*/*.d $(BUILD)/obj/*/*/*/*.d)
