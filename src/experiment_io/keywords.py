"""Keywords that are declared once, as a TypedDict, and shared by several functions."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast

from experiment_io.errors import suggest

Function = TypeVar("Function", bound=Callable[..., Any])


def takes_keywords(declared: type) -> Callable[[Function], Function]:
    """Show a function's ``**options`` as the ``declared`` keywords, and refuse any others."""

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        *own, _ = signature.parameters.values()
        shared = [
            inspect.Parameter(
                name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=hint.__forward_arg__
            )
            for name, hint in declared.__annotations__.items()
        ]
        signature = signature.replace(parameters=[*own, *shared])

        @functools.wraps(function)
        def checked(*arguments: object, **keywords: object) -> object:
            for name in keywords.keys() - signature.parameters.keys():
                hint = suggest(name, signature.parameters)
                raise TypeError(f"{function.__name__}() has no keyword '{name}'; {hint}")
            return function(*arguments, **keywords)

        checked.__signature__ = signature  # type: ignore[attr-defined]
        return cast(Function, checked)

    return decorate
