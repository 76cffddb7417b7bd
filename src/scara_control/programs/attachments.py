"""The files that a program names: its cell, its point files and its toolpaths.

A program is sent to the planner as text, and the planner may be on another machine. So a file's
name can be replaced by ``{file: NAME, text: CONTENTS}``.
"""

import json
from collections.abc import Callable
from pathlib import Path

from experiment_io.errors import InputError
from experiment_io.text import read_text, user_path
from experiment_io.yaml_document import Entry


def _beside(name: str, folder: Path) -> Path:
    return folder / user_path(name)


class Attachments:
    def __init__(self) -> None:
        # The contents and the path of each file, by where its name starts and ends in the program.
        self._files: dict[tuple[int, int, int], tuple[str, str]] = {}

    def read(self, entry: Entry, find: Callable[[str, Path], Path] = _beside) -> tuple[str, str]:
        """Return the text of the file that ``entry`` names, and the name to cite in errors."""
        if entry.is_mapping:
            fields = entry.mapping(("file", "text"), ("file", "text"))
            return fields["text"].text(), fields["file"].text()
        start, end = entry.node.start_mark, entry.node.end_mark
        if start.line != end.line:
            raise entry.error(f"{entry.name} must be a file's name, on one line")
        key = (start.line, start.column, end.column)
        if key not in self._files:
            path = find(entry.text().replace("\\", "/"), Path(entry.source).parent)
            try:
                self._files[key] = read_text(path), str(path.absolute())
            except InputError as error:
                raise entry.error(str(error)) from None
        return self._files[key]

    def embedded_in(self, program: str) -> str:
        """Return the program's text with each file inside it. Its lines keep their numbers."""
        lines = program.split("\n")
        for (line, start, end), (text, source) in sorted(self._files.items(), reverse=True):
            lines[line] = lines[line][:start] + embedded(text, source) + lines[line][end:]
        return "\n".join(lines)


def embedded(text: str, source: str) -> str:
    return flow({"file": source, "text": text})


def flow(value: object) -> str:
    """Return ``value`` as one line of YAML. JSON is YAML too, and keeps any name intact."""
    text = json.dumps(value, ensure_ascii=False, default=_plain)
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else f"\\U{ord(letter):08x}" for letter in text)


def _plain(value: object) -> object:
    """Take NumPy's numbers and arrays, and paths."""
    return value.tolist() if hasattr(value, "tolist") else str(value)
