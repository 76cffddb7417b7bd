"""What stands around a simulated arm: a feeder, a gripper with its sensors, belts and a camera.

It hears of the gripper through the run's journal, and speaks as the real devices would.
"""

import cmath
import itertools
import math
import random
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from scara_control.cell.devices import Conveyor, Devices, Simulation
from scara_control.execution.journal import Entry
from scara_control.execution.sequencing.peripherals import Peripherals
from scara_control.model.kinematics import REST, Array, Vector
from scara_control.simulation.scripts import Scripts

# In m: how near the gripper must be to a part, across and in height, to take it.
_GRIP, _GRIP_HEIGHT = 0.005, 0.02
# A part falls off this far beyond the window's end, in m.
_RUN_OUT = 0.1
_MOST_PARTS = 200


@dataclass(eq=False)
class SimulatedPart:
    """Each phase is its first time, what the part is on, and its pose from that.

    It is on "" at rest, on "tool" while it is held, and else on the belt of that name.
    """

    is_good: bool
    phases: list[tuple[float, str, Vector]]


class World:
    """Its times count from ``start`` on the arm's clock. Only the newest parts are kept."""

    def __init__(self, devices: Devices, start: float, seed: int, scripts: Scripts) -> None:
        self.setup, self._conveyors = devices.simulation or Simulation(), devices.conveyors
        self.start, self._scripts = start, scripts
        self.parts: deque[SimulatedPart] = deque(maxlen=_MOST_PARTS)
        self._held: SimulatedPart | None = None
        self._offered: SimulatedPart | None = None
        self._random = {name: random.Random(f"{seed} {name}") for name in ("", "pick", "belt")}
        self._is_closed, self._refill_at, self._inputs_read = False, 0.0, 0
        self._inputs: dict[str, bool] = {}
        self._unseen: list[tuple[str, float, Vector]] = []
        self._arrivals = self._scripted() if scripts.parts is not None else self._generated()
        self._next = next(self._arrivals, None)

    def speeds(self, name: str) -> Sequence[tuple[float, float]] | None:
        speed, belt = self._conveyors[name].speed, self.setup.belts.get(name)
        return belt.speeds if belt else None if speed is None else [(0.0, speed)]

    def travel(self, name: str, time: float) -> float:
        speeds, way = self.speeds(name) or [(0.0, 0.0)], 0.0
        for (first, before), (last, after) in itertools.pairwise(speeds):
            spent = min(max(time, first), last) - first
            way += spent * (before + (after - before) * spent / (last - first) / 2)
        return way + speeds[0][1] * min(time, 0) + speeds[-1][1] * max(time - speeds[-1][0], 0)

    def may_yet_give(self, name: str) -> bool:
        """Whether an input may still change, or a belt still get a part."""
        own = (self.setup.feeder.signal,) if self.setup.feeder and not self._offered else ()
        later = (values for _, values in self._scripts.inputs[self._inputs_read :])
        has_parts = name in self._conveyors and self._next is not None
        return has_parts or name in own or any(name in values for values in later)

    def feed(self, cell: Peripherals, encoders: bool = True) -> None:
        """Tell ``cell`` what the devices say now."""
        now, setup = cell.now() - self.start, self.setup
        self.advance(now)
        if encoders:
            self._feed_belts(cell, now)
        held = self._held
        sensed = {setup.holding: bool(held), setup.good: bool(held and held.is_good)}
        sensed |= {setup.feeder.signal: bool(self._offered)} if setup.feeder else {}
        for name, value in (sensed | self._inputs).items():
            if name:
                cell.set_input(name, value)

    def _feed_belts(self, cell: Peripherals, now: float) -> None:
        for name, conveyor in self._conveyors.items():
            if conveyor.encoder and self.speeds(name):
                travel = self.travel(name, now)
                cell.belts[name].read_encoder(self.start + now, travel / conveyor.scale)
        # A part is reported once the encoder has been heard, at where it is by then.
        unseen, self._unseen = self._unseen[-_MOST_PARTS:], []
        for name, time, pose in unseen:
            belt, way = cell.belts[name], self.travel(name, now) - self.travel(name, time)
            if belt.forecast(self.start + now):
                point = complex(*pose[:2]) + way * belt.direction
                belt.see(self.start + now, point.real, point.imag, pose[3])
            else:
                self._unseen.append((name, time, pose))

    def advance(self, now: float) -> None:
        inputs, feeder = self._scripts.inputs, self.setup.feeder
        while self._inputs_read < len(inputs) and inputs[self._inputs_read][0] <= now + 1e-9:
            self._inputs |= inputs[self._inputs_read][1]
            self._inputs_read += 1
        if feeder and not self._offered and now >= self._refill_at:
            self._offered = self._add(self._refill_at, "", feeder.at)
        while self._next and self._next[1] <= now + 1e-9:
            name, time, (x, y, z, yaw) = arrival = self._next
            self._unseen.append(arrival)
            point = complex(x, y) - self.travel(name, time) * _direction(self._conveyors[name])
            if not any(self._is_at(part, name, point) for part in self.parts):
                self._add(time, name, (point.real, point.imag, z, yaw))
            self._next = next(self._arrivals, None)

    def hear(self, entry: Entry) -> None:
        """Follow the gripper, by its word or by the output that closes it."""
        if entry.kind != "event":
            return
        event, time = entry.values["event"], entry.time - self.start
        closes = {"close": True, "open": False}.get((event["gripper"] or "").lower())
        closes = dict(event["outputs"]).get(self.setup.closes, closes)
        if closes is None or closes == self._is_closed:
            return
        self.advance(time)
        self._is_closed, tool = closes, tuple(entry.values["pose"])
        if closes:
            self._grip(time, tool, _compose(tool, entry.values["tool"]))
        elif part := self._held:
            part.phases.append((time, "", _compose(tool, part.phases[-1][2])))
            self._held = None

    def pose(self, part: SimulatedPart, time: float, tool: Vector = REST) -> Vector | None:
        """Return where a part is while the tool link is at ``tool``, or None if it is not there."""
        phase = next((phase for phase in reversed(part.phases) if phase[0] <= time), None)
        if phase is None:
            return None
        _, support, pose = phase
        if support in ("", "tool"):
            return _compose(tool, pose) if support else pose
        conveyor = self._conveyors[support]
        point = complex(*pose[:2]) + self.travel(support, time) * _direction(conveyor)
        along = ((point - complex(*conveyor.origin[:2])) / _direction(conveyor)).real
        return (
            None if along > conveyor.window[1] + _RUN_OUT else (point.real, point.imag, *pose[2:])
        )

    def tracks(self, time: Array, tool: Array) -> Iterator[tuple[bool, Array]]:
        """Yield whether each part is good, and its rows of t, x, y, z and yaw while it is there."""
        for part in self.parts:
            last, support, _ = part.phases[-1]
            first = int(np.searchsorted(time, part.phases[0][0]))
            stop = len(time) if support else int(np.searchsorted(time, last)) + 1
            rows = []
            for row in (*range(first, min(stop, len(time))), len(time) - 1):
                if not (pose := self.pose(part, float(time[row]), tuple(tool[row].tolist()))):
                    break
                rows.append((time[row], *pose))
            if rows:
                yield part.is_good, np.array(rows)

    def _grip(self, time: float, tool: Vector, point: Vector) -> None:
        if self._random["pick"].random() < self.setup.failed_picks:
            return
        for part in reversed(self.parts):
            pose = self.pose(part, time)
            if (
                pose
                and math.dist(pose[:2], point[:2]) < _GRIP
                and abs(pose[2] - point[2]) < _GRIP_HEIGHT
            ):
                offset = (complex(*pose[:2]) - complex(*tool[:2])) * cmath.rect(1, -tool[3])
                own = offset.real, offset.imag, pose[2] - tool[2], pose[3] - tool[3]
                part.phases.append((time, "tool", own))
                self._held = part
                if part is self._offered and self.setup.feeder:
                    self._offered, self._refill_at = None, time + self.setup.feeder.refill
                return

    def _add(self, time: float, support: str, pose: Vector) -> SimulatedPart:
        is_good = self._random[""].random() >= self.setup.bad_parts
        self.parts.append(part := SimulatedPart(is_good, [(time, support, pose)]))
        return part

    def _is_at(self, part: SimulatedPart, name: str, point: complex) -> bool:
        _, support, pose = part.phases[0]
        return support == name and abs(complex(*pose[:2]) - point) < self._conveyors[name].spacing

    def _scripted(self) -> Iterator[tuple[str, float, Vector]]:
        """Each part is on the belt whose middle line is nearest."""
        for time, x, y, yaw in self._scripts.parts or () if self._conveyors else ():
            across = {
                name: abs(((complex(x, y) - complex(*belt.origin[:2])) / _direction(belt)).imag)
                for name, belt in self._conveyors.items()
            }
            name = min(across, key=across.__getitem__)
            yield name, time, (x, y, self._conveyors[name].origin[2], yaw)

    def _generated(self) -> Iterator[tuple[str, float, Vector]]:
        belts, chance = self.setup.belts, self._random["belt"]
        due = dict.fromkeys(belts, 0.0)
        while due:
            name = min(due, key=due.__getitem__)
            belt, origin = belts[name], self._conveyors[name].origin
            across, turn = (chance.uniform(-most, most) for most in (belt.scatter, belt.turn))
            yield name, due[name], _compose(origin, (0.0, across, 0.0, turn))
            due[name] += belt.every


def _direction(conveyor: Conveyor) -> complex:
    return cmath.rect(1, conveyor.origin[3])


def _compose(frame: Sequence[float], pose: Sequence[float]) -> Vector:
    point = complex(*frame[:2]) + complex(*pose[:2]) * cmath.rect(1, frame[3])
    return point.real, point.imag, frame[2] + pose[2], frame[3] + pose[3]
