"""A frozen matrix product in 8-bit integers, which a CPU does at twice the rate of bfloat16."""

from typing import Any

import torch

BLOCK = 64


def _hadamard() -> torch.Tensor:
    matrix = torch.ones(1, 1)
    while len(matrix) < BLOCK:
        matrix = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), matrix)
    return (matrix / BLOCK**0.5).bfloat16()


ROTATION = _hadamard()


def _quantise(rows: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    # A few huge channels would flatten all others to zero. Rotating both factors spreads them out and
    # leaves the product unchanged.
    rotated = (rows.reshape(-1, BLOCK) @ ROTATION).view(rows.shape).float()
    scale = torch.maximum(rotated.amax(1, keepdim=True), -rotated.amin(1, keepdim=True)).clamp_(1e-20) / 127
    return rotated.div_(scale).round_().to(torch.int8), scale


class Factor:
    """Multiplies rows by `weight.T`."""

    def __init__(self, weight: torch.Tensor) -> None:
        integers, scale = _quantise(weight.contiguous())
        self.integers, self.scale = integers.T.contiguous(), scale.T

    def __call__(self, rows: torch.Tensor) -> torch.Tensor:
        integers, scale = _quantise(rows)
        return torch._int_mm(integers, self.integers).float().mul_(scale).mul_(self.scale).bfloat16()


class IntegerProduct(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, rows: torch.Tensor, forward: Factor, backward: Factor | None) -> torch.Tensor:
        context.factor = backward
        return forward(rows)

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, None, None]:
        return context.factor(gradient.contiguous()), None, None
