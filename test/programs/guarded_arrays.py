"""guarded_arrays.py CASE: fake frameworks under the guard. Its memory is the host's, so a case plays the kernel.

`# line: NAME` marks what a test looks for.
"""

import ctypes
import importlib
import os
import random
import sys
import types

from framework import MIB, Tensor, cache, capture, driver, fake, launch, set_limit, word

MAIN, SIDE = word(), word()
libc = ctypes.CDLL(None)
driver.cuDevicePrimaryCtxRetain(ctypes.byref(word()), 0)
driver.cuStreamCreate(ctypes.byref(SIDE), 1)
cache.set_stream(MAIN)
pipe = os.pipe()


def is_mapped(address: int) -> bool:
    return libc.write(pipe[1], word(address), 1) == 1 and len(os.read(pipe[0], 1)) == 1


def is_guarded(address: int, size: int) -> bool:
    return is_mapped(address + size - 1) and not is_mapped(address + -(-size // 512) * 512)


def store(address: int) -> None:
    launch(address, 0, 0, MAIN)
    ctypes.memset(address, 1, 1)


def pass_sampling(size: int = 1000) -> None:
    for _ in range(1100):
        Tensor(size)  # line: earlier


def free_memory() -> int:
    free = word()
    driver.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(word()))
    return free.value


def layouts() -> None:
    """No two live tensors share a byte, however they come and go."""
    chance = random.Random(1)
    live: dict[int, tuple[Tensor, int]] = {}
    for step in range(4000):
        size = chance.choice((4, 1000, 1024, chance.randrange(1, 3 * MIB)))
        cache.set_stream(chance.choice((MAIN, SIDE)))
        tensor = Tensor(size)
        assert is_guarded(tensor.address, size)
        assert all(tensor.address // (8 * MIB) != other.address // (8 * MIB) for other, _ in live.values())
        ctypes.memset(tensor.address + size - 1, 1, 1)
        ctypes.memset(tensor.address, 1, 1)
        live[chance.randrange(6)] = tensor, size
        assert cache.count_blocks() == len(live)
        if step % 50 == 0:
            driver.cuCtxSynchronize()


def keeps_its_cache() -> None:
    tensor = Tensor(1000)
    cache.use_raw_memory(word(100))
    assert cache.count_blocks() == 1
    assert cache.record_stream(word(tensor.address)) == 1024
    assert cache.share_tensor(word(tensor.address)) == 64
    set_limit(4)
    assert not cache.allocate_tensor(word(4 * MIB))
    tensor = Tensor(4)
    assert is_guarded(tensor.address, 4)


def leaves_graphs_and_pools() -> None:
    tensors = [Tensor(1000)]
    cache.use_pool(True)
    tensors.append(Tensor(1000))
    cache.use_pool(False)
    capture(lambda: tensors.append(Tensor(1000)))
    tensors.append(Tensor(1000))
    print([is_guarded(each.address, 1000) for each in tensors])


def unmaps_samples() -> None:
    pass_sampling()
    print([step for step in range(1, 70) if not is_mapped(Tensor(1000).address)])


def waits_for_other_streams() -> None:
    """A program may let its stream wait for the other only after the free."""
    tensor = Tensor(1000)
    address = tensor.address
    launch(address, 0, 0, SIDE)
    del tensor
    assert is_mapped(address)
    tensor = Tensor(1000)
    assert tensor.address == address, "a missing record_stream must show as it does bare"
    cache.record_stream(word(address))
    del tensor
    in_its_block = Tensor(512)
    tensor = Tensor(1000)
    assert tensor.address not in (address, in_its_block.address)


def gives_memory_back() -> None:
    Tensor(1)
    cache.empty_cache()
    before = free_memory()
    pass_sampling()
    tensors = [Tensor(1000) for _ in range(50)]
    tensors.clear()
    assert before - fake.free_bytes > 50 * MIB
    assert before - free_memory() == 2 * MIB, "only the cache's segment is of no use to an allocation"
    fake.free_bytes = MIB
    buffer = word()
    assert driver.cuMemAlloc_v2(ctypes.byref(buffer), word(40 * MIB)) == 0
    tensors = [Tensor(1000) for _ in range(9)]
    tensors.clear()
    held = fake.free_bytes
    cache.empty_cache()
    assert fake.free_bytes > held + 2 * MIB


def has_bounded_memory() -> None:
    before = fake.free_bytes
    for size in range(1, 4000):
        tensor = Tensor(size)
        assert is_guarded(tensor.address, size)
        ctypes.memset(tensor.address, 1, size)
    assert before - fake.free_bytes < 400 * MIB


def recycles_stale_sizes() -> None:
    """A high peak allows as much idle memory, but that of a size which is long out of use serves new sizes."""
    pass_sampling()
    tensors = [Tensor(8) for _ in range(100)]
    tensors.clear()
    for _ in range(5):
        pass_sampling()
    before = fake.free_bytes
    tensors = [Tensor(16) for _ in range(80)]
    assert before - fake.free_bytes < 40 * MIB


def first_overrun() -> None:
    pass_sampling()
    tensor = Tensor(1000)  # line: first
    store(tensor.address + 1000)


def late_overrun() -> None:
    pass_sampling(8)
    for step in range(100):
        Tensor(1000)  # line: innocent
        tensor = Tensor(1000)  # line: late
        store(tensor.address + (1000 if step == 90 else 999))
        del tensor


def fills_a_segment() -> None:
    tensors = [Tensor(20 * MIB), Tensor(20 * MIB - 512)]
    print(is_guarded(tensors[0].address, 20 * MIB))


def cupy() -> None:
    stream = types.SimpleNamespace(ptr=0)
    sys.modules["cupy.cuda.stream"] = types.SimpleNamespace(get_current_stream=lambda: stream)  # type: ignore[assignment]
    pool = importlib.import_module("cupy.cuda.memory").MemoryPool()
    importlib.import_module("cupy.cuda.memory_hook")
    array = pool.malloc(1000)  # line: cupy
    print(is_guarded(array.ptr, 1000), array.ptr == array.mem.ptr)
    store(array.ptr + 1000)


globals()[sys.argv[1]]()
