"""The items of a program that decide, wait and loop, as instructions between its moves."""

import dataclasses
import math
from collections.abc import Callable

from experiment_io.errors import InputError, suggest
from experiment_io.text import printable
from experiment_io.yaml_document import Entry
from scara_control.cell.devices import signal_name
from scara_control.description.units import bounded
from scara_control.model.kinematics import REST
from scara_control.programs.logic import Condition, Instruction, read_condition
from scara_control.programs.moves import MoveReader
from scara_control.programs.places import is_here
from scara_control.programs.steps import UNSTATED, Step, Style, Target
from scara_control.programs.values import Fields, whole_number


class ProgramReader(MoveReader):
    """Reads all kinds of item. A routine is written out at each call, as a repeat is."""

    routines: Fields
    _calls: tuple[str, ...] = ()

    def _item(self, place: str, kind: str, fields: Fields, depth: int) -> None:
        readers: dict[str, Callable[[str, Fields, int], None]] = {
            "wait": self._wait,
            "if": self._if,
            "while": self._while,
            "retry": self._retry,
            "track": self._track,
            "call": self._call,
        }
        if kind in readers:
            readers[kind](place, fields, depth)
        elif kind in ("count", "reset"):
            self._emit(kind, place, name=signal_name(fields[kind].text(), fields[kind]))
        elif kind == "fail":
            after = len(self.steps) + 1
            self._emit(kind, place, name=printable(fields[kind].text()), otherwise=after)
        elif kind == "repeat" and fields[kind].text().lower() == "forever":
            top = self._emit("label", place)
            self._block(fields["moves"], depth)
            self._emit("goto", place, otherwise=top)
        elif "until" in fields:
            self._until(place, kind, fields, depth)
        else:
            for key in {"else", "remember"} & fields.keys():
                raise fields[key].error(f"on a move, '{key}' goes with 'until'")
            super()._item(place, kind, fields, depth)

    def _wait(self, place: str, fields: Fields, depth: int) -> None:
        condition = _signal(fields["wait"])
        wait = self._emit("wait", place, condition=condition, timeout=_timeout(fields))
        self._else(wait, fields, depth, f"'{condition}' did not come in time")

    def _if(self, place: str, fields: Fields, depth: int) -> None:
        branch = self._emit("if", place, condition=read_condition(fields["if"]))
        self._block(fields["then"], depth)
        self._else(branch, fields, depth)

    def _while(self, place: str, fields: Fields, depth: int) -> None:
        top = self._emit("while", place, condition=read_condition(fields["while"]))
        self._block(fields["moves"], depth)
        self._emit("goto", place, otherwise=top)
        self._lead_here(top)

    def _retry(self, place: str, fields: Fields, depth: int) -> None:
        most, condition = whole_number(fields["retry"]), read_condition(fields["until"])
        # The space keeps it apart from the program's own counters.
        tries = f"tries {len(self.steps)}"
        first = self._emit("reset", place, name=tries)
        top = self._emit("count", place, name=tries)
        self._block(fields["moves"], depth)
        check = self._emit("if", place, condition=condition)
        self._emit("reset", place, name=tries)
        success = self._emit("goto", place)
        self._lead_here(check)
        self._emit("if", place, condition=Condition(tries, most, ">="), otherwise=top)
        self._emit("reset", place, name=tries)
        if "else" in fields:
            self._block(fields["else"], depth)
        else:
            cause = f"'{condition}' was not so after {most} tr{'ies' if most > 1 else 'y'}"
            self._emit("fail", place, name=cause, otherwise=first)
        self._lead_here(success)

    def _until(self, place: str, kind: str, fields: Fields, depth: int) -> None:
        condition, named = _signal(fields["until"]), fields.get("remember")
        name, points = printable(named.text()) if named else condition.name, self._places.points
        if name in points and not points[name].anchor:
            cause = f"'{name}' is a point already; give this one another name with 'remember'"
            raise (named or fields["until"]).error(cause)
        guard = self._emit("until", place, condition=condition, name=name)
        self._add(self._move(place, kind, fields))
        points[name] = Target(name, anchor=name)
        # Its events belong to the point where the signal came.
        leave = self._emit("label", place)
        self._add_events(self._events(fields, leave - 1), place)
        if "else" in fields:
            self._else(guard, fields, depth)
        else:
            self._set_otherwise(guard, leave)

    def _track(self, place: str, fields: Fields, depth: int) -> None:
        name, points = signal_name(fields["track"].text(), fields["track"]), self._places.points
        if name in points:
            raise fields["track"].error(f"'{name}' is a point already, so it cannot be the part")
        track = self._emit("track", place, name=name, timeout=_timeout(fields))
        points[name] = Target(name, pose=REST, anchor=name)
        self._block(fields["moves"], depth)
        del points[name]
        _check_ride(self.steps[track + 1 :], name, fields["moves"])
        self._else(track, fields, depth, f"no part came on {name} in time")

    def _call(self, place: str, fields: Fields, depth: int) -> None:
        entry, outer = fields["call"], self._calls
        if not self.routines:
            raise entry.error("the program has no 'routines'")
        name = entry.choice({name: name for name in self.routines}, "routine")
        if name in outer:
            raise entry.error(f"{printable(name)} calls itself; use 'while' or 'retry'")
        self._calls = (*outer, name)
        self.read(self.routines[name], depth + 1)
        self._calls = outer

    def _else(self, decision: int, fields: Fields, depth: int, fault: str = "") -> None:
        """End the usual branch, and read the other. Without an ``else``, that is the ``fault``."""
        place = self.steps[decision].place
        leave = self._emit("goto", place)
        self._lead_here(decision)
        if "else" in fields:
            self._block(fields["else"], depth)
        elif fault and "timeout" in fields:
            cause = f"{fault} (the timeout is {_timeout(fields):g} s)"
            self._emit("fail", place, name=cause, otherwise=decision)
        self._lead_here(leave)

    def _block(self, moves: Entry, depth: int) -> None:
        tool = self._hand.tool
        if moves.items():
            self.read(moves, depth + 1)
        if self._hand.tool != tool:
            raise moves.error("these moves may not run, so they must end with the tool they found")

    def _emit(self, kind: str, place: str, **values: object) -> int:
        instruction = Instruction(**values)  # type: ignore[arg-type]
        self.steps.append(self._step(kind, place, Target(), Style(), instruction=instruction))
        return len(self.steps) - 1

    def _lead_here(self, index: int) -> None:
        self._set_otherwise(index, self._emit("label", self.steps[index].place))

    def _set_otherwise(self, index: int, goal: int) -> None:
        step = self.steps[index]
        assert step.instruction is not None
        instruction = step.instruction._replace(otherwise=goal)
        self.steps[index] = dataclasses.replace(step, instruction=instruction)


def check_counters(steps: list[Step]) -> None:
    """A misspelt counter would be 0 for ever, and one that is read as a signal would never come."""
    instructions = [(step, step.instruction) for step in steps if step.instruction]
    counters = {each.name for step, each in instructions if step.kind == "count"}
    for step, (condition, _, name, _) in instructions:
        used = name if step.kind == "reset" else condition.name if condition.comparison else None
        if used and used not in counters:
            own = [counter for counter in counters if " " not in counter]
            hint = suggest(used, own) if own else f"add 'count: {used}'"
            raise InputError(step.place, f"nothing counts '{used}'; {hint}")
        if not used and condition.name in counters:
            cause = f"'{condition.name}' is a counter; compare it, as in '{condition.name} > 0'"
            raise InputError(step.place, cause)


def _check_ride(steps: list[Step], belt: str, moves: Entry) -> None:
    has_met = False
    for step in steps:
        if step.instruction:
            cause = "only moves, dwells and events can ride on a belt; put this after 'track'"
            raise InputError(step.place, cause)
        targets = [t for t in (step.target, step.through, step.centre) if t and not is_here(t)]
        has_met = has_met or step.target.anchor == belt
        if has_met and any(t.anchor != belt and (t.pose != UNSTATED or t.joints) for t in targets):
            cause = f"on the belt a target must be '{belt}' or 'by'; put this move after 'track'"
            raise InputError(step.place, cause)
    if not has_met:
        raise moves.error(f"one of these moves must go to the part, as in 'jump: {belt}'")


def _signal(entry: Entry) -> Condition:
    if entry.text().replace(".", "", 1).isdecimal():
        raise entry.error(f"{entry.name} needs a signal; to let time pass, use 'dwell'")
    condition = read_condition(entry)
    if condition.comparison:
        raise entry.error(f"{entry.name} needs a signal, since no counter changes meanwhile")
    return condition


def _timeout(fields: Fields) -> float:
    if entry := fields.get("timeout"):
        return bounded(entry, entry.non_negative())
    if "else" in fields:
        raise fields["else"].error("'else' runs after the 'timeout', so give one")
    return math.inf
