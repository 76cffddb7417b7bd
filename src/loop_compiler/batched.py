"""Call a plain function for one run or for several at once, in the processor's vector registers.

Each run takes its own way through the function, whatever the other runs do.
"""

import itertools
import struct
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from loop_compiler.control_flow import Table, map_numbers
from loop_compiler.machine_code import machine_code
from loop_compiler.vector_code import (
    BOOL,
    FLOAT,
    INT,
    NotCompilableError,
    Vector,
    VectorCode,
    kind_of,
)
from loop_compiler.vectorizer import vectorize

_FORMATS = {BOOL: "q", INT: "q", FLOAT: "d"}
# The first input is the address of a row that runs read and write while they wait for the others.
_SPARE = 0
# By their text, which tells 0.0 from -0.0.
_NEUTRAL = frozenset(map(repr, (False, True, 0, 1, -1, 0.0, 1.0, -1.0)))


class Specialization(NamedTuple):
    """What some calls have in common. Numbers are named by their places among all arguments'."""

    constants: Mapping[int, float]
    # The numbers that the runs of one call share, and the only ways that they take.
    shared: frozenset[int] = frozenset()
    ways: frozenset[Hashable] | None = None


class Batched:
    """``function``, compiled for arguments of the same shapes and types as ``example``.

    An array that is empty in the example is taken to be so always. With a ``specialization`` the
    code is several times as fast, but serves only calls like those that it came from.
    Raises `NotCompilableError`.
    """

    def __init__(
        self,
        function: Any,
        example: tuple[Any, ...],
        width: int,
        specialization: Specialization | None = None,
    ) -> None:
        self._width = width
        constants, shared, ways = specialization or Specialization({})
        code = VectorCode(width, ways)
        inputs: list[str] = []
        self._addresses, self._spare = [_SPARE], np.zeros(1)

        def read(kind: str) -> Any:
            place = len(inputs)
            inputs.append(kind)
            if place in constants:
                return bool(constants[place]) if kind == BOOL else constants[place]
            stored = Vector(INT if kind == BOOL else kind, "", 1 if place in shared else width)
            pointer = _slot(code, "%inputs", place, stored)
            value = Vector(stored.kind, code.emit(f"load {stored.type}, {pointer}"), stored.width)
            return code.compare("!=", value, 0) if kind == BOOL else value

        def argument(value: Any) -> Any:
            if not isinstance(value, np.ndarray | memoryview):
                return read(kind_of(value))
            self._addresses.append(len(inputs))
            self._spare = np.zeros(max(len(self._spare), _columns(value)))
            address, rows = read(INT), read(INT)
            return Table(address, rows if len(value) else 0, _columns(value))

        spare = code.elements(read(INT))[0]
        try:
            result = vectorize(code, function, map_numbers(argument, example), spare)
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            raise NotCompilableError(f"{type(error).__name__}: {error}") from error
        outputs: list[str] = []

        def write(value: Any) -> None:
            stored = code.cast(value, kind_of(value, 0), width)
            code.lines.append(f"store {stored}, {_slot(code, '%outputs', len(outputs), stored)}")
            outputs.append(kind_of(value))

        map_numbers(write, result)
        self._inputs, self._outputs = (
            struct.Struct("".join(map(_FORMATS.__getitem__, kinds))) for kinds in (inputs, outputs)
        )
        self._flatten, self._rebuild = _flattener(example), _rebuilder(result)
        self._ways, self._taken = code.ways, np.zeros(len(code.ways) + 1, np.uint8)
        self._is_watching = width > 1 and specialization is None
        self._first: NDArray[np.int64] | None = None
        self._varies, self._differs = np.zeros((2, len(inputs)), bool)
        self._fixed, self._shared = np.array(list(constants), int), np.array(list(shared), int)
        bits = (struct.pack(_FORMATS[inputs[place]], constants[place]) for place in constants)
        self._fixed_bits = np.frombuffer(b"".join(bits), np.int64)[:, None]
        self._engine, self._native = machine_code(code)

    def __call__(self, runs: Sequence[tuple[Any, ...]]) -> list[Any] | None:
        """Return ``function(*arguments)`` for each of up to ``width`` tuples of arguments.

        Specialized code returns None for a call that it cannot serve, and may have written arrays.
        """
        inputs = self._pack(runs)
        fixed, shared = inputs[self._fixed], inputs[self._shared]
        if (fixed != self._fixed_bits).any() or (shared != shared[:, :1]).any():
            return None
        if self._is_watching:
            self._first = inputs[:, :1].copy() if self._first is None else self._first
            self._varies |= (inputs != self._first).any(axis=1)
            self._differs |= (inputs != inputs[:, :1]).any(axis=1)
        outputs = np.empty((self._outputs.size // 8, self._width), np.int64)
        if not self._native(inputs.ctypes.data, outputs.ctypes.data, self._taken.ctypes.data):
            return None
        return list(map(self._rebuild, self._outputs.iter_unpack(outputs.T[: len(runs)].tobytes())))

    def specialization(self) -> Specialization:
        """Return what all calls so far had in common. The code must be general, and not single."""
        assert self._first is not None
        numbers = self._inputs.unpack(self._first.tobytes())
        same = np.flatnonzero(~self._varies).tolist()
        return Specialization(
            {place: numbers[place] for place in same if place not in self._addresses},
            frozenset(np.flatnonzero(~self._differs).tolist()),
            frozenset(way for way, index in self._ways.items() if self._taken[index]),
        )

    def _pack(self, runs: Sequence[tuple[Any, ...]]) -> NDArray[np.int64]:
        """Return a row of bits for each number. Copies of the first run fill it up.

        They write what the first run writes, at the same moment, and so change nothing.
        """
        spare = self._spare.ctypes.data
        rows = [self._inputs.pack(spare, *self._flatten(run)) for run in runs]
        rows += rows[:1] * (self._width - len(runs))
        return np.frombuffer(b"".join(rows), np.int64).reshape(self._width, -1).T.copy()


def neutral_numbers(first_argument: Any) -> dict[int, float]:
    """Return those numbers of nested tuples that are 0, 1 or -1, by their places."""
    numbers: list[Any] = []
    if isinstance(first_argument, tuple):
        map_numbers(numbers.append, first_argument)
    plain = itertools.takewhile(lambda number: isinstance(number, int | float), numbers)
    places = enumerate(plain, _SPARE + 1)
    return {place: number for place, number in places if repr(number) in _NEUTRAL}


def _slot(code: VectorCode, buffer: str, index: int, value: Vector) -> str:
    place = code.emit(f"getelementptr i64, i64* {buffer}, i64 {index * code.width}")
    return f"{value.type}* {code.emit(f'bitcast i64* {place} to {value.type}*')}, align 8"


def _columns(array: Any) -> int:
    return int(array.shape[1]) if array.ndim > 1 else 1


def _table_numbers(array: Any, columns: int) -> tuple[int, int]:
    """Return an array's address and length. No index is checked, so its form must be right."""
    array = np.asarray(array)
    if array.dtype != float or not array.flags.c_contiguous or _columns(array) != columns:
        raise NotCompilableError("an array must hold floats, in C order and as in the example")
    return array.ctypes.data, len(array)


def _flattener(example: tuple[Any, ...]) -> Callable[[Any], tuple[Any, ...]]:
    """Return a function that lists all numbers of nested tuples, by one unpacking."""
    numbers: list[str] = []

    def pattern(value: Any) -> str:
        if isinstance(value, tuple):
            return f"({''.join(f'{pattern(item)}, ' for item in value)})"
        name, is_array = f"x{len(numbers)}", isinstance(value, np.ndarray | memoryview)
        numbers.append(f"*table({name}, {_columns(value)})" if is_array else name)
        return name

    space: dict[str, Any] = {"table": _table_numbers}
    exec(f"def flatten(run):\n {pattern(example)} = run\n return {', '.join(numbers)},", space)
    return space["flatten"]  # type: ignore[no-any-return]


def _rebuilder(result: Any) -> Callable[[tuple[Any, ...]], Any]:
    """Return a function that puts listed numbers into the tuples of ``result``."""
    space: dict[str, Any] = {"new": tuple.__new__}
    count = itertools.count()

    def expression(value: Any) -> str:
        if not isinstance(value, tuple):
            return f"x[{next(count)}]" + " != 0" * (kind_of(value) == BOOL)
        items = f"({''.join(f'{expression(item)}, ' for item in value)})"
        space[name := f"type{id(type(value))}"] = type(value)
        return items if type(value) is tuple else f"new({name}, {items})"

    return eval(f"lambda x: {expression(result)}", space)  # type: ignore[no-any-return]
