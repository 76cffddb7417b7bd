"""Record a run that is made of many motions: of a program that reacts, or of a recovery."""

from dataclasses import dataclass, field, replace

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus

from plant_ros import qos, status
from plant_ros.observer import Observer
from scara_control.cell.cell_file import devices_in_force
from scara_control.control.reference import as_followed
from scara_control.execution import states
from scara_control.execution.controller_log import COLUMNS, ControllerRows
from scara_control.execution.experiment import Experiment
from scara_control.execution.log import RunLog
from scara_control.execution.sequencing.joined import task_of
from scara_control.execution.sequencing.record import KEPT_SECONDS, Record
from scara_control.model.kinematics import Array, tool_poses
from scara_control.model.trajectory import Trajectory
from scara_control.ros.clients.recording import Recording, driver_log, simulated_log
from scara_control.ros.clients.run_client import RunClient
from scara_control.ros.wire import controller_log, journal
from scara_control.simulation.reacting import with_parts
from scara_control.simulation.scripts import NO_SCRIPTS
from scara_control.simulation.world import World
from scara_control.timing.plan import Plan


@dataclass
class _Motion:
    """``series`` are the setpoints by their first times, of which ``accepted`` has those in use."""

    series: dict[float, Trajectory] = field(default_factory=dict)
    accepted: set[float] = field(default_factory=lambda: {0.0})
    batches: list[Array] = field(default_factory=list)

    def joints(self) -> Trajectory:
        parts = [self.series[time] for time in sorted(self.accepted & self.series.keys())]
        ends = [*(part.time[0] for part in parts[1:]), np.inf]
        kept = (p[: int(np.searchsorted(p.time, end))] for p, end in zip(parts, ends, strict=True))
        return _concatenated(list(kept))


class ReactingClient(RunClient):
    def __init__(
        self, observer: Observer, experiment: Experiment, plan: Plan, recovers: bool
    ) -> None:
        super().__init__(observer, experiment, plan)
        self._recovers, self._record = recovers, Record(experiment.payload)
        self._motions: dict[int, _Motion] = {}
        self._ours: list[int] = []
        self._columns = list(COLUMNS)
        self._world: World | None = None
        self._goals.watch_progress()
        controller_log.subscribe(observer.node, self._on_batch)
        self._journal = observer.node.create_subscription(
            DiagnosticStatus, journal.TOPIC, self._on_entry, qos.LATCHED_QUEUE
        )

    def recording(self, fault: str | None = None) -> RunLog | None:
        """Between the motions the controller logs nothing, and a simulated plant goes on."""
        known = [(self._starts.get(s), self._motions.get(s)) for s in self._ours]
        motions = [
            (start, m) for start, m in known if start and m and m.batches and 0.0 in m.series
        ]
        if not motions:
            return None
        start_ns, tables, followed = motions[0][0], list[Array](), []
        for begin_ns, motion in motions:
            rows = np.concatenate(motion.batches)
            rows[:, 0] += begin_ns - start_ns
            rows = rows[np.diff(rows[:, 0], prepend=tables[-1][-1, 0] if tables else -1) > 0]
            if len(rows):
                seen = ControllerRows.of(rows)
                followed.append(as_followed(motion.joints(), seen.time, seen.path_time, seen.rate))
                tables.append(rows)
        last_ns = round(self._record.entries[-1].time * 1e9) - start_ns
        if self._simulated and last_ns > tables[-1][-1, 0] + 1e8:
            # The program ended in a wait, during which the plant has held the last setpoint.
            tables.append(tables[-1][-1:].copy())
            tables[-1][0, 0] = last_ns - 5e7
            followed.append(replace(followed[-1][-1:], time=tables[-1][:, 0] / 1e9))
        joints, g = _concatenated(followed), self._experiment.robot.geometry
        seen = ControllerRows.of(np.concatenate(tables), self._columns[len(COLUMNS) :])
        if len(seen.time) < 2:
            return None
        seen = replace(seen, path_time=seen.time, rate=np.ones(len(seen.time)))
        recording = Recording(task_of(g, joints), joints, (), seen, self._controller, fault)
        if self._simulated:
            log = simulated_log(self._experiment, recording, self._observer, start_ns, True)
        else:
            log = driver_log(self._experiment, recording)
        log = log and self._record.added_to(log, start_ns / 1e9)
        if log and (world := self._world):
            world.advance(start_ns / 1e9 + float(log.task.time[-1]) - world.start)
            return with_parts(log, world, tool_poses(g, log.position), start_ns / 1e9 - world.start)
        return log

    def _send(self, approach: bool) -> str:
        return self._goals.recover() if self._recovers else super()._send(approach)

    def _fraction_moved(self) -> float:
        news = self._goals.news(self._goal) if self._goal else None
        return min(float(news.values.get("progress", 0)), 0.99) if news else 0.0

    @property
    def _has_begun(self) -> bool:
        return self._goal_state == states.RUNNING

    def _await_logs(self) -> None:
        entries, plant = self._record.entries, self._observer.log
        if self._goal_state != states.REFUSED:
            self._linger(lambda: bool(entries) and entries[-1].kind == "end")
        if self._ours:
            motion = self._motions.setdefault(self._motion, _Motion())
            self._linger(lambda: sum(map(len, motion.batches)) == self._lengths.get(self._motion))
        super()._await_logs()
        if self._simulated and entries:
            self._linger(lambda: plant.ticks_since(round(entries[-1].time * 1e9)) > 0)

    @property
    def _motion(self) -> int:
        return self._ours[-1] if self._ours else -1

    def _on_entry(self, message: DiagnosticStatus) -> None:
        if message.name != self._goal:
            return
        self._record.add(entry := journal.from_message(message))
        if entry.kind == "motion":
            self._ours.append(entry.values["stamp"])
            self._forget_before(round((entry.time - KEPT_SECONDS) * 1e9))
        elif entry.kind == "start" and self._simulated and not self._recovers:
            # The planner's world has the same seed and hears the same journal, so this is its twin.
            devices = devices_in_force(
                self._experiment.settings.planner.cell, self._plan.program.devices
            )
            self._world = World(devices, entry.time, 0, NO_SCRIPTS)
        if self._world:
            self._world.hear(entry)

    def _forget_before(self, time_ns: int) -> None:
        while self._starts.get(self._ours[0], time_ns) < time_ns:
            stamp = self._ours.pop(0)
            for known in (self._motions, self._starts, self._lengths):
                known.pop(stamp, None)
            self._observer.log.forget_before(time_ns)

    def _on_batch(self, motion: int, columns: list[str], rows: Array) -> None:
        self._columns = columns
        self._motions.setdefault(motion, _Motion()).batches.append(rows)

    def _on_joints(self, motion: int, windows: list[Trajectory]) -> None:
        series = self._motions.setdefault(motion, _Motion()).series
        series[float(windows[0].time[0])] = Trajectory.join(windows)

    def _on_status(self, news: status.Status) -> None:
        super()._on_status(news)
        while self._splices:
            motion, time = self._splices.popitem()
            self._motions.setdefault(motion, _Motion()).accepted.add(time)


def _concatenated(parts: list[Trajectory]) -> Trajectory:
    return Trajectory(*map(np.concatenate, zip(*(part.arrays for part in parts), strict=True)))
