# Examples, tests, benchmarks and code checks.

HAS_GPU = $(wildcard /dev/nvidiactl /dev/dxg)
CUDA_ARCH ?= $(if $(HAS_GPU),native)
STAGE := $(abspath $(BUILD))/stage

.PHONY: examples run-examples test test-programs unit-test bench bench-programs format lint abi \
	abi-baseline test-prerequisites

examples: all ## install under build/stage, and build the examples against that
	$(Q)$(MAKE) -s install PREFIX=$(STAGE) DESTDIR= >/dev/null
	$(Q)mkdir -p $(BUILD)/examples
	$(Q)PKG_CONFIG_PATH=$(STAGE)/lib/pkgconfig $(MAKE) -s -C examples OUT=$(abspath $(BUILD))/examples \
		CUDA_HOME=$(CUDA_HOME) $(if $(CUDA_ARCH),NVCCFLAGS='-O2 -g -lineinfo -arch=$(CUDA_ARCH)')

run-examples: examples ## and run them
	$(Q)scripts/run-examples $(BUILD)

CUDA_LIBRARIES := -L$(CUDA_HOME)/lib64 -Xlinker -rpath=$(CUDA_HOME)/lib64
USE_SHARED := -L$(BUILD)/lib -lcucheck -Xlinker -rpath=$(abspath $(BUILD))/lib
TEST_CC = $(CC) $(LANGUAGE) -Itest -Iinclude/cucheck/compat $(WARNINGS) $(CFLAGS) -g $(SANITIZER_FLAGS) $(LDFLAGS)
TEST_NVCC = $(NVCC) -std=c++17 -O2 -g -lineinfo -Iinclude -Iinclude/cucheck/compat -Itest \
	$(if $(CUDA_ARCH),-arch=$(CUDA_ARCH)) -Xcompiler -Wall,-Wextra,-Wshadow $(if $(WERROR),-Werror all-warnings)
TEST_HEADERS := $(HEADERS:%=include/%) $(wildcard test/*/*.h bench/*.h)
T := $(BUILD)/test
HASH := \#

test-prerequisites: prerequisites
	@$(PKG_CONFIG) --exists cmocka || { echo "Missing: libcmocka-dev. scripts/setup installs it." >&2; exit 1; }

$(T)/harness.o: test/support/harness.c $(TEST_HEADERS) | test-prerequisites
	$(call say,CC)
	$(Q)$(TEST_CC) -fPIC -c $< -o $@

# Each is a libcuda.so.1. The stub also lets programs of the driver API link with any toolkit.
$(T)/%/libcuda.so.1: test/support/%_driver.c $(TEST_HEADERS)
	$(call say,CC)
	$(Q)$(TEST_CC) -fPIC -shared -Wl,-soname,libcuda.so.1 $< -o $@
STUB := $(T)/stub/libcuda.so.1
FAKE := $(T)/fake/libcuda.so.1
MODERN := $(T)/modern/libcuda.so.1
$(MODERN): $(wildcard test/support/fake_*.c) test/support/debugger.c test/support/kernel_module.c $(TEST_HEADERS)
	$(call say,CC)
	$(Q)$(TEST_CC) -fPIC -shared test/support/kernel_module.c -o $(@D)/kernel_module.so
	$(Q)$(TEST_CC) -DMODERN -fPIC -shared -Wl,-soname,libcuda.so.1,-Bsymbolic-functions,-f,$(abspath $(@D))/kernel_module.so \
		$(filter test/support/fake_%.c,$^) -o $@ -lpthread -ldl
	$(Q)$(TEST_CC) -fPIC -shared test/support/debugger.c $@ -o $(@D)/libcudadebugger.so.1
with_driver = $(USE_SHARED) $(1) -Wl,-rpath=$(abspath $(dir $(1))),--disable-new-dtags

# The same kernels in each form that a program may load. Before CUDA 12.8, nvcc packs only with LZ4.
IMAGES := $(addprefix $(T)/images/,sm_90.cubin plain.fatbin zstd.fatbin lz4.fatbin older.fatbin)
packed_for = -Xfatbin -compress-all $(if $(shell $(NVCC) --help | grep -e --compress-mode),--compress-mode=$(1))
FOR_SM_90 := -gencode arch=compute_80,code=sm_90
$(T)/images/kernels.ptx: test/programs/access_kernels.cu
	$(call say,NVCC)
	$(Q)$(NVCC) -ptx -arch=compute_80 $< -o $@
$(T)/images/sm_90.cubin: FORM = -cubin $(FOR_SM_90)
$(T)/images/plain.fatbin: FORM = -fatbin --no-compress -gencode arch=compute_80,code=sm_80 $(FOR_SM_90)
$(T)/images/zstd.fatbin: FORM = -fatbin $(call packed_for,size) $(FOR_SM_90)
$(T)/images/lz4.fatbin: FORM = -fatbin $(call packed_for,speed) $(FOR_SM_90)
$(T)/images/older.fatbin: FORM = -fatbin -gencode arch=compute_80,code=sm_80 -gencode arch=compute_80,code=compute_80
$(IMAGES): $(T)/images/kernels.ptx
	$(call say,NVCC)
	$(Q)$(NVCC) $(FORM) $< -o $@

$(T)/vendor_statuses.h: test/support/list-statuses test/support/vendor_headers.h
	$(call say,GEN)
	$(Q)$(CC) -E -P $(CUDA_INCLUDE) test/support/vendor_headers.h | $< >$@

UNIT_TESTS := $(patsubst test/unit/%.c,$(T)/%,$(wildcard test/unit/*.c)) \
	$(patsubst test/unit/%.cu,$(T)/%,$(wildcard test/unit/*.cu))
LINK_UNDER_TEST = $(USE_SHARED)
# A test that includes a header of lib/ gets the inner functions too.
INNER_TESTS := $(shell grep -lP '^$(HASH)include "(?!support/)\w+/' test/unit/*.c)
$(INNER_TESTS:test/unit/%.c=$(T)/%): LINK_UNDER_TEST = $(INTERNALS) -lsupc++ $(DEPENDENCIES)
$(T)/fake_driver_test: LINK_UNDER_TEST = $(call with_driver,$(FAKE))
$(T)/fake_driver_test: $(FAKE)
$(T)/driver_log_test $(T)/launch_test: LINK_UNDER_TEST = $(call with_driver,$(MODERN))
$(T)/driver_log_test $(T)/launch_test: $(MODERN)
$(T)/harmless_test: $(FAKE)
$(T)/allocation_test: $(STUB)
$(T)/fatbin_test: $(IMAGES)
$(T)/status_test: $(T)/vendor_statuses.h

$(T)/%: test/unit/%.c $(T)/harness.o $(SHARED) $(INTERNALS) $(TEST_HEADERS)
	$(call say,CC)
	$(Q)$(TEST_CC) -I$(T) $< $(T)/harness.o -o $@ $(LINK_UNDER_TEST) -lcmocka -lpthread -ldl -lm

$(T)/unload_test: test/unit/unload_test.c $(SHARED) $(TEST_HEADERS) | test-prerequisites
	$(call say,CC)
	$(Q)$(TEST_CC) $< -o $@ -lcmocka -lpthread -ldl

# Host code only, so the host's compiler and its sanitizers can have it.
$(T)/%: test/unit/%.cu $(T)/harness.o $(SHARED) $(TEST_HEADERS)
	$(call say,CXX)
	$(Q)$(CXX) -std=c++14 -Iinclude -Iinclude/cucheck/compat -Itest $(CUDA_INCLUDE) -Wall -Wextra -Wshadow \
		$(if $(WERROR),-Werror) $(CXXFLAGS) -g $(SANITIZER_FLAGS) $(LDFLAGS) -x c++ $< -x none $(T)/harness.o \
		-o $@ $(LINK_UNDER_TEST) -lcmocka -lpthread

GPU_TESTS := $(patsubst test/gpu/%.cu,$(T)/gpu/%,$(wildcard test/gpu/*_test.cu))
# Programs that do not link the library, for tests of the command.
PLAIN_PROGRAMS := $(addprefix $(T)/gpu/,lifecycle kernel_bugs guarded hangs \
	stream_races host_races library_races unwritten_reads right_orders right_sharing) \
	$(patsubst test/gpu/%.cu,$(T)/gpu/%,$(wildcard test/gpu/*_cases.cu))
GPU_PROGRAMS := $(PLAIN_PROGRAMS) $(addprefix $(T)/gpu/,faults faults_linked libfaults.so libearly_fault.so false_causes call_bugs library_bugs mistakes wrong_arch nvtx_listener.so slow_driver.so \
	unread unread_shared unread_wrong_arch \
	first_call_static first_call_shared first_call_per_thread first_call_driver first_call_asan)
GPU_LINK = $(USE_SHARED) $(CUDA_LIBRARIES) -Xlinker $(STUB)

$(T)/gpu/%_test: test/gpu/%_test.cu $(T)/harness.o $(SHARED) $(STUB) $(TEST_HEADERS)
	$(call say,NVCC)
	$(Q)$(TEST_NVCC) $< $(T)/harness.o -o $@ $(GPU_LINK) -lcmocka -lcublas -lcufft -lcurand

$(T)/gpu/libfaults.so: test/gpu/fault_kernels.cu
$(T)/gpu/libearly_fault.so: test/gpu/early_fault.cu
$(T)/gpu/libfaults.so $(T)/gpu/libearly_fault.so:
	$(call say,NVCC)
	$(Q)$(TEST_NVCC) -shared -Xcompiler -fPIC $< -o $@

$(T)/gpu/faults: test/gpu/faults.cu test/gpu/fault_kernels.cu $(TEST_HEADERS)
	$(call say,NVCC)
	$(Q)$(TEST_NVCC) $(filter %.cu,$^) -o $@

$(T)/gpu/faults_linked: test/gpu/faults.cu $(T)/gpu/libfaults.so $(SHARED)
	$(call say,NVCC)
	$(Q)$(TEST_NVCC) -DLINKS_CUCHECK $< -o $@ -L$(@D) -lfaults -Xlinker -rpath=$(abspath $(@D)) $(USE_SHARED)

$(T)/gpu/wrong_arch: override CUDA_ARCH =
$(T)/gpu/wrong_arch: ONLY = -gencode arch=compute_75,code=sm_75
$(T)/gpu/mistakes $(T)/gpu/wrong_arch: test/gpu/mistakes.cu $(SHARED) $(TEST_HEADERS)
	$(call say,NVCC)
	$(Q)$(TEST_NVCC) $(ONLY) $< -o $@ $(USE_SHARED) $(CUDA_LIBRARIES) -lcublas -lcufft

$(T)/gpu/false_causes $(T)/gpu/call_bugs: $(T)/gpu/%: test/gpu/%.cu $(SHARED) $(STUB) $(TEST_HEADERS)
	$(call say,NVCC)
	$(Q)$(TEST_NVCC) $< -o $@ $(GPU_LINK) -lcublas

$(T)/gpu/library_races: ONLY = -lcufft
$(PLAIN_PROGRAMS): $(T)/gpu/%: test/gpu/%.cu $(STUB) $(TEST_HEADERS)
	$(call say,NVCC)
	$(Q)$(TEST_NVCC) $< -o $@ $(CUDA_LIBRARIES) -Xlinker $(STUB) -lcublas $(ONLY)

$(T)/gpu/unread: ONLY = -lcublas -lcufft -lcurand
$(T)/gpu/unread_shared: ONLY = -DWITHOUT_LIBRARIES -cudart none -lcudart
$(T)/gpu/unread_wrong_arch: override CUDA_ARCH =
$(T)/gpu/unread_wrong_arch: ONLY = -DWITHOUT_LIBRARIES -gencode arch=compute_75,code=sm_75
$(addprefix $(T)/gpu/,unread unread_shared unread_wrong_arch): test/gpu/unread.cu $(TEST_HEADERS)
	$(call say,NVCC)
	$(Q)$(TEST_NVCC) $< -o $@ $(CUDA_LIBRARIES) $(ONLY)

$(T)/gpu/library_bugs: test/gpu/library_bugs.cu $(SHARED) $(TEST_HEADERS)
	$(call say,NVCC)
	$(Q)$(TEST_NVCC) $< -o $@ $(USE_SHARED) $(CUDA_LIBRARIES) -lcublas -lcublasLt -lcusparse \
		$(if $(wildcard $(CUDA_HOME)/include/nccl.h /usr/include/nccl.h),-DWITH_NCCL -lnccl)

$(T)/gpu/%.so: test/gpu/%.c
	$(call say,CC)
	$(Q)$(TEST_CC) -fPIC -shared $< -o $@

$(T)/gpu/first_call_static: RUNTIME = -lcudart_static -ldl -lrt -lpthread
$(T)/gpu/first_call_shared: RUNTIME = -lcudart
$(T)/gpu/first_call_per_thread: RUNTIME = -DCUDA_API_PER_THREAD_DEFAULT_STREAM -lcudart
$(T)/gpu/first_call_driver: RUNTIME = -DDRIVER_ONLY $(STUB)
$(T)/gpu/first_call_asan: RUNTIME = -fsanitize=address -static-libasan -lcudart
$(T)/gpu/first_call_%: test/gpu/first_call.c $(SHARED) $(STUB) $(TEST_HEADERS)
	$(call say,CC)
	$(Q)$(TEST_CC) $< -o $@ $(USE_SHARED) $(CUDA_LIBRARIES) $(RUNTIME)

$(T)/sample_threads: test/programs/sample_threads.c $(SHARED) \
		$(call objects,src/backtrace.c src/json_values.c $(wildcard src/threads/*.c lib/util/*.c))
	$(call say,CC)
	$(Q)$(TEST_CC) -Isrc $(CPPFLAGS) $(filter %.c %.o,$^) -o $@ $(USE_SHARED) $(COMMAND_DEPENDENCIES)

NEEDED_WITHOUT_GPU := all $(T)/sample_threads $(UNIT_TESTS) $(GPU_TESTS) $(STUB) $(FAKE) $(MODERN) $(IMAGES) examples \
	$(if $(wildcard build/wheelhouse),$(WHEEL))
test-programs: $(NEEDED_WITHOUT_GPU) $(GPU_PROGRAMS)

TEST_ENVIRONMENT = BUILD=$(abspath $(BUILD)) CUDA_HOME=$(CUDA_HOME)

# The longest come first, so that none is left to run alone.
ALL_SUITES := $(addprefix test/shell/,jobs.sh watch.sh faults.sh)
ALL_SUITES += $(filter-out $(ALL_SUITES),$(wildcard test/shell/*.sh)) $(UNIT_TESTS) $(GPU_TESTS) $(wildcard test/gpu/*.sh)
suite_named = $(or $(filter %/$(1),$(ALL_SUITES)),$(error No suite is named $(1); try sink_test or shell/jobs.sh))
CHOSEN_SUITES = $(if $(strip $(SUITES)),$(foreach name,$(SUITES),$(call suite_named,$(name))),$(ALL_SUITES))

test: $(if $(HAS_GPU)$(PORTABILITY),test-programs,$(NEEDED_WITHOUT_GPU)) ## the tests; PORTABILITY=1 adds the slow ones
	$(Q)$(TEST_ENVIRONMENT) test/run $(CHOSEN_SUITES)

unit-test: $(UNIT_TESTS) ## the tests to run with SANITIZE=address,undefined or SANITIZE=thread
	$(Q)$(TEST_ENVIRONMENT) test/run $(UNIT_TESTS)

BENCHMARKS := $(addprefix $(BUILD)/bench/,checks reports timing launches load record_size stacks large_record)
bench-programs: all $(BENCHMARKS)

$(BUILD)/bench/timing: EXTRA = -I$(CUDA_HOME)/extras/CUPTI/include -L$(CUDA_HOME)/extras/CUPTI/lib64 \
	-Xlinker -rpath=$(CUDA_HOME)/extras/CUPTI/lib64 -lcupti $(USE_SHARED) \
	-L$(@D) -lspin -Xlinker -rpath=$(abspath $(@D))
$(BUILD)/bench/timing: $(BUILD)/bench/libspin.so
$(BUILD)/bench/checks $(BUILD)/bench/reports: EXTRA = $(USE_SHARED)
$(BUILD)/bench/launches: EXTRA = -Xlinker $(STUB)
$(BUILD)/bench/launches: $(STUB)
$(BUILD)/bench/%: bench/%.cu $(SHARED) $(TEST_HEADERS)
	$(call say,NVCC)
	$(Q)$(TEST_NVCC) $< -o $@ $(CUDA_LIBRARIES) $(EXTRA)

$(BUILD)/bench/libspin.so: bench/spin.cu bench/spin.h
	$(call say,NVCC)
	$(Q)$(TEST_NVCC) -shared -Xcompiler -fPIC $< -o $@

$(BUILD)/bench/load: bench/load.c
	$(call say,CC)
	$(Q)$(TEST_CC) $< -o $@ -ldl

$(BUILD)/bench/stacks $(BUILD)/bench/large_record: $(BUILD)/bench/%: bench/%.c $(INTERNALS)
	$(call say,CC)
	$(Q)$(TEST_CC) $^ -o $@ -lsupc++ $(DEPENDENCIES)

bench: bench-programs ## measure the costs in docs/performance.md; needs a GPU
	$(Q)$(TEST_ENVIRONMENT) bench/run

include mk/lint.mk

ABI_OPTIONS := --headers-dir include --drop-private-types --no-corpus-path --no-comp-dir-path --no-show-locs \
	--no-architecture --no-elf-needed --type-id-style hash --exported-interfaces-only

$(BUILD)/libcucheck.abi: $(SHARED)
	$(Q)abidw $(ABI_OPTIONS) --out-file $@ $<
	$(Q)grep -q '<class-decl' $@ || { echo "The ABI check needs a build with -g." >&2; exit 1; }

abi: $(BUILD)/libcucheck.abi ## compare the ABI with the released one
	$(Q)abidiff --no-added-syms test/abi/libcucheck.abi $<

abi-baseline: $(BUILD)/libcucheck.abi ## accept the current ABI as released
	cp $< test/abi/libcucheck.abi
