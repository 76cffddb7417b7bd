"""The manual's reference, generated from the code: the API, the options and the parameters."""

import dataclasses
import functools
import html
import importlib.util
import inspect
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import click

from experiment_io.settings import declarations

SOURCE = Path(__file__).resolve().parents[1] / "src"
PACKAGES = ("scara_control", "lagrange_dynamics", "cart_pendulum_sim", "horseshoe_sim")
COMMANDS = {
    "scara": "scara_control",
    "cart-pendulum": "cart_pendulum_sim",
    "horseshoe": "horseshoe_sim",
}
# What the commands and the applications use of a result, and a user does not.
_INTERNAL = {"of", "contents", "save_data", "save_report", "saved_names"}


def pages() -> dict[str, str]:
    parts = {"python": _python(), "commands": _commands(), "parameters": _parameters()}
    return {name: "\n\n".join(paragraphs) + "\n" for name, paragraphs in parts.items()}


def _python() -> Iterator[str]:
    yield "# Python API"
    for name in PACKAGES:
        package = importlib.import_module(name)
        yield f"## {name}"
        # The client is left out of __all__ only because it needs ROS.
        has_client = name == "scara_control" and importlib.util.find_spec("rclpy")
        names = [*package.__all__, *(("Client", "Result") if has_client else ())]
        for member in dict.fromkeys(names):
            if callable(value := getattr(package, member)):
                yield f"### {member}"
                yield from _class(value) if inspect.isclass(value) else _function(member, value)


def _function(name: str, function: Any) -> Iterator[str]:
    signature = inspect.signature(function)
    words = [str(each) for each in signature.parameters.values() if each.name != "self"]
    words = [re.sub(r"<function (\w+) .*>", r"\1", word) for word in words]
    words = [re.sub(r""": (['"])(.*?)\1( = |$)""", r": \2\3", word) for word in words]
    if keywords := [p for p in signature.parameters.values() if p.kind is p.KEYWORD_ONLY]:
        words.insert(next(i for i, w in enumerate(words) if w.startswith(keywords[0].name)), "*")
    returned = signature.return_annotation
    is_shown = isinstance(returned, str) and not inspect.isclass(function)
    inside = ", ".join(words)
    if len(inside) > 70:
        inside = "".join(f"\n    {word}," for word in words) + "\n"
    yield f"```python\n{name}({inside}){f' -> {returned}' if is_shown else ''}\n```"
    yield _prose(inspect.getdoc(function))


def _class(kind: type) -> Iterator[str]:
    is_result = hasattr(kind, "saved_names") or issubclass(kind, Exception)
    yield from [_prose(inspect.getdoc(kind))] if is_result else _function(kind.__name__, kind)
    rows = []
    for name, member in inspect.getmembers(kind):
        if name[0] == "_" or name in _INTERNAL:
            continue
        if isinstance(member, property | functools.cached_property) and member.__doc__:
            rows.append((f"`{name}`", _prose(member.__doc__)))
        elif inspect.isfunction(member) or inspect.ismethod(member):
            parameters = [word for word in inspect.signature(member).parameters if word != "self"]
            rows.append((f"`{name}({', '.join(parameters)})`", _prose(inspect.getdoc(member))))
    if rows:
        yield _table(("Member", "Meaning"), rows)


def _commands() -> Iterator[str]:
    yield "# Commands and options"
    for program, package in COMMANDS.items():
        main = importlib.import_module(f"{package}.cli").main
        yield f"## {program}"
        for name, command in main.commands.items():
            context = click.Context(command, info_name=f"{program} {name}")
            about, _, example = inspect.cleandoc(command.help).partition("\b")
            yield f"### {program} {name}"
            yield f"`{command.get_usage(context).removeprefix('Usage: ')}`"
            yield _prose(f"{about}\n\n{command.epilog or ''}")
            yield "```sh\n{}\n```".format(inspect.cleandoc(example.partition(":")[2]))
            records = filter(None, (option.get_help_record(context) for option in command.params))
            yield _table(("Option", "Meaning"), ((f"`{a}`", _prose(b)) for a, b in records))


def _parameters() -> Iterator[str]:
    yield "# Parameters"
    yield (
        "Each is a node's parameter, and a key of a `--settings` file. The defaults are those in "
        "the code; the files in `config/` go over them."
    )
    files = [*SOURCE.glob("*/settings/[a-z]*.py"), *SOURCE.glob("[!e]*/settings.py")]
    for file in sorted(files, key=lambda path: ("scara_control/settings" not in str(path), path)):
        module = importlib.import_module(".".join(file.relative_to(SOURCE).with_suffix("").parts))
        for name, kind in vars(module).items():
            is_own = dataclasses.is_dataclass(kind) and kind.__module__ == module.__name__
            if is_own and (declared := declarations(kind)):
                topic = re.sub(r"(?<!^)(?=[A-Z])", " ", name.removesuffix("Settings")).lower()
                yield f"## {module.__name__.partition('.')[0]}: {topic}"
                rows = (
                    (f"`{d.name}`", _default(d.default), d.constraint, _prose(d.description))
                    for d in declared
                )
                yield _table(("Parameter", "Default", "Takes", "Meaning"), rows)


def _default(value: object) -> str:
    return "unset" if value is None else f"`{list(value) if isinstance(value, tuple) else value}`"


def _prose(docstring: str | None) -> str:
    """Return a docstring as Markdown. Outside code, its brackets and signs are plain text."""
    text = re.sub(r"(?m)^(Attributes|Args):$", "", (docstring or "").replace("``", "`"))
    text = re.sub(r"(?m)^    (\w+): ", r"- `\1`: ", text)
    text = re.sub(r"(?m)^>>> ", "    ", text)
    pieces = re.split(r"(`[^`]*`|(?m:^    .*$))", text)
    pieces[::2] = (html.escape(piece, False).replace("[", r"\[") for piece in pieces[::2])
    return "".join(pieces)


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(' '.join(c.split()) for c in cells)} |" for cells in lines)
