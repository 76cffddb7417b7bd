"""What the page's buttons do, as calls of `Client`, and what the page is to show.

A page speaks in mm and degrees. Each public method but `state` and `catalog` is a button.
"""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from experiment_io.errors import InputError, RefusedError
from scara_control.cell.cell_file import cell_in_force, devices_in_force
from scara_control.description.units import AXES
from scara_control.execution import states
from scara_control.execution.experiment import Experiment
from scara_control.execution.jog_path import JOINTS, Jog, jog_of_point
from scara_control.execution.jogging import NEAR_COMMAND
from scara_control.execution.sequencing.peripherals import devices_for
from scara_control.model.kinematics import Vector, padded
from scara_control.model.vectors import gap
from scara_control.pendant import manual_moves
from scara_control.pendant.preview import Preview, preview
from scara_control.pendant.project import Project
from scara_control.pendant.teacher import Teacher
from scara_control.programs.builder import Frame
from scara_control.programs.program import Program

if TYPE_CHECKING:
    from scara_control.ros.clients.arm_client import Client
    from scara_control.ros.clients.goal_handle import GoalHandle

Choice = TypeVar("Choice")

_MM, _DEG = 1000.0, 180 / math.pi
# A jog's speed is in mm/s, and a turn has this many degrees for each millimetre.
_DEGREES_PER_MM = 0.2
_LONGEST_STEP, _SECONDS_TO_ANSWER, _MOST_LINES = 10.0, 1.0, 2000
# A preview holds while no joint has moved by more than this, in m or rad.
_SAME_PLACE = 0.01


class Selection(NamedTuple):
    """A program to run, or a point to go to. It has a ``preview``, or else a ``refusal``."""

    kind: str = ""
    name: str = ""
    lines: Sequence[str] = ()
    preview: Preview | None = None
    refusal: str = ""


class Pendant:
    def __init__(self, client: Client, experiment: Experiment, project: Project) -> None:
        self.robot, self.cell = experiment.robot, cell_in_force(experiment.settings.planner.cell)
        self.teacher, self.selection = Teacher(self.robot, project), Selection()
        self._client, self._experiment, self._project = client, experiment, project
        self._programs = project.program_names()
        self._outputs = set(devices_in_force(experiment.settings.planner.cell).outputs)
        # The last run of the selection, and the last step or change of tool.
        self._run: GoalHandle | None = None
        self._manual: GoalHandle | None = None
        self._step_end: Vector | None = None
        self._obstruction = ""

    @property
    def q(self) -> Vector:
        joints = self._client.joints
        return padded(tuple(joints[name] for name in self.robot.role_names))

    @property
    def is_moving_the_arm(self) -> bool:
        return any(goal and not goal.result for goal in (self._run, self._manual))

    def state(self) -> dict[str, Any]:
        """What changes from moment to moment."""
        client, teacher, q, run = self._client, self.teacher, self.q, self._run
        status, manual = client.status, self._manual and self._manual.result
        line = re.fullmatch(r".*, line (\d+)", run.place) if run else None
        return {
            **vars(status),
            "state": status.state if client.silent_for < _SECONDS_TO_ANSWER else "silent",
            "pose": [
                x * scale for x, scale in zip(teacher.pose(q), (*[_MM] * 3, _DEG), strict=True)
            ],
            "joints": [q[role] * self._scale(role) for role in self.robot.chain_order],
            "signals": [(*signal, signal[0] in self._outputs) for signal in client.signals.items()],
            "stopped_at": client.stopped_at,
            "frame": teacher.frame_name,
            "tool": teacher.tool_name,
            "touches": len(teacher.touches),
            "obstruction": self._obstruction or (manual.reason if manual else ""),
            "run": run
            and {
                "state": run.state,
                "ended": bool(run.result),
                "reason": run.result.reason if run.result else "",
                "waits": run.awaits_step,
                "progress": run.progress,
                "move": run.move,
                "line": int(line[1]) if line else None,
            },
        }

    def catalog(self) -> dict[str, Any]:
        """What seldom changes."""
        robot, points, selection = self.robot, self.teacher.points, self.selection
        return {
            "robot": robot.name,
            "joints": [
                {"name": joint.name, "unit": "mm" if joint.prismatic else "°"}
                for joint in (robot.joints[role] for role in robot.chain_order)
            ],
            "axes": AXES[: 3 + robot.has_wrist],
            "obstacles": list(dict.fromkeys(item.name for item in self.cell if not item.keep_in)),
            "folder": str(self._project.folder),
            "programs": self._programs,
            "file": points.path.name,
            "version": points.version,
            "trouble": self.teacher.trouble,
            **{key: list(getattr(points, key)) for key in ("frames", "tools", "points", "pallets")},
            "selection": {
                **{key: getattr(selection, key) for key in ("kind", "name", "lines", "refusal")},
                "facts": selection.preview and selection.preview.facts,
            },
        }

    def look_at_the_files(self) -> None:
        self.teacher.reread()
        self._programs = self._project.program_names()

    def stop(self) -> None:
        self._client.stop()

    def reset(self) -> None:
        self._client.reset()
        self._obstruction, self._manual = "", None

    def pause(self, paused: bool) -> None:
        (self._client.pause if paused else self._client.resume)()

    def override(self, percent: float) -> None:
        self._client.set_override(percent / 100)

    def set_output(self, name: str, value: bool) -> None:
        _one_of(dict.fromkeys(self._outputs), name)
        self._resting()
        self._client.set_outputs(**{name: value}).raise_unless_done()

    def hold(self, axes: str, index: int, speed: float, touch: list[str]) -> None:
        """Jog for a moment. ``speed`` has the direction's sign. This never waits."""
        client, rates, self._manual = self._client, self._rates(axes, index, speed), None
        if axes == JOINTS:
            by_name = dict(zip(self.robot.role_names, rates, strict=False))
            self._obstruction = client.jog_joints(by_name, touch=touch)
        else:
            client.tool, frames = self.teacher.tool, {"frame": Frame(*self.teacher.frame)}
            frame: Any = "tool" if axes == "tool" else frames.get(axes)
            self._obstruction = client.jog(*rates, frame=frame, touch=touch)

    def let_go(self) -> None:
        self._client.stop_jog()

    def step(self, axes: str, index: int, speed: float, touch: list[str], size: float) -> None:
        """Move by ``size`` mm or degrees."""
        if not 0 < size <= _LONGEST_STEP:
            raise InputError("the step", f"must be above 0 and at most {_LONGEST_STEP:g}")
        robot, teacher, q = self.robot, self.teacher, self._resting()
        # An arm that sags or sticks would lose a little with each step from where it is measured.
        if self._step_end and gap(self._step_end, q) < NEAR_COMMAND:
            q = self._step_end
        jog, role = Jog(JOINTS, self._rates(axes, index, speed)), robot.chain_order[index]
        is_turn = self._scale(role) == _DEG if axes == JOINTS else index == 3
        seconds = size / abs(speed) / (_DEGREES_PER_MM if is_turn else 1.0)
        if axes != JOINTS:
            frame_yaw = {"root": 0.0, "frame": teacher.frame[3], "tool": None}[axes]
            heading = teacher.root_pose(q)[3]
            jog = jog_of_point(robot.geometry, jog.rates, frame_yaw, teacher.tool, heading)
        self._obstruction, self._manual, self._step_end = "", None, None
        end = manual_moves.step_end(robot, jog, seconds, q)
        program = manual_moves.step_program(robot, jog, seconds, q, end, touch)
        self._manual = self._client.send(program)
        self._step_end = end if self._manual.wait().done else None

    def choose_frame(self, name: str) -> None:
        _one_of(self.teacher.points.frames, name)
        self.teacher.frame_name = name

    def choose_tool(self, name: str) -> None:
        points, before = self.teacher.points, self.teacher.tool_name
        unloads = bool(points.tools[before].load and not _one_of(points.tools, name).load)
        self._resting()
        with self._project.confined():
            program = manual_moves.program_to_take(points, name, unloads)
        self._client.run(program).raise_unless_done()
        self.teacher.tool_name = name

    def touch(self) -> None:
        self.teacher.touch(self._resting())

    def clear_touches(self) -> None:
        self.teacher.touches = []

    def teach(self, section: str, name: str, version: str, counts: list[int], at: str) -> str:
        """Save where the arm is as a point, or the touches as a frame, pallet or tool."""
        teacher, name, remark = self.teacher, name.strip(), ""
        if section == "points":
            values = teacher.point_at(self._resting(), name)
        elif section == "frames":
            values = teacher.touched_frame()
        elif section == "pallets":
            values = teacher.touched_pallet(counts)
        elif section == "tools":
            values, remark = teacher.touched_tool(name, at)
        else:
            raise InputError(section, "cannot be taught")
        teacher.save(section, name, values, version)
        return f"Saved {name} in {teacher.points.path.name}. {remark}"

    def select(self, kind: str, name: str, touch: list[str]) -> None:
        """Preview a program, or the way to a point."""
        if self.is_moving_the_arm:
            raise RefusedError("wait for the arm, or stop it")
        self._run, lines = None, []
        self.selection = Selection(kind, name)
        try:
            program, text = self._program(kind, name, touch)
            lines = text.splitlines()[:_MOST_LINES]
            seen = preview(self._experiment, program, self.q, self.teacher.tool)
            self.selection = Selection(kind, name, lines, seen)
            self._outputs = self._outputs | set(devices_for(program, None).outputs)
        except (InputError, RefusedError) as error:
            self.selection = Selection(kind, name, lines, refusal=str(error))

    def run(self, name: str, touch: list[str], stepwise: bool) -> None:
        """Run what was previewed, or its next move."""
        if self._run and not self._run.result:
            self._run.go_on(stepwise)
            return
        kind, selected, _, seen, _ = self.selection
        if seen is None or name != selected:
            raise RefusedError("choose a program and look at its preview first")
        has_moved = gap(self._resting(), seen.start) > _SAME_PLACE
        if has_moved or not self._is_unchanged(seen.program, kind, name, touch):
            self.select(kind, name, touch)
            what = "arm has moved" if has_moved else "program has changed"
            raise RefusedError(
                f"the {what} since the preview; look at the new one, and start again"
            )
        self._run = self._client.send(seen.program, approach=True, stepwise=stepwise)

    def cancel(self) -> None:
        if self._run:
            self._run.cancel()

    def recover(self) -> None:
        """Go on with a program that was stopped."""
        self._resting()
        self._run = self._client.recover()

    def _program(self, kind: str, name: str, touch: list[str]) -> tuple[Program, str]:
        if kind == "program":
            return self._project.program(name)
        teacher = self.teacher
        _one_of(teacher.points.points, name)
        with self._project.confined():
            arguments = self.robot, teacher.points, name, teacher.tool, self.q, touch
            return manual_moves.program_to_point(*arguments), ""

    def _is_unchanged(self, seen: Program, kind: str, name: str, touch: list[str]) -> bool:
        program = self._program(kind, name, touch)[0]
        if kind == "program":
            return program.to_yaml() == seen.to_yaml()
        # A point may leave a coordinate as it is measured.
        ends = (each.steps[1].target.pose for each in (program, seen))
        return all(abs((a or 0) - (b or 0)) < NEAR_COMMAND for a, b in zip(*ends, strict=True))

    def _resting(self) -> Vector:
        """Return the joints of an arm that is not on a motion."""
        if self._client.silent_for >= _SECONDS_TO_ANSWER:
            raise RefusedError("the arm does not answer")
        if self._client.status.state == states.MOVING or self.is_moving_the_arm:
            raise RefusedError("the arm is still moving")
        return self.q

    def _rates(self, axes: str, index: int, speed: float) -> Vector:
        _one_of(dict.fromkeys((JOINTS, "root", "frame", "tool")), axes)
        if not (0 <= index < len(self.robot.chain_order) and speed):
            raise InputError("the jog", "needs an axis and a speed")
        place = self.robot.chain_order[index] if axes == JOINTS else index
        is_turn = self._scale(place) == _DEG if axes == JOINTS else index == 3
        rate = speed * _DEGREES_PER_MM / _DEG if is_turn else speed / _MM
        return tuple(rate * (each == place) for each in range(4))

    def _scale(self, role: int) -> float:
        return _MM if self.robot.joints[role].prismatic else _DEG


def _one_of(choices: Mapping[str, Choice], name: str) -> Choice:
    if name not in choices:
        raise InputError(name, f"is none of {', '.join(choices) or 'the taught ones'}")
    return choices[name]
