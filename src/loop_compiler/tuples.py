"""Operations on tuples of any length, written so that they compile."""

from typing import TypeVar

Vector = tuple[float, ...]
Matrix = tuple[Vector, ...]
Item = TypeVar("Item")


def replaced(items: tuple[Item, ...], index: int, item: Item) -> tuple[Item, ...]:
    return items[:index] + (item,) + items[index + 1 :]


def plus(x: Vector, y: Vector, factor: float) -> Vector:
    """Return ``x + factor y``."""
    return tuple([a + factor * b for a, b in zip(x, y, strict=True)])


def clamp(value: float, lower: float, upper: float) -> float:
    return lower if value < lower else upper if value > upper else value


def inverse(matrix: Matrix) -> Matrix:
    """Return the inverse of a positive definite matrix, by Gauss-Jordan elimination in place."""
    for pivot in range(len(matrix)):
        unit = replaced(matrix[pivot], pivot, 1.0)
        row = plus(plus(unit, unit, -1.0), unit, 1 / matrix[pivot][pivot])
        for other in range(len(matrix)):
            if other != pivot:
                rest = plus(replaced(matrix[other], pivot, 0.0), row, -matrix[other][pivot])
                matrix = replaced(matrix, other, rest)
        matrix = replaced(matrix, pivot, row)
    return matrix
