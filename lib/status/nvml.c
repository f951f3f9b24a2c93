#include "status/table.h"

#define HINT_TAKE_NODE_OUT \
    "look for an Xid with `dmesg | cucheck explain`, and have the node examined"

static const struct status_row rows[] = {
    SUCCESS_ROW(NVML_SUCCESS),
    ROW(1, NVML_ERROR_UNINITIALIZED, BAD_STATE, "NVML has not been started in this process",
        "check that nvmlInit succeeded, and that no nvmlShutdown has undone it"),
    ROW(2, NVML_ERROR_INVALID_ARGUMENT, BAD_ARGUMENT,
        "a handle, an index or a pointer was rejected",
        "NVML ignores CUDA_VISIBLE_DEVICES and has its own order of GPUs: find a GPU by its UUID "
        "or "
        "PCI bus id, not by CUDA's number"),
    ROW(3, NVML_ERROR_NOT_SUPPORTED, UNSUPPORTED,
        "this GPU or this mode does not offer the feature",
        "treat it as optional: GeForce cards, MIG instances, virtual GPUs and WSL each lack some"),
    ROW(4, NVML_ERROR_NO_PERMISSION, SETUP, "this user may not do that",
        "most changes of a setting need root; for a query, check access to /dev/nvidia*, and under "
        "MIG ask the instance, not its GPU"),
    ROW(5, NVML_ERROR_ALREADY_INITIALIZED, BAD_STATE, "NVML had been started before", HINT_RETIRED),
    ROW(6, NVML_ERROR_NOT_FOUND, BAD_ARGUMENT, "nothing matches what was asked for",
        "check the UUID, bus id or pid; a container sees only its own GPUs, and has other pids "
        "than "
        "the driver"),
    ROW(7, NVML_ERROR_INSUFFICIENT_SIZE, BAD_ARGUMENT, "the buffer is too small for the answer",
        "call again with the count that it stored; a call that only asks for the count gives this "
        "status too, and needs no check"),
    ROW(8, NVML_ERROR_INSUFFICIENT_POWER, SETUP, "a GPU gets too little power",
        "check its power cables and the power supply"),
    ROW(9, NVML_ERROR_DRIVER_NOT_LOADED, SETUP,
        "NVML finds no running driver, or is the toolkit's stub",
        "run `cucheck doctor`; load the kernel module, and keep the toolkit's stubs folder off the "
        "library path"),
    ROW(10, NVML_ERROR_TIMEOUT, EXECUTION, "the time ran out before there was an answer",
        "from a wait for events it means that none came: test for that before the check"),
    ROW(11, NVML_ERROR_IRQ_ISSUE, SETUP, "a GPU's interrupts do not reach the driver",
        "look for NVRM lines in the kernel's log; in a virtual machine, check how the GPU is "
        "passed "
        "through"),
    ROW(12, NVML_ERROR_LIBRARY_NOT_FOUND, SETUP, "libnvidia-ml.so.1 could not be loaded",
        "install the driver's libraries; give a container its GPUs and the `utility` capability"),
    ROW(13, NVML_ERROR_FUNCTION_NOT_FOUND, UNSUPPORTED, "the installed NVML lacks this function",
        "NVML comes with the driver: update that, or use bindings no newer than it"),
    ROW(14, NVML_ERROR_CORRUPTED_INFOROM, SETUP,
        "the GPU's own store of its errors and repairs is damaged", HINT_TAKE_NODE_OUT),
    ROW(15, NVML_ERROR_GPU_IS_LOST, SETUP, "the driver can no longer reach the GPU",
        HINT_TAKE_NODE_OUT),
    ROW(16, NVML_ERROR_RESET_REQUIRED, SETUP, "the GPU will do no work until it is reset",
        "end its processes and run `nvidia-smi --gpu-reset`, or reboot"),
    ROW(17, NVML_ERROR_OPERATING_SYSTEM, SETUP, "the operating system refused a request of NVML's",
        "check whether a cgroup, a container or WSL's host keeps this process from the GPUs"),
    ROW(18, NVML_ERROR_LIB_RM_VERSION_MISMATCH, SETUP,
        "NVML and the kernel module differ in version",
        "reboot after an upgrade of the driver; an image must not bring a libnvidia-ml of its own"),
    ROW(19, NVML_ERROR_IN_USE, BAD_STATE, "that cannot be done while the GPU is in use",
        "end what holds it, monitoring daemons too; `fuser -v /dev/nvidia*` lists them"),
    ROW(20, NVML_ERROR_MEMORY, OUT_OF_MEMORY, "there was no memory for the request",
        "check the free memory of the host, and the limits of this process"),
    ROW(21, NVML_ERROR_NO_DATA, BAD_STATE, "there is nothing to give yet",
        "ask again later, or for a longer period"),
    ROW(22, NVML_ERROR_VGPU_ECC_NOT_SUPPORTED, UNSUPPORTED,
        "a virtual GPU cannot do that while ECC is on",
        "choose a type of virtual GPU that allows ECC, or switch ECC off on the host"),
    ROW(23, NVML_ERROR_INSUFFICIENT_RESOURCES, BAD_STATE, "something other than memory is used up",
        "for a MIG instance, destroy another or choose a smaller profile; `nvidia-smi mig -lgip` "
        "shows what is free"),
    ROW(24, NVML_ERROR_FREQ_NOT_SUPPORTED, BAD_ARGUMENT, "the GPU does not offer that clock rate",
        "choose one from `nvidia-smi -q -d SUPPORTED_CLOCKS`"),
    ROW(25, NVML_ERROR_ARGUMENT_VERSION_MISMATCH, BAD_ARGUMENT,
        "the driver does not know the version of a struct",
        "set the struct's `version` before the call; if it is set, the header may be newer than "
        "the "
        "driver"),
    ROW(26, NVML_ERROR_DEPRECATED, UNSUPPORTED, "this driver has retired the function",
        "use the replacement that nvml.h names"),
    ROW(27, NVML_ERROR_NOT_READY, BAD_STATE, "the system cannot serve that request yet",
        "see the function's entry in NVML's manual for what must come first"),
    ROW(28, NVML_ERROR_GPU_NOT_FOUND, SETUP, "the driver has no GPU that NVML can use",
        "run `cucheck doctor`; check that a container was given its GPUs"),
    ROW(29, NVML_ERROR_INVALID_STATE, BAD_STATE, "the object's present state does not allow that",
        "see the function's entry in NVML's manual for the state that it needs"),
    ROW(30, NVML_ERROR_RESET_TYPE_NOT_SUPPORTED, UNSUPPORTED,
        "this GPU cannot be reset in that way", "choose another kind of reset, or reboot"),
    ROW(999, NVML_ERROR_UNKNOWN, INTERNAL, "the driver failed, and gave no reason",
        "look for an Xid with `dmesg | cucheck explain`; a running container that has lost its "
        "right to the GPUs needs restarting"),
};

LIBRARY(CUCHECK_LIB_NVML, "NVML", rows, OFF_THE_GPU, "", "", 0);
