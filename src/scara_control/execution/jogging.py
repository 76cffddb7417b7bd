"""A held jog: a chain of short checked motions, of which each ends at rest (docs/pendant.md).

Each command splices one more link onto the chain, so the arm rests soon after the last command.
A link's setpoints are a moving average over its way. An average of positions keeps the ranges and
speeds that they keep, ends exactly at the last of them, and depends on the past alone. So a link
that repeats the last one's way up to its own start joins it without a step.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from experiment_io.errors import ScaraControlError
from scara_control.cell.cell_file import cell_in_force
from scara_control.cell.check import Stretch, check_motion
from scara_control.cell.scene import scene_of
from scara_control.execution.dispatcher import Dispatcher
from scara_control.execution.experiment import Experiment
from scara_control.execution.jog_path import RAMP_SECONDS, Jog, free_part, way_ahead
from scara_control.execution.output import Clock
from scara_control.execution.states import MOVING, READY, WAITING
from scara_control.model.kinematics import Array, Vector
from scara_control.model.limits import check_ranges, check_rates
from scara_control.model.load import Event
from scara_control.model.shapes import Contact
from scara_control.model.trajectory import Trajectory
from scara_control.model.vectors import gap
from scara_control.settings.driver import TRAJECTORY
from scara_control.timing.joint_limits import JointLimits

SILENCE_NS = 300_000_000
"""After this long without a command, the next one is a new press of the button."""

NEAR_COMMAND = 0.0015
"""An arm this near its last command, in m or rad, goes on from that, so that no sag adds up."""

# How far ahead a link starts, and how long it goes before it brakes, in s. A trajectory driver is
# committed in steps, and the controller sees to it that it rests in time.
_LEAD, _LENGTH = 0.04, 0.15
_LEAD_ON_TRAJECTORY, _LENGTH_ON_TRAJECTORY = 0.1, 0.3
_LEAST_ADVANCE = 0.045
# A command that turns by more than this cosine waits for the arm to stop.
_SAME_DIRECTION = 0.5


class JogLink(Protocol):
    def send_joints(self, motion: int, joints: Trajectory, events: Sequence[Event]) -> None: ...

    def keep_moving(self, motion: int) -> None:
        """Tell the controller that the button is still held."""

    def halt(self) -> None: ...


class _ChainLink(NamedTuple):
    """``joints`` start at ``tick``. ``way`` has what they average, from ``way_tick`` on."""

    tick: int
    joints: Trajectory
    way_tick: int
    way: Array


@dataclass
class _Chain:
    motion: int
    jog: Jog
    links: deque[_ChainLink] = field(default_factory=lambda: deque(maxlen=32))
    # A link that the controller has yet to take.
    offered: _ChainLink | None = None
    is_held: bool = True
    lead_factor: int = 1
    # What the controller said last, and when: its path time, and how far it is committed.
    path_time: float = 0.0
    committed: float | None = None
    seen_ns: int = 0


class Jogger:
    """Moves the arm while commands keep coming, and while the ``dispatcher`` has no goal."""

    def __init__(
        self, experiment: Experiment, dispatcher: Dispatcher, link: JogLink, clock: Clock
    ) -> None:
        self._robot, self._settings = experiment.robot, experiment.settings
        self._dispatcher, self._link, self._clock = dispatcher, link, clock
        self._period_ns = self._settings.loop.period_ns
        self._chain: _Chain | None = None
        # A chain that was let go at once may yet start, after the next one has been sent.
        self._motions: deque[int] = deque(maxlen=16)
        self._commanded_ns = self._touching_ns = 0
        self._touching: frozenset[Contact] = frozenset()
        # Why this press is refused for good, why its last start failed, and what is ahead of it.
        self._refusal = self._rejection = self._obstruction = ""

    def command(self, jog: Jog) -> str:
        """Go on with ``jog``, or stop if its rates are 0. Return what is in its way, or ""."""
        now_ns, chain = self._clock(), self._chain
        if not any(jog.rates) or now_ns - self._commanded_ns > SILENCE_NS:
            self._release()
            self._refusal = self._rejection = self._obstruction = ""
        elif chain and not _continues(chain.jog, jog):
            self._release()
        self._commanded_ns = now_ns
        if not any(jog.rates):
            return ""
        # A button that is still held must not move the arm when a reset comes, or a goal ends.
        self._refusal = self._refusal or self._not_ready_reason()
        if self._refusal:
            self._release()
            return self._refusal
        try:
            self._advance(jog)
        except ScaraControlError as error:
            self._obstruction = str(error)
        return self._obstruction or self._rejection

    def allow_touching(self, obstacles: Sequence[str]) -> None:
        """Let the tool and its part touch these, until that is no longer repeated."""
        self._touching, self._touching_ns = frozenset(map(Contact, obstacles)), self._clock()

    def on_progress(self, motion: int, path_time: float, committed: float) -> None:
        if (chain := self._chain) and chain.motion == motion:
            chain.path_time, chain.committed, chain.seen_ns = path_time, committed, self._clock()
            self._rejection = ""

    def on_refusal(self, motion: int, reason: str) -> None:
        if not (chain := self._chain) or chain.motion != motion:
            return
        if chain.offered:
            chain.offered, chain.lead_factor = None, 2 * chain.lead_factor
        else:
            self._chain, self._rejection = None, reason if chain.is_held else ""

    def _not_ready_reason(self) -> str:
        dispatcher, controller = self._dispatcher, self._dispatcher.controller
        if controller.fault:
            return f"the arm was stopped ({controller.fault}), and needs a reset"
        if controller.state == WAITING or dispatcher.position is None:
            return f"the arm is not ready: {controller.waiting_for or 'no joint states come'}"
        is_ours = controller.motion in self._motions
        if dispatcher.current or (controller.state == MOVING and not is_ours):
            return "the arm is busy with a goal"
        return ""

    def _release(self) -> None:
        if (chain := self._chain) and chain.is_held:
            if self._is_running(chain):
                self._link.halt()
            chain.is_held = False

    def _is_running(self, chain: _Chain) -> bool:
        controller = self._dispatcher.controller
        if controller.motion != chain.motion:
            return controller.state == READY and chain.committed is None
        return controller.state == MOVING

    def _advance(self, jog: Jog) -> None:
        chain, controller = self._chain, self._dispatcher.controller
        if chain and chain.offered and controller.splice_time == chain.offered.joints.time[0]:
            chain.links.append(chain.offered)
            chain.offered = None
        if chain and chain.is_held and self._is_running(chain):
            chain.jog = jog
            self._link.keep_moving(chain.motion)
            if chain.committed is not None and not chain.offered:
                self._extend(chain, chain.committed)
        elif controller.state == READY:
            self._begin(jog)

    def _begin(self, jog: Jog) -> None:
        lead, length = self._timing
        if link := self._plan(jog, 0, 0, np.array([self._resting_position()]), lead + length):
            self._chain = chain = _Chain(self._clock(), jog)
            chain.links.append(link)
            self._motions.append(chain.motion)
            self._link.keep_moving(chain.motion)
            self._link.send_joints(chain.motion, link.joints, ())

    def _extend(self, chain: _Chain, committed: float) -> None:
        (lead, length), last = self._timing, chain.links[-1]
        time = committed + (self._clock() - chain.seen_ns) / 1e9 + chain.lead_factor * lead
        tick = min(self._ticks(time), last.tick + len(last.joints) - 1)
        if tick - last.tick < self._ticks(_LEAST_ADVANCE):
            return
        if link := self._plan(chain.jog, tick, last.way_tick, last.way, length):
            chain.offered = link
            self._link.send_joints(chain.motion, link.joints, ())

    def _plan(
        self, jog: Jog, tick: int, way_tick: int, old_way: Array, seconds: float
    ) -> _ChainLink | None:
        """Return the link that takes over at ``tick``, or None if the way is blocked at once."""
        robot, period = self._robot, self._period_ns / 1e9
        dynamics = robot.known_dynamics(self._dispatcher.controller.load)
        cell, carried = cell_in_force(self._settings.planner.cell), self._dispatcher.carried
        is_touching = self._clock() - self._touching_ns < SILENCE_NS
        allow = self._touching if is_touching else frozenset()
        scene, half = scene_of(robot, cell, carried), self._ticks(RAMP_SECONDS / 2)

        # The rates at a tick are differences, so the old way holds until the tick after it.
        past_ticks = np.arange(tick - 2 * half + 1, tick + 2)
        past = old_way[np.clip(past_ticks - way_tick, 0, len(old_way) - 1)]
        start, limits = tuple(past[-1].tolist()), JointLimits(robot, dynamics)
        way = way_ahead(limits, jog, start, self._ticks(seconds), period)
        ahead, self._obstruction = free_part(scene, scene.pairs_without(allow, "the jog"), way)
        if len(ahead) < 2:
            return None
        whole = np.concatenate((past, ahead[1:], np.tile(ahead[-1], (2 * half, 1))))
        joints = _averaged(whole, half, tick, self._period_ns)

        time, q = joints.time - joints.time[0], joints.position
        check_ranges(robot, time, q, _in_the_jog, q[0])
        check_rates(robot, dynamics, joints, _in_the_jog)
        stretch = Stretch(0.0, time[-1], carried, allow, "the jog")
        check_motion(robot, cell, time, q, [stretch], _in_the_jog, is_there=True)
        return _ChainLink(tick, joints, int(past_ticks[0]), whole)

    def _resting_position(self) -> Vector:
        chain, measured = self._chain, self._dispatcher.position
        assert measured is not None
        if chain is None or chain.motion != self._dispatcher.controller.motion:
            return measured
        begun = (link for link in reversed(chain.links) if link.joints.time[0] <= chain.path_time)
        joints = next(begun, chain.links[0]).joints
        command = tuple(joints.at(np.array([chain.path_time])).position[0].tolist())
        return command if gap(command, measured) < NEAR_COMMAND else measured

    @property
    def _timing(self) -> tuple[float, float]:
        if self._dispatcher.controller.driver == TRAJECTORY:
            return _LEAD_ON_TRAJECTORY, _LENGTH_ON_TRAJECTORY
        return _LEAD, _LENGTH

    def _ticks(self, seconds: float) -> int:
        return max(round(seconds * 1e9 / self._period_ns), 1)


def _averaged(way: Array, half: int, tick: int, period_ns: int) -> Trajectory:
    """Average twice over ``half`` ticks, which bounds the acceleration and then the jerk."""
    weights, period = np.convolve(np.ones(half), np.ones(half)) / half**2, period_ns / 1e9
    q = np.column_stack([np.convolve(joint, weights, "valid") for joint in (way - way[0]).T])
    time = np.arange(tick, tick + len(q) - 2) * period_ns / 1e9
    velocity, acceleration = (q[2:] - q[:-2]) / (2 * period), np.diff(q, 2, axis=0) / period**2
    return Trajectory(time, way[0] + q[1:-1], velocity, acceleration)


def _continues(old: Jog, new: Jog) -> bool:
    norms = np.linalg.norm(old.rates) * np.linalg.norm(new.rates)
    return old.axes == new.axes and bool(np.dot(old.rates, new.rates) > _SAME_DIRECTION * norms)


def _in_the_jog(_: float) -> str:
    return "in the jog,"
