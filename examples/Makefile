# Builds the examples against an installed libcucheck: set PKG_CONFIG_PATH if pkg-config cannot see it.

CUDA_HOME ?= $(patsubst %/bin/nvcc,%,$(firstword $(shell command -v nvcc) /usr/local/cuda/bin/nvcc))
NVCC ?= $(CUDA_HOME)/bin/nvcc
NVCCFLAGS ?= -O2 -g -lineinfo -arch=all-major
CFLAGS ?= -O2 -g -Wall -Wextra
OUT ?= .

INCLUDES := $(shell pkg-config --cflags cucheck) -I$(CUDA_HOME)/include
LIBRARIES := $(shell pkg-config --libs cucheck) -lm \
	-Xlinker -rpath=$(shell pkg-config --variable=libdir cucheck):$(CUDA_HOME)/lib64
PROGRAMS := $(addprefix $(OUT)/,matrixMul simpleCUFFT gpuTimer failures silentBugs)

.PHONY: all clean
all: $(PROGRAMS)

$(OUT)/matrixMul: $(OUT)/matrixMul.o $(OUT)/kernels.o
$(OUT)/simpleCUFFT: $(OUT)/simpleCUFFT.o $(OUT)/kernels.o
$(OUT)/gpuTimer: $(OUT)/gpuTimer.o
$(OUT)/failures: $(OUT)/failures.o
$(OUT)/silentBugs: $(OUT)/silentBugs.o

$(PROGRAMS):
	$(NVCC) $(NVCCFLAGS) -o $@ $^ -lcublas -lcufft -lcurand $(LIBRARIES)

$(OUT)/%.o: %.c kernels.h
	$(CC) $(CFLAGS) $(INCLUDES) -c $< -o $@

$(OUT)/%.o: %.cu kernels.h
	$(NVCC) $(NVCCFLAGS) $(INCLUDES) -c $< -o $@

clean:
	rm -f $(PROGRAMS) $(OUT)/*.o
