"""YAML in which every value knows its line, so that errors can point at it.

Values are converted by what the reader expects, not by YAML's guess: ``1e-3`` and ``5`` are both
numbers, and a name such as ``no`` stays text. Aliases are followed but never expanded.
"""

from __future__ import annotations

import dataclasses
import itertools
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import yaml

from experiment_io.errors import InputError, suggest
from experiment_io.text import parse_number, printable, read_text

MAX_DEPTH, MAX_VALUES = 32, 2_000_000

# Values are typed by the key that they stand under, so the loader need not guess their tags.
_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)

Choice = TypeVar("Choice")


@dataclass(frozen=True)
class Entry:
    """One value of a document, with the key that it stands under."""

    source: str
    name: str
    node: yaml.Node
    # What errors name in place of the line, where the text was generated. See `citing_source`.
    citation: str = ""

    @property
    def place(self) -> str:
        return self.citation or f"{self.source}, line {self.node.start_mark.line + 1}"

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.node, yaml.MappingNode)

    @property
    def is_list(self) -> bool:
        return isinstance(self.node, yaml.SequenceNode)

    def citing_source(self) -> Entry:
        """Return this so that errors inside it name its key ``source``, if it has one.

        Generated text has lines that nobody wrote, so it says what it was generated from.
        """
        for key, value in self.node.value if self.is_mapping else ():
            if key.value == "source":
                citation = printable(self._child("source", value).text())
                return dataclasses.replace(self, citation=citation)
        return self

    def error(self, cause: str) -> InputError:
        return InputError(self.place, cause)

    def mapping(
        self, allowed: Collection[str] | None, required: Collection[str] = ()
    ) -> dict[str, Entry]:
        """Return the entries by key; unknown, repeated and missing keys are errors.

        A key may differ from an ``allowed`` one in letter case, and have spaces for underscores.
        """
        is_blank = isinstance(self.node, yaml.ScalarNode) and not self.node.value
        if not (is_blank or self.is_mapping):
            keys = f" with keys from: {', '.join(allowed)}" if allowed else ""
            raise self.error(f"{self.name} must be a mapping{keys}")
        entries: dict[str, Entry] = {}
        for key_node, value_node in self.node.value:
            key_entry = self._child("a key", key_node)
            key = key_entry.text()
            if allowed is not None and key not in allowed:
                key = next((name for name in allowed if _plain(name) == _plain(key)), key)
                if key not in allowed:
                    comma = "write decimals with a point, not a comma"
                    hint = comma if key.isdigit() else suggest(key, allowed)
                    raise key_entry.error(f"unknown key '{printable(key)}' in {self.name}; {hint}")
            if key in entries:
                raise key_entry.error(f"'{key}' is given twice in {self.name}")
            entries[key] = self._child(key, value_node)
        for key in required:
            if key not in entries:
                raise self.error(f"{self.name} needs '{key}'")
        return entries

    def items(self) -> list[Entry]:
        if not self.is_list:
            raise self.error(f"{self.name} must be a list")
        return [
            self._child(f"item {index} of {self.name}", node)
            for index, node in enumerate(self.node.value, start=1)
        ]

    def refuse_decimal_commas(self) -> None:
        """For a list whose length may vary: ``[393,5, 164, 143]`` may be three numbers or four."""
        nodes = [item.node for item in self.items()]
        pairs = list(itertools.pairwise(nodes))
        tight = [(a, b) for a, b in pairs if b.start_mark.index == a.end_mark.index + 1]
        if len(tight) == len(pairs) or any("." in node.value for node in nodes):
            return
        for whole, fraction in ((a.value, b.value) for a, b in tight):
            if re.fullmatch(r"[-+]?\d+,\d+", f"{whole},{fraction}"):
                remedy = f"write {whole}.{fraction}, or put a space after the comma"
                raise self.error(f"'{whole},{fraction}' may be one number or two; {remedy}")

    def one_or_more(self) -> list[Entry]:
        return self.items() if self.is_list else [self]

    def choice(self, choices: Mapping[str, Choice], what: str = "") -> Choice:
        """Return the choice that this names, in any letter case."""
        word = self.text()
        for name in (word, *(name for name in choices if name.lower() == word.lower())):
            if name in choices:
                return choices[name]
        hint = suggest(word, choices) if choices else "none is defined"
        raise self.error(f"unknown {what or self.name} '{printable(word)}'; {hint}")

    def text(self) -> str:
        if not isinstance(self.node, yaml.ScalarNode):
            raise self.error(f"{self.name} must be a single value, not a list or a mapping")
        return str(self.node.value)

    def number(self) -> float:
        return parse_number(self.text(), self.place, self.name)

    def numbers(self, count: int) -> list[float]:
        if len(self.items()) != count:
            raise self.error(f"{self.name} must be a list of {count} numbers")
        return [item.number() for item in self.items()]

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
        for key, value in self.node.value if self.is_mapping else ():
            entry = self._child("format", value)
            if key.value in ("format", "Format", "FORMAT") and entry.number() not in range(
                1, version + 1
            ):
                raise entry.error(f"format {entry.text()} is unknown; the newest is {version}")
        return self.mapping(("format", *allowed), required)

    def _child(self, name: str, node: yaml.Node) -> Entry:
        return Entry(self.source, name, node, self.citation)


def parse_yaml(text: str, source: str) -> Entry:
    """Parse one document. ``source`` names it in errors."""
    # Text that was pasted from a web page has spaces that YAML does not take for spaces.
    text = text.replace("\N{NO-BREAK SPACE}", " ")
    try:
        _check_size(text, source)
        node = yaml.compose(text, Loader=_Loader)
    except yaml.MarkedYAMLError as error:
        line = min(error.problem_mark.line + 1 if error.problem_mark else 1, text.count("\n") + 1)
        cause = ", ".join(part for part in (error.context, error.problem) if part)
        if "\t" in text.split("\n")[line - 1]:
            cause += "; indent with spaces, not tabs"
        raise InputError(f"{source}, line {line}", f"not valid YAML: {cause}") from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise InputError(f"{source}, line {line}", f"not valid YAML: {error.reason}") from None
    if node is None:
        raise InputError(source, "is empty")
    return Entry(source, "the document", node)


def read_yaml(path: Path) -> Entry:
    return parse_yaml(read_text(path), str(path))


def _check_size(text: str, source: str) -> None:
    """Look before building the tree, since deep nesting overflows the C loader's stack."""
    depth = 0
    for count, event in enumerate(yaml.parse(text, Loader=_Loader)):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise InputError(source, f"is nested too deeply; the limit is {MAX_DEPTH} levels")
        if count > MAX_VALUES:
            raise InputError(source, f"has more than the limit of {MAX_VALUES:,} values")


def _plain(key: str) -> str:
    return "_".join(key.lower().replace("-", " ").split())
