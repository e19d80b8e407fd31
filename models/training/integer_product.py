"""A frozen matrix product in 8-bit integers, which a CPU does at twice the rate of bfloat16."""

from typing import Any

import torch

BLOCK = 64
# A matrix's integers, and the scale of each of its rows.
Factor = tuple[torch.Tensor, torch.Tensor]


def _hadamard() -> torch.Tensor:
    matrix = torch.ones(1, 1)
    while len(matrix) < BLOCK:
        matrix = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), matrix)
    return (matrix / BLOCK**0.5).bfloat16()


ROTATION = _hadamard()


def quantise(rows: torch.Tensor) -> Factor:
    # A few huge channels would flatten all others to zero. Rotating both factors spreads them out and
    # leaves the product unchanged.
    rotated = (rows.reshape(-1, BLOCK) @ ROTATION).view(rows.shape).float()
    scale = rotated.abs().amax(1, keepdim=True).clamp(1e-20) / 127
    return (rotated * (1 / scale)).round().to(torch.int8), scale


def _multiply(rows: torch.Tensor, integers: torch.Tensor, scale: torch.Tensor) -> torch.Tensor:
    row_integers, row_scale = quantise(rows)
    return (torch._int_mm(row_integers, integers.T).float() * row_scale * scale.T).bfloat16()


class IntegerProduct(torch.autograd.Function):  # type: ignore[misc]
    """Multiplies rows by a weight's transpose, given the factor of the weight and then of its transpose."""

    @staticmethod
    def forward(context: Any, rows: torch.Tensor, *factors: torch.Tensor) -> torch.Tensor:
        context.save_for_backward(*factors[2:])
        return _multiply(rows, *factors[:2])

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        return _multiply(gradient, *context.saved_tensors), None, None, None, None
