"""Branches and loops for runs that share their instructions, as on a graphics card.

A mask says which runs are on the present way through the code. A branch is computed for all runs,
and its results are kept for those that take it. It is skipped when none does. Where all runs share
the condition, as a single run always does, it is a plain jump.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from loop_compiler.vector_code import NotCompilableError, Vector, VectorCode, kind_of, width_of

Variables = dict[str, Any]
# Takes the variables and the mask, and returns the variables afterwards.
Body = Callable[[Variables, Vector], Variables]

# This variable is true for the runs that have met a `return` or a `break`.
LEFT = "<left>"
_MANY_NUMBERS = 8


class Table(NamedTuple):
    """Each run's array of floats, in C order. A row has ``columns`` of them."""

    address: Any
    rows: Any
    columns: Any


def map_numbers(function: Callable[..., Any], *values: Any) -> Any:
    """Apply ``function`` to the corresponding numbers of nested tuples of one shape."""
    first = values[0]
    if not any(isinstance(value, tuple) for value in values):
        return function(*values)
    if not all(isinstance(value, tuple) and len(value) == len(first) for value in values):
        raise NotCompilableError("a variable holds tuples of different shapes")
    items = (map_numbers(function, *parts) for parts in zip(*values, strict=True))
    return tuple.__new__(type(first), items)


def branch(
    code: VectorCode,
    variables: Variables,
    mask: Vector,
    condition: Any,
    ways: tuple[Body, Body | None],
    may_skip: bool,
) -> Variables:
    """Return the variables after the first of the ``ways`` where ``condition``, else the second."""
    condition = code.truth(condition)
    if isinstance(condition, bool):
        way = ways[0] if condition else ways[1]
        return way(variables, mask) if way else variables
    merged = variables
    for way, taken in zip(ways, (condition, code.negation(condition)), strict=True):
        if way:
            assert isinstance(taken, Vector)
            merged = _take_way(code, variables, merged, mask, taken, way, may_skip)
    return merged


def _take_way(
    code: VectorCode,
    variables: Variables,
    merged: Variables,
    mask: Vector,
    taken: Vector,
    way: Body,
    may_skip: bool,
) -> Variables:
    """Run ``way`` from ``variables``, and lay its results over ``merged`` where it is ``taken``."""
    inside = _narrowed(code, mask, taken)

    def unless_kept(new: Any, original: Any, old: Any) -> Any:
        return old if new is original else new

    def run() -> Variables:
        after = way(dict(variables), inside)
        for name in variables:
            after[name] = map_numbers(unless_kept, after[name], variables[name], merged[name])
        return merged | _blend(code, mask, taken, after, merged)

    if taken.width == 1:
        return _skippable(code, taken, run, merged)
    return _skippable(code, inside, run, merged) if may_skip else run()


def _narrowed(code: VectorCode, mask: Vector, taken: Vector) -> Vector:
    """Return the mask inside a way. One that all runs or none take is jumped over instead."""
    return mask if taken.width == 1 else code.arithmetic("&", mask, taken)


def _blend(
    code: VectorCode, mask: Vector, taken: Vector, new: Variables, old: Variables
) -> Variables:
    """Return ``new``, but ``old`` for the runs of the ``mask`` that have not ``taken`` its way."""
    if taken.width == 1:
        return new
    names, changes = [name for name in new if name in old], []
    for name in names:
        map_numbers(lambda a, b: changes.append(not _same(a, b)), new[name], old[name])

    def keep(a: Any, b: Any) -> Any:
        return a if _same(a, b) else code.select(taken, a, b)

    def run() -> Variables:
        return new | {name: map_numbers(keep, new[name], old[name]) for name in names}

    if sum(changes) < _MANY_NUMBERS:
        return run()
    # Mostly all runs go the same way, and there is nothing to blend.
    return _skippable(code, code.arithmetic("&", mask, code.negation(taken)), run, new, rare=True)


def _skippable(
    code: VectorCode,
    mask: Vector,
    run: Callable[[], Variables],
    skipped: Variables,
    rare: bool = False,
) -> Variables:
    """Return what ``run`` gives, or ``skipped`` if no run is in the ``mask``."""

    def widened(new: Any, old: Any) -> Any:
        return new if _same(new, old) else code.cast(new, kind_of(new, old), width_of(old))

    before, jump, known = code.block, len(code.lines), dict(code.known)
    label = f"way{jump}"
    code.start_block(label)
    results = run()
    for name in [name for name in results if name in skipped]:
        results[name] = map_numbers(widened, results[name], skipped[name])
    last, body = code.block, [*code.lines[jump:], f"br label %after_{label}"]
    # Only now is it known what must be converted before the jump, so the body is moved behind that.
    # Names are line numbers, and blank lines keep them from being used twice.
    code.lines[jump:], code.known = [""] * len(body), known
    phis: list[str] = []

    def join(new: Any, old: Any = None) -> Any:
        if _same(new, old) or (old is None and not isinstance(new, Vector)):
            return new
        other = "undef" if old is None else code.cast(old, new.kind, new.width).name
        name = f"%{label}_{len(phis)}"
        phis.append(f"{name} = phi {new.type} [{new.name}, %{last}], [{other}, %{before}]")
        return Vector(new.kind, name, new.width)

    joined = {
        name: map_numbers(join, new, *([skipped[name]] if name in skipped else []))
        for name, new in results.items()
    }
    code.branch_if_any(mask, label, f"after_{label}", rare)
    code.lines += body
    code.start_block(f"after_{label}")
    code.lines += phis
    return joined


def loop(
    code: VectorCode,
    variables: Variables,
    mask: Vector,
    assigned: set[str],
    test: Callable[[Variables, Vector], Any],
    body: Body,
) -> Variables:
    """Repeat ``body`` for each run while its ``test`` holds, and until it sets `LEFT`."""
    names = sorted(assigned & variables.keys())
    carried = True, *(variables[name] for name in names)
    # Specialized code takes the runs to share each number, until a pass shows that they do not.
    least = code.width if code.only_ways is None else 1
    widths = map_numbers(lambda value: max(width_of(value), least), carried)
    size, block, known = len(code.lines), code.block, code.known
    while True:
        code.known = dict(known)
        first = map_numbers(lambda x, width: code.cast(x, kind_of(x), width), carried, widths)
        after, needed = _loop_from(code, variables, mask, names, first, test, body)
        if needed == widths:
            return after
        code.lines[size:], code.block, widths = [], block, needed


def _loop_from(
    code: VectorCode,
    variables: Variables,
    mask: Vector,
    names: list[str],
    first: tuple[Any, ...],
    test: Callable[[Variables, Vector], Any],
    body: Body,
) -> tuple[Variables, tuple[Any, ...]]:
    """Return the variables after the loop, and the widths that ``first`` has after a pass.

    ``first`` holds whether a run is still in the loop, and then the values of the ``names``.
    """
    label, before = f"loop{len(code.lines)}", code.block
    code.lines.append(f"br label %{label}")
    code.start_block(label)
    places: dict[Vector, int] = {}

    def reserve_phi(value: Vector) -> Vector:
        phi = Vector(value.kind, f"%v{len(code.lines)}", value.width)
        places[phi] = len(code.lines)
        code.lines.append("")
        return phi

    is_in, *_ = current = map_numbers(reserve_phi, first)
    variables = variables | dict(zip(names, current[1:], strict=True))
    holds = code.truth(test(variables, code.arithmetic("&", mask, is_in)))
    active = code.arithmetic("&", is_in, holds)
    code.branch_if_any(code.arithmetic("&", mask, active), f"in_{label}", f"after_{label}")
    known = dict(code.known)

    code.start_block(f"in_{label}")
    after = body(dict(variables), _narrowed(code, mask, active))
    going_on = code.arithmetic("&", active, code.negation(after[LEFT]))

    after = _blend(code, mask, active, {name: after[name] for name in names}, variables)
    again = going_on, *after.values()
    following = map_numbers(lambda x, phi: code.cast(x, phi.kind, phi.width), again, current)

    def write_phi(phi: Vector, start: Vector, again: Vector) -> None:
        sources = f"[{start.name}, %{before}], [{again.name}, %{code.block}]"
        code.lines[places[phi]] = f"{phi.name} = phi {phi.type} {sources}"

    map_numbers(write_phi, current, first, following)
    code.lines.append(f"br label %{label}")
    code.known = known
    code.start_block(f"after_{label}")
    return variables, map_numbers(width_of, following)


def _same(a: Any, b: Any) -> bool:
    return a is b or (type(a) is type(b) and repr(a) == repr(b))
