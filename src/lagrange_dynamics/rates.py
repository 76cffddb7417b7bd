"""Rewrite equations in other rates, in which they take fewer operations to evaluate.

A planar chain's mass matrix, for one, has a constant diagonal in its links' absolute rates. With
w = T v for a constant T, the equations ``M a + b = u`` become ``M' ẇ + b' = T⁻ᵀ u``, where
``M' = T⁻ᵀ M T⁻¹`` and ``b' = T⁻ᵀ b``.
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import sympy as sp


class Rewritten(NamedTuple):
    mass_matrix: sp.Matrix
    bias: sp.Matrix
    energy: sp.Expr
    rates: list[sp.Symbol]
    # What each new symbol stands for, in terms of the old ones and of those before it.
    definitions: dict[sp.Symbol, sp.Expr]


def in_rates(
    mass_matrix: sp.Matrix,
    bias: sp.Matrix,
    energy: sp.Expr,
    v: Sequence[sp.Symbol],
    basis: sp.Matrix,
) -> Rewritten:
    """Return the terms in the rates ``basis v``, and with a symbol for each sine and cosine."""
    back = basis.inv()
    rates = [sp.Dummy(f"w{row}") for row in range(len(v))]
    definitions = dict(zip(rates, basis * sp.Matrix(v), strict=True))
    names = dict(zip(v, back * sp.Matrix(rates), strict=True))
    terms = sp.Tuple(*mass_matrix, *bias, energy)
    angles = list(sp.ordered({wave.args[0] for wave in terms.atoms(sp.sin, sp.cos)}))
    waves = {a: (sp.Dummy(f"sin{n}"), sp.Dummy(f"cos{n}")) for n, a in enumerate(angles)}
    for index, (angle, (sine, cosine)) in enumerate(waves.items()):
        names |= {sp.sin(angle): sine, sp.cos(angle): cosine}
        definitions |= {sine: sp.sin(angle), cosine: sp.cos(angle)}
        for a, b in itertools.combinations(angles[:index], 2):
            if sp.expand(a + b - angle) == 0:
                (sin_a, cos_a), (sin_b, cos_b) = waves[a], waves[b]
                definitions[sine] = sin_a * cos_b + cos_a * sin_b
                definitions[cosine] = cos_a * cos_b - sin_a * sin_b
    return Rewritten(
        back.T * mass_matrix.xreplace(names) * back,
        back.T * bias.xreplace(names),
        energy.xreplace(names),
        rates,
        definitions,
    )
