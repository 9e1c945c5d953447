"""JAX arrays. JAX shows no stream, so a product waits for x and is complete when it returns."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

import jax
import jax.numpy as jnp

from ._arrays import vector_types

if TYPE_CHECKING:
    from ._linear_map import LinearMap


def _concrete(array: Any, name: str) -> Any:
    if isinstance(array, jax.core.Tracer):
        raise NotImplementedError(f"{name} is traced, but pairmat works outside jit, grad and vmap")
    return array.astype(jnp.float32) if array.dtype == jnp.bfloat16 else array


@functools.lru_cache(maxsize=64)
def _zeros(shape: tuple[int, ...], dtype: Any, device: Any) -> Any:
    """Compiled, since an eager jnp.zeros takes longer than a product of 30,000 points."""
    placement = jax.sharding.SingleDeviceSharding(device)
    return jax.jit(lambda: jnp.zeros(shape, dtype), out_shardings=placement)


class Jax:
    def to_host(self, array: Any, name: str) -> Any:
        return _concrete(array, name)

    def copy_on_gpu(self, array: Any) -> Any:
        plain = array.dtype in (jnp.float32, jnp.float64)
        return jnp.copy(array).block_until_ready() if plain else None

    def multiply(self, matrix: LinearMap, x: Any) -> Any:
        x = _concrete(x, "x")
        # Unless 64-bit types are enabled, JAX has only their 32-bit halves.
        read, written = map(jax.dtypes.canonicalize_dtype, vector_types(matrix.dtype, x.dtype))
        x = (x if x.dtype == read else x.astype(read)).block_until_ready()
        # Nothing else has seen y yet, so it is safe to write to.
        y = _zeros(matrix._product_shape(x.shape), written, x.device)()
        if (guess := matrix._first_guess()) is not None:
            y = y + jax.device_put(_concrete(guess, "x0"), x.device).astype(written)
        y.block_until_ready()
        if x.device.platform == "cpu":
            matrix._apply(x, y)
        else:
            matrix._apply(x, y, x.device.local_hardware_id)
            matrix._engine.wait()
        return y
