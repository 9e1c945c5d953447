"""PyTorch tensors, with derivatives in x."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch.autograd import forward_ad
from torch.utils.dlpack import to_dlpack

from ._arrays import host_copy, vector_types

if TYPE_CHECKING:
    from ._linear_map import LinearMap


@functools.cache
def _tensor_types(matrix: np.dtype[Any], given: torch.dtype) -> tuple[Any, Any]:
    # PyTorch promotes integers to the matrix's type, and has short floats that NumPy lacks.
    wide = given in (torch.float64, torch.complex128)
    if given.is_complex or given.is_floating_point:
        code = "d" if wide else "f"
    else:
        code = matrix.char.lower()
    types = vector_types(matrix, np.dtype(code.upper() if given.is_complex else code))
    return getattr(torch, types[0].name), getattr(torch, types[1].name)


def _is_tracked(x: torch.Tensor) -> bool:
    if x.requires_grad and torch.is_grad_enabled():
        return True
    return forward_ad._current_level >= 0 and forward_ad.unpack_dual(x).tangent is not None


def _product(matrix: LinearMap, x: torch.Tensor) -> torch.Tensor:
    read, written = _tensor_types(matrix.dtype, x.dtype)
    # DLPack would drop the flags that stand for a lazy conjugate or sign.
    if x.dtype is not read or x.is_conj() or x.is_neg():
        x = x.to(read).resolve_conj().resolve_neg()
    shape = matrix._product_shape(x.shape)
    y = x.new_empty(shape) if written is read else x.new_empty(shape, dtype=written)
    if (guess := matrix._first_guess()) is not None:
        y.copy_(guess.detach() if torch.is_tensor(guess) else torch.tensor(host_copy(guess, "x0")))
    if x.is_cuda:
        device = x.get_device()
        # torch.cuda.current_stream builds an object, which takes as long as a small product.
        stream = torch._C._cuda_getCurrentRawStream(device)
        matrix._apply(to_dlpack(x), to_dlpack(y), device, stream)
    else:
        matrix._apply(to_dlpack(x), to_dlpack(y))
    return y


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(matrix: LinearMap, x: torch.Tensor) -> torch.Tensor:
        return _product(matrix, x.detach())

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[LinearMap, torch.Tensor], output: Any) -> None:
        ctx.matrix, x = inputs
        ctx.revision = ctx.matrix._engine.revision
        ctx.is_complex = x.is_complex()

    @staticmethod
    def backward(ctx: Any, gradient: torch.Tensor) -> tuple[None, torch.Tensor]:
        if ctx.revision != ctx.matrix._engine.revision:
            raise RuntimeError("the operator's points or parameters changed before backward()")
        pulled = _tracked_product(ctx.matrix.H, gradient)
        return None, pulled if ctx.is_complex else pulled.real

    @staticmethod
    def jvp(ctx: Any, _: None, tangent: torch.Tensor) -> torch.Tensor:
        return _tracked_product(ctx.matrix, tangent)

    @staticmethod
    def vmap(
        _: Any, axes: tuple[None, int], matrix: LinearMap, x: torch.Tensor
    ) -> tuple[torch.Tensor, int]:
        x = x.movedim(axes[1], -1)
        y = _tracked_product(matrix, x.flatten(1))
        return y.unflatten(1, x.shape[1:]), x.ndim - 1


_tracked_product: Any = _Product.apply


class Torch:
    def to_host(self, array: torch.Tensor, name: str) -> Any:
        if _is_tracked(array):
            raise NotImplementedError(
                f"pairmat differentiates A @ x in x only, but {name} requires a gradient; detach it"
            )
        return (array.float() if array.dtype == torch.bfloat16 else array).numpy(force=True)

    def copy_on_gpu(self, array: torch.Tensor) -> Any:
        if _is_tracked(array) or array.dtype not in (torch.float32, torch.float64):
            return None
        return array.detach().clone(memory_format=torch.contiguous_format)

    def multiply(self, matrix: LinearMap, x: torch.Tensor) -> Any:
        if torch._C._are_functorch_transforms_active() or _is_tracked(x):
            return _tracked_product(matrix, x)
        return _product(matrix, x)
