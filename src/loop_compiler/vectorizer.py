"""Translate a plain Python function, and all that it calls, into vector instructions.

It walks the source as an interpreter would. Tuples, calls and all that is constant are dealt with
on the way, so only arithmetic on numbers that differ between runs is left as code.
"""

import ast
import builtins
import functools
import inspect
import math
import operator
import textwrap
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any

from loop_compiler.control_flow import LEFT, Body, Table, Variables, branch, loop, map_numbers
from loop_compiler.sincos import fast_sincos
from loop_compiler.vector_code import (
    BOOL,
    FLOAT,
    NotCompilableError,
    Vector,
    VectorCode,
    kind_of,
    width_of,
)

_RESULT, _COUNTER = "<result>", "<counter>"
_LONGEST_UNROLLED = 16
_OPERATORS: dict[type, tuple[str, Callable[[Any, Any], Any]]] = {
    ast.Add: ("+", operator.add),
    ast.Sub: ("-", operator.sub),
    ast.Mult: ("*", operator.mul),
    ast.Div: ("/", operator.truediv),
    ast.FloorDiv: ("//", operator.floordiv),
    ast.Mod: ("%", operator.mod),
    ast.Pow: ("**", operator.pow),
    ast.BitAnd: ("&", operator.and_),
    ast.BitOr: ("|", operator.or_),
    ast.BitXor: ("^", operator.xor),
    ast.LShift: ("<<", operator.lshift),
    ast.RShift: (">>", operator.rshift),
    ast.Lt: ("<", operator.lt),
    ast.LtE: ("<=", operator.le),
    ast.Gt: (">", operator.gt),
    ast.GtE: (">=", operator.ge),
    ast.Eq: ("==", operator.eq),
    ast.NotEq: ("!=", operator.ne),
}
_C_LIBRARY = "exp expm1 log log1p tan tanh sinh cosh asin acos atan atan2 hypot erf"


def vectorize(code: VectorCode, function: Any, arguments: Sequence[Any], spare: Vector) -> Any:
    """Add a call to ``code``, and return its result. ``spare`` is the address of an unused row."""
    return _Translator(code, spare).call(function, arguments, {}, code.cast(True, BOOL))


class _Translator:
    """Each method takes the variables, and the mask of the runs that have come this way."""

    def __init__(self, code: VectorCode, spare: Vector, function: Any = None) -> None:
        self._code, self._spare, self._function = code, spare, function
        self._outer: Variables = {}
        if function:
            cells = (cell.cell_contents for cell in function.__closure__ or ())
            enclosed = dict(zip(function.__code__.co_freevars, cells, strict=True))
            self._outer = vars(builtins) | function.__globals__ | enclosed

    def call(
        self, function: Any, arguments: Sequence[Any], keywords: Variables, mask: Vector
    ) -> Any:
        if isinstance(function, FunctionType):
            bound = inspect.signature(function).bind(*arguments, **keywords)
            bound.apply_defaults()
            inner = _Translator(self._code, self._spare, function)
            variables = {**bound.arguments, LEFT: False}
            return inner._block(_source(function).body, variables, mask).get(_RESULT)
        if function is len and isinstance(arguments[0], Table):
            return arguments[0].rows
        if function in (min, max):
            return functools.reduce(
                lambda a, b: self._choose(
                    self._apply(ast.Lt if function is min else ast.Gt, b, a), b, a
                ),
                arguments if len(arguments) > 1 else arguments[0],
            )
        makes_tuple = isinstance(function, type) and issubclass(function, tuple)
        if makes_tuple or not any(isinstance(argument, Vector) for argument in arguments):
            if function in (sum, any, all, sorted, print):
                raise NotCompilableError(f"{function.__name__}() is not translated")
            return function(*arguments, **keywords)
        return self._numeric(function, *arguments)

    def _numeric(self, function: Any, x: Any, *more: Any) -> Any:
        code, name = self._code, getattr(function, "__name__", "")
        if function in (math.sin, math.cos):
            return fast_sincos(code, x)[function is math.cos]
        if function is abs and x.kind != FLOAT:
            return code.select(code.compare("<", x, 0), code.arithmetic("-", 0, x), x)
        if function in (abs, math.sqrt, math.copysign):
            return code.intrinsic("fabs" if function is abs else name, x, *more)
        if function in (math.floor, math.ceil, int):
            return code.to_int(x if function is int else code.intrinsic(name, x))
        if function in (float, bool):
            return code.cast(x, FLOAT) if function is float else code.truth(x)
        if function is math.isnan:
            return code.compare("!=", x, x)
        if function in (math.isfinite, math.isinf):
            test = "<" if function is math.isfinite else "=="
            return code.compare(test, code.intrinsic("fabs", x), math.inf)
        if name in _C_LIBRARY.split() and function is getattr(math, name):
            return code.library_call(name, x, *more)
        raise NotCompilableError(f"{name}() is not translated")

    def _block(self, statements: Sequence[Any], variables: Variables, mask: Vector) -> Variables:
        """A statement is a node, or a target and a value to assign."""
        for index, statement in enumerate(statements):
            try:
                variables = self._statement(statement, variables, mask)
            except NotCompilableError as error:
                file = self._function.__code__.co_filename
                error.place = error.place or f"{self._function.__name__} in {file}"
                raise
            if variables[LEFT] is not False:
                rest = statements[index + 1 :]
                staying = self._code.negation(variables[LEFT])
                return self._if(staying, rest, (), variables, mask)
        return variables

    def _body(self, statements: Sequence[Any]) -> Body:
        return lambda variables, mask: self._block(statements, variables | {LEFT: False}, mask)

    def _if(
        self,
        test: Any,
        then: Sequence[Any],
        other: Sequence[Any],
        variables: Variables,
        mask: Vector,
    ) -> Variables:
        code, test = self._code, self._code.truth(test)
        if not then:
            return variables
        if isinstance(test, Vector) and code.width > 1:
            first = then[0][0] if isinstance(then[0], tuple) else then[0]
            place = self._function.__module__, self._function.__qualname__, first.lineno
            for side, taken in ((True, test), (False, code.negation(test))):
                runs = code.arithmetic("&", mask, taken)
                if code.only_ways is None:
                    code.record_way((*place, side), runs)
                elif (*place, side) not in code.only_ways:
                    code.give_up_if_any(runs)
                    return self._body(other if side else then)(variables, mask)
        ways = self._body(then), self._body(other) if other else None
        return branch(code, variables, mask, test, ways, _is_costly(*then, *other))

    def _statement(self, node: Any, variables: Variables, mask: Vector) -> Variables:
        value = functools.partial(self._value, variables=variables, mask=mask)
        match node:
            case (target, assigned):
                self._assign(target, assigned, variables, mask)
            case ast.Assign():
                assigned = value(node.value)
                for target in node.targets:
                    self._assign(target, assigned, variables, mask)
            case ast.AnnAssign(value=ast.expr()):
                self._assign(node.target, value(node.value), variables, mask)
            case ast.AugAssign():
                result = self._apply(type(node.op), value(node.target), value(node.value))
                self._assign(node.target, result, variables, mask)
            case ast.Expr():
                value(node.value)
            case ast.Return():
                return variables | {_RESULT: node.value and value(node.value), LEFT: True}
            case ast.Break():
                return variables | {LEFT: True}
            case ast.If():
                return self._if(value(node.test), node.body, node.orelse, variables, mask)
            case ast.While(orelse=[]):
                test = functools.partial(self._value, node.test)
                return self._loop(node, variables, mask, test, self._body(node.body))
            case ast.For(orelse=[]):
                return self._for(node, variables, mask)
            case ast.Pass():
                pass
            case _:
                raise _not_translated(node)
        return variables

    def _for(self, node: ast.For, variables: Variables, mask: Vector) -> Variables:
        items: Any = node.iter
        if (
            isinstance(items, ast.Call)
            and ast.unparse(items.func) == "range"
            and len(items.args) < 3
        ):
            *_, start, stop = 0, *(self._value(end, variables, mask) for end in items.args)
            is_fixed = isinstance(start, int) and isinstance(stop, int)
            if _contains(node, ast.Break) or not is_fixed or stop - start > _LONGEST_UNROLLED:
                return self._count(node, start, stop, variables, mask)
        if _contains(node, ast.Break):
            raise _not_translated(node)
        items = self._value(items, variables, mask)
        unrolled = [line for item in items for line in ((node.target, item), *node.body)]
        return self._block(unrolled, variables, mask)

    def _count(
        self, node: ast.For, start: Any, stop: Any, variables: Variables, mask: Vector
    ) -> Variables:
        counter = f"{_COUNTER}{node.lineno}"

        def test(inside: Variables, _: Vector) -> Any:
            return self._apply(ast.Lt, inside[counter], stop)

        def body(inside: Variables, active: Vector) -> Variables:
            statements = [(node.target, inside[counter]), *node.body]
            inside[counter] = self._apply(ast.Add, inside[counter], 1)
            return self._block(statements, inside, active)

        return self._loop(node, variables | {counter: start}, mask, test, body)

    def _loop(
        self, node: ast.stmt, variables: Variables, mask: Vector, test: Any, body: Body
    ) -> Variables:
        if _contains(node, ast.Return):
            raise NotCompilableError(f"the loop in line {node.lineno} has a return")
        names = (name for name in ast.walk(node) if isinstance(name, ast.Name))
        assigned = {name.id for name in names if isinstance(name.ctx, ast.Store)}
        return loop(
            self._code, variables, mask, {*assigned, f"{_COUNTER}{node.lineno}"}, test, body
        )

    def _assign(self, target: ast.expr, value: Any, variables: Variables, mask: Vector) -> None:
        if isinstance(target, ast.Name):
            variables[target.id] = value
        elif isinstance(target, ast.Tuple):
            for part, item in zip(target.elts, value, strict=True):
                self._assign(part, item, variables, mask)
        elif isinstance(target, ast.Subscript):
            table, index = (self._value(x, variables, mask) for x in (target.value, target.slice))
            self._code.store(*self._address(table, index, mask, width_of(value)), value)
        else:
            raise _not_translated(target)

    def _value(self, node: Any, variables: Variables, mask: Vector) -> Any:
        value = functools.partial(self._value, variables=variables, mask=mask)
        match node:
            case ast.Constant():
                return node.value
            case ast.Name(id=name) if name in variables or name in self._outer:
                return variables[name] if name in variables else self._outer[name]
            case ast.Attribute() if not isinstance(owner := value(node.value), Vector):
                return getattr(owner, node.attr)
            case ast.Tuple() | ast.List():
                return self._items(node.elts, value)
            case ast.Slice():
                return slice(
                    *(part and value(part) for part in (node.lower, node.upper, node.step))
                )
            case ast.Subscript():
                return self._item(value(node.value), value(node.slice), mask)
            case ast.BinOp():
                return self._apply(type(node.op), value(node.left), value(node.right))
            case ast.UnaryOp(op=ast.Not()):
                return self._code.negation(value(node.operand))
            case ast.UnaryOp(op=ast.USub()):
                return self._apply(ast.Mult, -1, value(node.operand))
            case ast.Compare():
                operands = [value(operand) for operand in (node.left, *node.comparators)]
                pairs = map(self._compare, node.ops, operands, operands[1:])
                return functools.reduce(functools.partial(self._apply, ast.BitAnd), pairs)
            case ast.BoolOp(values=[first, *rest]):
                other = rest[0] if len(rest) == 1 else ast.BoolOp(node.op, rest)
                known = ast.Constant(value(first))
                if isinstance(node.op, ast.And):
                    return self._either(known.value, other, known, variables, mask)
                return self._either(known.value, known, other, variables, mask)
            case ast.IfExp():
                return self._either(value(node.test), node.body, node.orelse, variables, mask)
            case ast.ListComp(generators=[source]) if not source.ifs:
                scopes = [(dict(variables), item) for item in value(source.iter)]
                for scope, item in scopes:
                    self._assign(source.target, item, scope, mask)
                return tuple(self._value(node.elt, scope, mask) for scope, _ in scopes)
            case ast.Call():
                keywords = {str(keyword.arg): value(keyword.value) for keyword in node.keywords}
                return self.call(value(node.func), self._items(node.args, value), keywords, mask)
        raise _not_translated(node)

    def _items(self, nodes: Sequence[ast.expr], value: Callable[[Any], Any]) -> tuple[Any, ...]:
        groups = (value(x.value) if isinstance(x, ast.Starred) else (value(x),) for x in nodes)
        return tuple(item for group in groups for item in group)

    def _either(
        self, test: Any, then: ast.expr, other: ast.expr, variables: Variables, mask: Vector
    ) -> Any:
        def way(node: ast.expr) -> Body:
            return lambda _, taken: {_RESULT: self._value(node, variables, taken)}

        ways = way(then), way(other)
        return branch(self._code, {}, mask, test, ways, _is_costly(then, other))[_RESULT]

    def _choose(self, test: Any, a: Any, b: Any) -> Any:
        if not isinstance(test, Vector):
            return a if test else b
        return map_numbers(functools.partial(self._code.select, test), a, b)

    def _apply(self, kind: type, a: Any, b: Any) -> Any:
        if kind not in _OPERATORS:
            raise NotCompilableError(f"the operator {kind.__name__} is not translated")
        symbol, function = _OPERATORS[kind]
        is_comparison = issubclass(kind, ast.cmpop)
        if (
            isinstance(a, Vector)
            or isinstance(b, Vector)
            or (is_comparison and isinstance(a, tuple))
        ):
            return (self._code.compare if is_comparison else self._without_neutral)(symbol, a, b)
        return function(a, b)

    def _without_neutral(self, symbol: str, a: Any, b: Any) -> Any:
        """Many of a robot's constants are 0 or 1. Here a product with 0 is always 0."""
        kind = kind_of(a, b, 0)
        for constant, other in ((b, a), (a, b)) if symbol in ("+", "*") else ((b, a),):
            if isinstance(constant, Vector):
                continue
            if symbol == "*" and constant == 0:
                return 0.0 if kind == FLOAT else 0
            if constant == {"+": 0, "-": 0, "*": 1}.get(symbol):
                return self._code.cast(other, kind)
        return self._code.arithmetic(symbol, a, b)

    def _compare(self, comparison: ast.cmpop, a: Any, b: Any) -> Any:
        if isinstance(comparison, ast.In | ast.NotIn):
            equal = (self._apply(ast.Eq, a, item) for item in b)
            found = functools.reduce(functools.partial(self._apply, ast.BitOr), equal)
        elif isinstance(a, tuple) and isinstance(comparison, ast.Eq | ast.NotEq):
            equal = (self._compare(ast.Eq(), *pair) for pair in zip(a, b, strict=True))
            found = functools.reduce(functools.partial(self._apply, ast.BitAnd), equal)
        else:
            return self._apply(type(comparison), a, b)
        return found if isinstance(comparison, ast.In | ast.Eq) else self._code.negation(found)

    def _item(self, items: Any, index: Any, mask: Vector) -> Any:
        if isinstance(items, Table):
            return self._code.load(*self._address(items, index, mask))
        if not isinstance(index, Vector):
            return items[index]
        chosen = items[-1]
        for place, item in enumerate(items[:-1]):
            is_here = self._compare(ast.In(), index, (place, place - len(items)))
            chosen = self._choose(is_here, item, chosen)
        return chosen

    def _address(
        self, table: Table, index: Any, mask: Vector, width: int = 1
    ) -> tuple[Vector, int]:
        """Return addresses and a shared offset. Runs that are not on this way get the spare row."""
        row, column = index if isinstance(index, tuple) else (index, 0)
        is_shared = isinstance(column, int) and 0 <= column < table.columns
        shared, column = (column, 0) if is_shared else (0, column)
        if isinstance(row, int) and row < 0:
            row = self._apply(ast.Add, table.rows, row)
        offset = self._apply(ast.Add, self._apply(ast.Mult, row, table.columns), column)
        address = self._apply(ast.Add, table.address, self._apply(ast.Mult, offset, 8))
        address = self._code.cast(address, kind_of(address), width)
        wanted = self._code.any(mask) if address.width == 1 else mask
        return self._code.select(wanted, address, self._spare), shared


@functools.lru_cache(maxsize=512)
def _source(function: FunctionType) -> ast.FunctionDef:
    try:
        node = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    except (OSError, SyntaxError):
        node = None
    if not isinstance(node, ast.FunctionDef) or node.name != function.__name__:
        raise NotCompilableError(f"the source of {function.__name__} cannot be read")
    return node


def _contains(node: ast.AST, kind: Any) -> bool:
    return any(isinstance(inner, kind) for inner in ast.walk(node))


def _is_costly(*nodes: Any) -> bool:
    """Whether code is worth a jump to skip it."""
    inner = [part for node in nodes if isinstance(node, ast.AST) for part in ast.walk(node)]
    calls = {ast.unparse(part.func) for part in inner if isinstance(part, ast.Call)}
    is_slow = any(isinstance(part, ast.For | ast.While | ast.Mod | ast.Pow) for part in inner)
    return is_slow or bool(calls - {"abs", "min", "max"})


def _not_translated(node: ast.AST) -> NotCompilableError:
    return NotCompilableError(f"'{ast.unparse(node):.60}' is not translated")
