"""Read a user's control law from a Python file, and its gains from text."""

import sys
import traceback
import zlib
from collections.abc import Iterable
from pathlib import Path
from types import FunctionType, ModuleType

from experiment_io.errors import InputError
from experiment_io.text import parse_number, user_path
from scara_control.model.kinematics import Vector

Gain = float | Vector


def names_a_file(law: str) -> bool:
    return _split(law)[0].suffix == ".py"


def with_absolute_path(law: str) -> str:
    """Return a name under which a node finds the same law, whatever its working folder."""
    path, member = _split(law)
    return f"{path.absolute()}{':' * bool(member)}{member}" if names_a_file(law) else law


def load_law_file(law: str) -> tuple[str, object]:
    """Run ``FILE.py`` or ``FILE.py:NAME``, and return a short name and the law that it defines.

    Without a NAME that is ``LAW``, or else the one class or function that can be a law.
    """
    path, member = _split(law)
    module = _run_file(path)
    found = [name for name in ([member] if member else ["LAW"]) if hasattr(module, name)]
    if not found and not member:
        found = _candidates(module)
    if len(found) != 1:
        cause = f"has no '{member}'" if member else "needs a class with an effort method, or a LAW"
        if found:
            cause = f"has several laws ({', '.join(found)}); choose one as {path.name}:{found[0]}"
        raise InputError(str(path), cause)
    return path.name + f":{member}" * bool(member), getattr(module, found[0])


def parse_gains(texts: Iterable[str]) -> dict[str, Gain]:
    """Read ``NAME=NUMBER`` or ``NAME=NUMBER,NUMBER,...`` from each text."""
    gains: dict[str, Gain] = {}
    for text in texts:
        name, equals, value = (part.strip() for part in text.partition("="))
        if not (equals and name.isidentifier()):
            raise InputError("gains", f"'{text}' is not of the form NAME=VALUE")
        words = value.strip("[]()").removesuffix(",").split(",")
        numbers = tuple(parse_number(word, "gains", name) for word in words)
        gains[name] = numbers if "," in value else numbers[0]
    return gains


def describe_exception(error: BaseException) -> str:
    """Return an exception of the user's code in one line, with the last line of theirs that ran."""
    ours = str(Path(__file__).parents[1])
    frames = [f for f in traceback.extract_tb(error.__traceback__) if ours not in f.filename]
    theirs = [frame for frame in frames if frame.filename == frames[0].filename]
    place = f" at line {theirs[-1].lineno} of {Path(theirs[-1].filename).name}" if theirs else ""
    return f"{type(error).__name__}{place}: {error}"


def _split(law: str) -> tuple[Path, str]:
    file, _, member = law.rpartition(":")
    if file.endswith(".py") and member.isidentifier():
        return user_path(file), member
    return user_path(law), ""


def _run_file(path: Path) -> ModuleType:
    """The file is read anew each time, so that a notebook sees an edit."""
    try:
        source = path.read_bytes()
    except OSError as error:
        raise InputError(str(path), f"cannot be read: {error.strerror}") from None
    path = path.absolute()
    module = ModuleType(f"scara_law_{zlib.crc32(bytes(path)):08x}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    if str(path.parent) not in sys.path:
        # So that it can import the files beside it. They come last, and hide no library.
        sys.path.append(str(path.parent))
    try:
        exec(compile(source, str(path), "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(str(path), describe_exception(error)) from error
    return module


def _candidates(module: ModuleType) -> list[str]:
    return [
        name
        for name, value in vars(module).items()
        if getattr(value, "__module__", None) == module.__name__
        and (name == "effort" if isinstance(value, FunctionType) else _is_law_class(value))
    ]


def _is_law_class(value: object) -> bool:
    return isinstance(value, type) and hasattr(value, "effort")
