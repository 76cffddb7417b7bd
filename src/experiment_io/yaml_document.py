"""YAML in which every value knows its line, so that errors can point at it.

Values are converted by what the reader expects, not by YAML's guess: ``1e-3`` and ``5`` are both
numbers, and a name such as ``no`` stays text. Aliases are followed but never expanded.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import yaml

from experiment_io.errors import InputError, suggest
from experiment_io.text import parse_number, read_text


@dataclass(frozen=True)
class Entry:
    """One value of a document, with the key that it stands under."""

    source: str
    name: str
    node: yaml.Node

    @property
    def place(self) -> str:
        return f"{self.source}, line {self.node.start_mark.line + 1}"

    def error(self, cause: str) -> InputError:
        return InputError(self.place, cause)

    def mapping(self, allowed: Collection[str], required: Collection[str] = ()) -> dict[str, Entry]:
        """Return the entries by key; unknown, repeated and missing keys are errors."""
        if not isinstance(self.node, yaml.MappingNode):
            raise self.error(f"{self.name} must be a mapping with keys from: {', '.join(allowed)}")
        entries: dict[str, Entry] = {}
        for key_node, value_node in self.node.value:
            key_entry = Entry(self.source, "a key", key_node)
            key = key_entry.text()
            if key not in allowed:
                comma = "write decimals with a point, not a comma"
                hint = comma if key.isdigit() else suggest(key, allowed)
                raise key_entry.error(f"unknown key '{key}' in {self.name}; {hint}")
            if key in entries:
                raise key_entry.error(f"'{key}' is given twice in {self.name}")
            entries[key] = Entry(self.source, key, value_node)
        for key in required:
            if key not in entries:
                raise self.error(f"{self.name} needs '{key}'")
        return entries

    def items(self) -> list[Entry]:
        if not isinstance(self.node, yaml.SequenceNode):
            raise self.error(f"{self.name} must be a list")
        return [
            Entry(self.source, f"item {index} of {self.name}", node)
            for index, node in enumerate(self.node.value, start=1)
        ]

    def text(self) -> str:
        if not isinstance(self.node, yaml.ScalarNode):
            raise self.error(f"{self.name} must be a single value, not a list or a mapping")
        return str(self.node.value)

    def number(self) -> float:
        return parse_number(self.text(), self.place, self.name)

    def non_negative(self) -> float:
        value = self.number()
        if value < 0:
            raise self.error(f"{self.name} must not be negative, but is {value:g}")
        return value

    def positive(self) -> float:
        value = self.number()
        if value <= 0:
            raise self.error(f"{self.name} must be greater than 0, but is {value:g}")
        return value

    def versioned(
        self, version: int, allowed: Collection[str], required: Collection[str]
    ) -> dict[str, Entry]:
        """Like `mapping`, for a document with an optional ``format`` of at most ``version``."""
        # The version comes first: a newer format's keys would be reported as misspelt.
        pairs = self.node.value if isinstance(self.node, yaml.MappingNode) else []
        for key, value in pairs:
            entry = Entry(self.source, "format", value)
            if key.value == "format" and entry.number() not in range(1, version + 1):
                raise entry.error(f"format {entry.text()} is unknown; the newest is {version}")
        return self.mapping(("format", *allowed), required)


def parse_yaml(text: str, source: str) -> Entry:
    """Parse one document. ``source`` names it in errors."""
    try:
        # The pure Python loader fails cleanly on deep nesting, where the C one overflows its stack.
        node = yaml.compose(text, Loader=yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        cause = ", ".join(part for part in (error.context, error.problem) if part)
        raise InputError(f"{source}, line {line}", f"not valid YAML: {cause}") from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise InputError(f"{source}, line {line}", f"not valid YAML: {error.reason}") from None
    except RecursionError:
        raise InputError(source, "is nested too deeply") from None
    if node is None:
        raise InputError(source, "is empty")
    return Entry(source, "the document", node)


def read_yaml(path: Path) -> Entry:
    return parse_yaml(read_text(path), str(path))
