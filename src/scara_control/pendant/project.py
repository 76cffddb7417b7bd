"""The folder whose programs the pendant runs. Nothing outside it is read for a page, or written."""

import itertools
import os
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from experiment_io.errors import InputError
from experiment_io.shipped import shipped
from experiment_io.text import confined_to, read_text, require_allowed, user_path
from scara_control.pendant.points_file import PointsFile
from scara_control.programs.loading import GCODE_SUFFIXES, load_program
from scara_control.programs.program import Program

# A project may be a home folder, which must not take minutes to list.
_MOST_FILES, _MOST_PROGRAMS, _DEEPEST = 5000, 500, 3


class Project:
    def __init__(self, folder: str | Path, points: str | Path) -> None:
        self.folder = user_path(folder).resolve()
        if not self.folder.is_dir():
            raise InputError(str(folder), "is not a folder")
        self.points_path = self.folder / user_path(points)
        if self.points_path.suffix.lower() not in (".yaml", ".yml"):
            raise InputError(str(points), "a points file's name must end in .yaml")
        with confined_to(self.folder):
            require_allowed(self.points_path)
        # Whether each YAML file is a program, by its path and when it was changed.
        self._is_program: dict[tuple[Path, int], bool] = {}

    def confined(self) -> AbstractContextManager[None]:
        """A program may name a shipped cell too."""
        return confined_to(self.folder, shipped("config/cells"))

    def program_names(self) -> list[str]:
        programs = filter(self._holds_a_program, itertools.islice(self._files(), _MOST_FILES))
        found = itertools.islice(programs, _MOST_PROGRAMS)
        return [path.relative_to(self.folder).as_posix() for path in found]

    def program(self, name: str) -> tuple[Program, str]:
        """Return a listed program, and its file's text."""
        if name not in self.program_names():
            raise InputError(name, f"is not a program in {self.folder}")
        with self.confined():
            return load_program(self.folder / name), read_text(self.folder / name)

    def points(self) -> PointsFile:
        with confined_to(self.folder):
            require_allowed(self.points_path)
            return PointsFile.read(self.points_path)

    def _files(self) -> Iterator[Path]:
        for folder, folders, names in os.walk(self.folder):
            is_deepest = len(Path(folder).relative_to(self.folder).parts) >= _DEEPEST
            # What a command has written, such as a log, is no program.
            if "summary.json" in names and Path(folder) != self.folder:
                names = []
            folders[:] = sorted(name for name in folders if not is_deepest and name[0] != ".")
            yield from (Path(folder, name) for name in sorted(names) if name[0] != ".")

    def _holds_a_program(self, path: Path) -> bool:
        suffix = path.suffix.lower()
        if suffix not in (".yaml", ".yml", ".csv", ".tsv", ".pts", *GCODE_SUFFIXES):
            return False
        with suppress(InputError, OSError), confined_to(self.folder):
            require_allowed(path)
            if suffix not in (".yaml", ".yml") or not path.is_file():
                return path.is_file()
            if (key := (path, path.stat().st_mtime_ns)) not in self._is_program:
                found = re.search(r"""(?im)(^|[{,])\s*["']?(moves|waypoints)\b""", read_text(path))
                self._is_program[key] = bool(found)
            return self._is_program[key]
        return False
