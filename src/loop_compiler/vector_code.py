"""LLVM instructions on vectors, each of which holds one number of several runs.

An operand is a `Vector`, or a Python number that is known beforehand. The operations follow
Python's rules, except that whole numbers have 64 bits and that a division by zero raises nothing.
"""

import math
import struct
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from experiment_io.errors import ScaraControlError

BOOL, INT, FLOAT = KINDS = ("i1", "i64", "double")

_INSTRUCTIONS = {"+": "add", "-": "sub", "*": "mul", "&": "and", "|": "or", "^": "xor"}
_SHIFTS = {"<<": "shl", ">>": "ashr"}
_COMPARISONS = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
_CASTS = {(BOOL, INT): "zext", (BOOL, FLOAT): "uitofp", (INT, FLOAT): "sitofp"}


class NotCompilableError(ScaraControlError):
    """The function uses Python that has no translation into vector instructions."""

    exit_status = 2
    place = ""

    def __str__(self) -> str:
        return f"{self.place or 'the loop'} cannot be compiled: {self.args[0]}"


@dataclass(frozen=True)
class Vector:
    """A width of 1 is a number that all runs share, and that is computed once for them all."""

    kind: str
    name: str
    width: int

    @property
    def type(self) -> str:
        return self.kind if self.width == 1 else f"<{self.width} x {self.kind}>"

    def __str__(self) -> str:
        return f"{self.type} {self.name}"


def kind_of(*values: Any) -> str:
    """Return the narrowest kind that holds all of these."""
    kinds = []
    for value in values:
        if not isinstance(value, Vector | int | float):
            raise NotCompilableError(f"{value!r:.60} is not a number")
        plain = BOOL if isinstance(value, bool) else INT if isinstance(value, int) else FLOAT
        kinds.append(value.kind if isinstance(value, Vector) else plain)
    return max(kinds, key=KINDS.index)


def width_of(*values: Any) -> int:
    return max(value.width if isinstance(value, Vector) else 1 for value in values)


class VectorCode:
    """The text of one function, as it grows."""

    def __init__(self, width: int, only_ways: Collection[Hashable] | None = None) -> None:
        """The code gives up at any way that is not among ``only_ways``. Without, it lists them."""
        self.only_ways, self.ways = only_ways, dict[Hashable, int]()
        self.width = width
        self.lines: list[str] = []
        self.declarations: set[str] = set()
        self.block = "entry"
        # The instructions whose results can be used again here.
        self.known: dict[str, str] = {}

    def emit(self, instruction: str, reusable: bool = True) -> str:
        if not reusable or instruction not in self.known:
            self.known[instruction] = f"%v{len(self.lines)}"
            self.lines.append(f"{self.known[instruction]} = {instruction}")
        return self.known[instruction]

    def start_block(self, name: str) -> None:
        self.block = name
        self.lines.append(f"{name}:")

    def branch_if_any(self, mask: Vector, then: str, otherwise: str, rare: bool = False) -> None:
        test = self.any(mask)
        weights = ', !prof !{!"branch_weights", i32 1, i32 1000}' if rare else ""
        self.lines.append(f"br {test}, label %{then}, label %{otherwise}{weights}")

    def record_way(self, way: Hashable, mask: Vector) -> None:
        """Have the code note in ``%ways`` whether any run takes this way."""
        index = self.ways.setdefault(way, len(self.ways))
        place = self.emit(f"getelementptr i8, i8* %ways, i64 {index}")
        earlier = self.emit(f"load i8, i8* {place}", reusable=False)
        flag = self.emit(f"select {self.any(mask)}, i8 1, i8 {earlier}")
        self.lines.append(f"store i8 {flag}, i8* {place}")

    def give_up_if_any(self, mask: Vector) -> None:
        label = f"go_on{len(self.lines)}"
        self.branch_if_any(mask, "give_up", label, rare=True)
        self.start_block(label)

    def cast(self, value: Any, kind: str, width: int = 1) -> Vector:
        """Return ``value`` with a kind that holds its own, and with at least this width."""
        if KINDS.index(kind_of(value)) > KINDS.index(kind):
            raise NotCompilableError(f"a variable of {kind} is given a {kind_of(value)} in a loop")
        if not isinstance(value, Vector):
            text = f"0x{struct.pack('>d', value).hex()}" if kind == FLOAT else str(int(value))
            copies = f"<{', '.join([f'{kind} {text}'] * width)}>"
            return Vector(kind, text if width == 1 else copies, width)
        cast = value if value.kind == kind else self.convert(_CASTS[value.kind, kind], value, kind)
        if cast.width >= width:
            return cast
        blank = Vector(kind, "undef", width)
        first = f"{blank.type} {self.emit(f'insertelement {blank}, {cast}, i32 0')}"
        spread = f"shufflevector {first}, {blank}, <{width} x i32> zeroinitializer"
        return Vector(kind, self.emit(spread), width)

    def any(self, mask: Vector) -> Vector:
        if mask.width == 1:
            return mask
        bits = self.emit(f"bitcast {mask} to i{mask.width}")
        return Vector(BOOL, self.emit(f"icmp ne i{mask.width} {bits}, 0"), 1)

    def truth(self, value: Any) -> Vector | bool:
        if not isinstance(value, Vector):
            return bool(value)
        return value if value.kind == BOOL else self.compare("!=", value, 0)

    def negation(self, value: Any) -> Vector | bool:
        return (
            self.arithmetic("^", self.truth(value), True)
            if isinstance(value, Vector)
            else not value
        )

    def select(self, mask: Vector, a: Any, b: Any) -> Vector:
        kind, width = kind_of(a, b), width_of(mask, a, b)
        choices = f"{self.cast(a, kind, width)}, {self.cast(b, kind, width)}"
        return Vector(kind, self.emit(f"select {mask}, {choices}"), width)

    def compare(self, operator: str, a: Any, b: Any) -> Vector:
        kind = kind_of(a, b, 0)
        if kind == FLOAT:
            test = {"==": "fcmp oeq", "!=": "fcmp une"}.get(operator)
            test = test or f"fcmp o{_COMPARISONS[operator]}"
        else:
            test = {"==": "icmp eq", "!=": "icmp ne"}.get(operator)
            test = test or f"icmp s{_COMPARISONS[operator]}"
        return Vector(BOOL, self._binary(test, a, b, kind).name, width_of(a, b))

    def arithmetic(self, operator: str, a: Any, b: Any) -> Vector:
        kind = kind_of(a, b) if operator in "&|^" else kind_of(a, b, 0)
        if operator == "/":
            return self._binary("fdiv", a, b, FLOAT)
        if operator == "**":
            return self._power(a, b)
        if operator in ("//", "%"):
            quotient = self._floor_division(a, b)
            product = self.arithmetic("*", quotient, b)
            return quotient if operator == "//" else self.arithmetic("-", a, product)
        if kind == FLOAT and operator in "+-*":
            # Fused multiply-adds change the last bit at most. Nothing is reordered.
            return self._binary(f"f{_INSTRUCTIONS[operator]} contract", a, b, kind)
        if kind == FLOAT:
            raise NotCompilableError(f"'{operator}' needs whole numbers")
        if operator in _SHIFTS:
            return self._binary(_SHIFTS[operator], a, self.arithmetic("&", b, 63), kind)
        return self._binary(_INSTRUCTIONS[operator], a, b, kind)

    def to_int(self, value: Vector) -> Vector:
        if value.kind != FLOAT:
            return self.cast(value, INT)
        # A run that does not take this branch may hold any number, also one that does not fit.
        return Vector(INT, self.emit(f"freeze {self.convert('fptosi', value, INT)}"), value.width)

    def convert(self, instruction: str, value: Vector, kind: str) -> Vector:
        target = Vector(kind, "", value.width).type
        return Vector(kind, self.emit(f"{instruction} {value} to {target}"), value.width)

    def intrinsic(self, name: str, *values: Any) -> Vector:
        width = width_of(*values)
        arguments = [self.cast(value, FLOAT, width) for value in values]
        head = f"{arguments[0].type} @llvm.{name}.{f'v{width}' if width > 1 else ''}f64"
        self.declarations.add(f"declare {head}({', '.join(x.type for x in arguments)})")
        return Vector(FLOAT, self.emit(f"call {head}({', '.join(map(str, arguments))})"), width)

    def library_call(self, name: str, *values: Any) -> Vector:
        """Call a function of the C library for each run."""
        self.declarations.add(f"declare double @{name}({', '.join([FLOAT] * len(values))})")
        columns = [self.elements(self.cast(value, FLOAT, width_of(*values))) for value in values]
        rows = (", ".join(map(str, row)) for row in zip(*columns, strict=True))
        return self.gathered([self._number(f"call double @{name}({row})") for row in rows])

    def load(self, addresses: Vector, offset: int) -> Vector:
        pointers = self._pointers(addresses, offset)
        return self.gathered([self._number(f"load double, double* {p}", False) for p in pointers])

    def store(self, addresses: Vector, offset: int, value: Any) -> None:
        numbers = self.elements(self.cast(value, FLOAT, addresses.width))
        pairs = zip(numbers, self._pointers(addresses, offset), strict=True)
        self.lines += [f"store {number}, double* {pointer}" for number, pointer in pairs]

    def elements(self, vector: Vector) -> list[Vector]:
        if vector.width == 1:
            return [vector]
        names = (self.emit(f"extractelement {vector}, i32 {i}") for i in range(vector.width))
        return [Vector(vector.kind, name, 1) for name in names]

    def gathered(self, elements: Sequence[Any]) -> Vector:
        """Return the vector of these single floats."""
        if len(elements) == 1:
            return self.cast(elements[0], FLOAT)
        vector = Vector(FLOAT, "undef", len(elements))
        for index, element in enumerate(elements):
            inserted = f"insertelement {vector}, {self.cast(element, FLOAT)}, i32 {index}"
            vector = Vector(FLOAT, self.emit(inserted), vector.width)
        return vector

    def _number(self, instruction: str, reusable: bool = True) -> Vector:
        return Vector(FLOAT, self.emit(instruction, reusable), 1)

    def _power(self, base: Any, exponent: Any) -> Vector:
        if type(exponent) is int and 2 <= exponent <= 4:
            lower = base if exponent == 2 else self._power(base, exponent - 1)
            return self.arithmetic("*", lower, base)
        if base == math.e:
            return self.library_call("exp", exponent)
        return self.library_call("pow", base, exponent)

    def _floor_division(self, a: Any, b: Any) -> Vector:
        if kind_of(a, b) == FLOAT:
            return self.intrinsic("floor", self.arithmetic("/", a, b))
        divisor = self.select(self.compare("==", b, 0), 1, b)
        quotient = self._binary("sdiv", a, divisor, INT)
        is_inexact = self.compare("!=", self.arithmetic("*", quotient, divisor), a)
        is_negative = self.compare("<", self.arithmetic("^", a, divisor), 0)
        return self.arithmetic("-", quotient, self.arithmetic("&", is_inexact, is_negative))

    def _binary(self, instruction: str, a: Any, b: Any, kind: str) -> Vector:
        width = width_of(a, b)
        operands = f"{self.cast(a, kind, width)}, {self.cast(b, kind, width).name}"
        return Vector(kind, self.emit(f"{instruction} {operands}"), width)

    def _pointers(self, addresses: Vector, offset: int) -> list[str]:
        rows = [self.emit(f"inttoptr {address} to double*") for address in self.elements(addresses)]
        return [self.emit(f"getelementptr double, double* {row}, i64 {offset}") for row in rows]
