"""Questions for the CUDA driver. None of them loads or starts it."""

import ctypes
import os

# Success, an invalid or a destroyed context, and what a wait gives during a capture.
_NO_FAULT = {0, 201, 709, *range(900, 911)}


def _started_driver() -> ctypes.CDLL | None:
    try:
        driver = ctypes.CDLL("libcuda.so.1", os.RTLD_NOLOAD)
    except OSError:
        return None
    return driver if driver.cuCtxGetCurrent(ctypes.byref(ctypes.c_void_p())) == 0 else None


def has_started() -> bool:
    return _started_driver() is not None


def _current_context_has_faulted(driver: ctypes.CDLL) -> bool:
    return driver.cuCtxSynchronize() not in _NO_FAULT


def wait_and_find_fault() -> bool:
    """Waits for this thread's context and for each active primary one. Has any of them faulted?"""
    driver = _started_driver()
    if not driver:
        return False
    context, count, is_active = ctypes.c_void_p(), ctypes.c_int(), ctypes.c_int()
    driver.cuCtxGetCurrent(ctypes.byref(context))
    faults = [bool(context) and _current_context_has_faulted(driver)]
    driver.cuDeviceGetCount(ctypes.byref(count))
    for device in range(count.value):
        status = driver.cuDevicePrimaryCtxGetState(device, ctypes.byref(ctypes.c_uint()), ctypes.byref(is_active))
        if status != 0 or not is_active:
            continue
        if driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), device) != 0:
            return True
        driver.cuCtxPushCurrent_v2(context)
        faults.append(_current_context_has_faulted(driver))
        driver.cuCtxPopCurrent_v2(ctypes.byref(context))
        driver.cuDevicePrimaryCtxRelease_v2(device)
    return any(faults)
