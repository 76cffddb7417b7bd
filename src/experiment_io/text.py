"""Text and numbers as editors and spreadsheets save them."""

import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from bs4 import UnicodeDammit

from experiment_io.errors import InputError

MAX_FILE_BYTES = 20_000_000

_FOLDERS: ContextVar[tuple[Path, ...]] = ContextVar("folders", default=())
_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_MINUS_SIGNS = str.maketrans(dict.fromkeys("\N{MINUS SIGN}\N{EN DASH}\N{EM DASH}\N{HYPHEN}", "-"))


def user_path(name: str | Path) -> Path:
    """Expand a leading ``~``. Unlike Path.expanduser, this leaves an unknown user's as it is."""
    return Path(os.path.expanduser(name))  # noqa: PTH111


@contextmanager
def confined_to(*folders: Path) -> Iterator[None]:
    """In this context and thread, refuse the files that are in none of ``folders``."""
    token = _FOLDERS.set(tuple(folder.resolve() for folder in folders))
    try:
        yield
    finally:
        _FOLDERS.reset(token)


def require_allowed(path: Path) -> None:
    """Refuse a file that is outside `confined_to`, or a link that leads there."""
    folders = _FOLDERS.get()
    if folders and not any(map(Path(os.path.realpath(path)).is_relative_to, folders)):
        raise InputError(str(path), f"is outside the project folder {folders[0]}")


def read_text(path: Path) -> str:
    """Read UTF-8, UTF-16 with a byte order mark, or Windows-1252, with any line ends."""
    require_allowed(path)
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(str(path), f"cannot be read: {error.strerror}") from None
    if len(data) > MAX_FILE_BYTES:
        raise InputError(str(path), f"is larger than the limit of {MAX_FILE_BYTES:,} bytes")
    if not data:
        return ""
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise InputError(str(path), "is not a text file; save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def printable(name: str) -> str:
    """Return a name from a user's file without line breaks or control characters."""
    return "".join(letter if letter.isprintable() else " " for letter in name[:200]).strip()


def parse_number(text: str, place: str, name: str) -> float:
    """Return the finite number that ``text`` spells, or blame ``name`` at ``place``."""
    plain = text.strip().translate(_MINUS_SIGNS)
    if not _NUMBER.fullmatch(plain) or not math.isfinite(float(plain)):
        found = f"'{printable(text[:40])}'" if plain else "empty"
        raise InputError(place, f"{name} must be a finite number such as 0.25, but is {found}")
    return float(plain)
