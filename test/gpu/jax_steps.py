"""jax_steps.py [overrun]: a few steps of JAX, and then a kernel that writes past one of its arrays."""

import sys

import cupy
import jax
import jax.numpy as jnp
import numpy as np

values = jnp.arange(256)
step = jax.jit(lambda each: (each * 7 + jnp.roll(each, 1)) % 1009)
for _ in range(1500):
    values = step(values)
print(values.sum(), flush=True)
if sys.argv[1:]:
    target = (values + 1).block_until_ready()
    kernel = cupy.RawKernel('extern "C" __global__ void put(int *values) { values[256] = 1; }', "put")
    kernel((1,), (1,), (np.uint64(target.unsafe_buffer_pointer()),))
    cupy.cuda.Device().synchronize()
