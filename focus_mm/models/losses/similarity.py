"""Similarities from the (M, M) inner products of M vectors, which are all that they depend on."""

from torch import Tensor

_LEAST_SQUARE = 1e-12


def cosines(products: Tensor) -> Tensor:
    scale = products.diagonal().clamp(min=_LEAST_SQUARE).rsqrt()
    return products * scale * scale[:, None]


def distances(products: Tensor) -> Tensor:
    squares = products.diagonal()
    # The root has no slope at zero.
    return (squares + squares[:, None] - 2 * products).clamp(min=_LEAST_SQUARE).sqrt()
