"""The bookmark of the last program, which a file keeps across a restart of the planner."""

import logging
import os
from collections.abc import Callable
from pathlib import Path

from experiment_io.errors import RefusedError, ScaraControlError
from experiment_io.text import read_text, user_path
from scara_control.execution.sequencing.bookmark import Bookmark
from scara_control.programs.program import Program, parse_program


def bookmark_file(stated: str | None, arm: str) -> Path:
    """By default there is one for each ROS domain and ``arm``, which is a topic or a namespace."""
    if stated:
        return user_path(stated).absolute()
    home = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state")
    name = f"{os.environ.get('ROS_DOMAIN_ID') or 0}{arm.replace('/', '-')}"
    return home / "scara_control" / f"{name}.json"


def program_file(file: Path) -> Path:
    return file.with_name(f"{file.name}.program")


class Bookmarks:
    """``on_stop`` is given the bookmark when its program has stopped, and None when it is done."""

    def __init__(self) -> None:
        self.current: Bookmark | None = None
        self.on_stop: Callable[[Bookmark | None], None] = lambda _: None
        self._file: Path | None = None
        self._written: Program | None = None

    def keep_in(self, file: Path) -> None:
        """Read the bookmark that is in ``file``, if any, and write there from now on."""
        self._file = file
        if file.is_file():
            try:
                program = parse_program(read_text(program_file(file)), "program")
                self.current = Bookmark.from_json(read_text(file), program, str(file))
            except ScaraControlError as error:
                logging.getLogger(__name__).warning("the last stop is not known: %s", error)
        self.on_stop(self.current)

    def offer(self, bookmark: Bookmark) -> None:
        """Moving the arm out of the way, or opening its gripper, leaves a job's bookmark alone."""
        if self.current is None or _rank(bookmark.program) >= _rank(self.current.program):
            self.current = bookmark

    def to_recover(self) -> Bookmark:
        if self.current is None:
            raise RefusedError("no program was stopped, so there is nothing to go on with")
        return self.current.without_ride()

    def advance(self, motion: int | None, time: float, events: int) -> None:
        if self.current:
            self.current.advance(motion, time, events)

    def hear(self, motion: int, events: int) -> None:
        """The planner has passed on the outputs of this many events."""
        if self.current and self.current.motion == motion:
            self.current.heard = events
            self.current.advance(motion, 0.0, events)

    def close(self, is_done: bool) -> None:
        self.current = None if is_done else self.current
        self.save()
        self.on_stop(self.current)

    def save(self) -> None:
        """A full disk must not stop the arm. It only costs the recovery after a restart."""
        file, bookmark = self._file, self.current
        if file is None:
            return
        try:
            if bookmark is None or bookmark.program is not self._written:
                file.unlink(missing_ok=True)
                program_file(file).unlink(missing_ok=True)
                self._written = None
            if bookmark and self._written is None:
                file.parent.mkdir(parents=True, exist_ok=True)
                program_file(file).write_text(bookmark.program.to_yaml(), "utf-8")
                self._written = bookmark.program
            if bookmark:
                file.with_name(f"{file.name}.new").write_text(bookmark.to_json(), "utf-8")
                file.with_name(f"{file.name}.new").replace(file)
        except OSError as error:
            self._file = None
            logging.getLogger(__name__).warning("a restart will not know the stop: %s", error)


def _rank(program: Program) -> int:
    moves = sum(step.kind != "dwell" for step in program.steps[1:])
    has_events = any(step.events or step.triggers for step in program.steps[1:])
    return 2 if program.reacts or moves > 1 else moves * has_events
