"""A whole cell in one process: the planner's logic, the controller, the plant and its world.

These are the objects that the nodes wrap. Their messages take one tick, and planning takes no time.
"""

from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from experiment_io.errors import RefusedError, ScaraControlError
from scara_control.execution.controller import Controller, Setpoints
from scara_control.execution.controller_log import BATCH_NS
from scara_control.execution.dispatcher import CHECK_SECONDS, Dispatcher
from scara_control.execution.effort_output import EffortOutput
from scara_control.execution.experiment import Experiment
from scara_control.execution.goals import Goal
from scara_control.execution.link import ControllerStatus
from scara_control.execution.motion import solve_plan
from scara_control.execution.sampling import UNKNOWN, Sampler
from scara_control.execution.sequencing.peripherals import Peripherals
from scara_control.execution.states import WAITING
from scara_control.model.kinematics import Vector, padded
from scara_control.model.load import Event, Load
from scara_control.model.trajectory import Trajectory
from scara_control.settings.driver import PLANT, TRAJECTORY, DriverSettings
from scara_control.settings.start import StartSettings
from scara_control.simulation.plant import make_plant
from scara_control.simulation.servo_loop import ServoLoop
from scara_control.timing.plan import Plan

_EPOCH_NS, _STATE_NS = 10**9, 10_000_000


class TorqueLoop:
    """The controller on the simulated plant. It is the controller's port too."""

    def __init__(self, experiment: Experiment, start: Vector, listener: "CellLoop") -> None:
        robot, settings, load = (
            experiment.robot,
            experiment.settings,
            Load(experiment.assumed_payload),
        )
        self.plant = make_plant(
            experiment.plant_robot,
            experiment.payload,
            settings.plant,
            start,
            settings.loop.period_ns,
        )
        output = EffortOutput(robot, load, settings.controller, self, self.now_ns)
        limits = settings.supervisor, DriverSettings(), StartSettings(True, 0.0)
        self.controller = Controller(robot, load, limits, output, listener, self.now_ns)
        self._sampler, self.effort = Sampler(simulated=True), UNKNOWN
        self._command: Vector | None = None

    def now_ns(self) -> int:
        return _EPOCH_NS + self.plant.tick * self.plant.period_ns

    def tick(self) -> None:
        now_ns, (q, v), self._command = self.now_ns(), self.plant.sense(), None
        sample = self._sampler.take(now_ns, now_ns, padded(q), padded(v) if v else UNKNOWN, UNKNOWN)
        if self.controller.state == WAITING:
            self.controller.open(self.plant.period_ns, sample)
        self.controller.tick(sample)
        self.effort = self.plant.step(self._command)

    def send(self, stamp_ns: int, effort: Vector) -> None:
        self._command = effort

    def set_load(self, stamp_ns: int, load: Load) -> None:
        self.plant.set_load(load)


class CellLoop:
    """Is the dispatcher's link, and the controller's listener."""

    reaches_clik = True

    def __init__(self, experiment: Experiment, start: Vector) -> None:
        self._experiment, self._values = experiment, dict[str, Any]()
        self._mail: deque[Callable[[], object]] = deque()
        self._rows: list[Vector] = []
        self._rows_due_ns, self._events = 0.0, 0
        is_servoed = experiment.settings.driver.driver == TRAJECTORY
        self._driver = TRAJECTORY if is_servoed else PLANT
        self.arm = (ServoLoop if is_servoed else TorqueLoop)(experiment, start, self)
        self.plant, self.controller = self.arm.plant, self.arm.controller
        self.cell = Peripherals(lambda: self.arm.now_ns() / 1e9)
        self.dispatcher = Dispatcher(experiment, self, self.arm.now_ns, self.cell)
        self._state_ticks = max(_STATE_NS // self.plant.period_ns, 1)
        self._check_ticks = round(CHECK_SECONDS * 1e9 / self.plant.period_ns)

    def tick(self) -> None:
        self.arm.tick()
        for _ in range(len(self._mail)):
            self._mail.popleft()()
        if self.plant.tick % self._state_ticks == 0 and self.controller.state != WAITING:
            feedback = self.controller.supervision.feedback
            self.dispatcher.on_arm(feedback.position, feedback.velocity)
        if self.plant.tick % self._check_ticks == 0:
            self.on_status(self.controller.state)
            self.dispatcher.check()
        self.dispatcher.poll()

    def send_plan(self, motion: int, plan: Plan) -> None:
        q, load = self.controller.supervision.feedback.position, self.controller.load
        joints = solve_plan(self._experiment, plan, q, load)
        self._post(self.dispatcher.on_setpoints, motion, [joints])
        self.send_joints(motion, joints, plan.events)

    def send_joints(self, motion: int, joints: Trajectory, events: Sequence[Event]) -> None:
        self._post(self._submit, Setpoints(motion, [joints], events))

    def halt(self) -> None:
        self._post(self.controller.stop, "the goal was canceled", False)

    def announce(self, goal: Goal) -> None:
        """Whoever has submitted a goal holds it."""

    def show(self, plan: Plan, notes: Sequence[str]) -> None:
        """Nobody watches."""

    def on_status(self, state: str, **values: object) -> None:
        known = self._values = self._values | values
        if "start_ns" in values:
            self._rows_due_ns = self._events = 0
        elif "ticks" in values:
            self._flush()
        status = ControllerStatus(state, self._driver, self.controller.load)
        stated: dict[str, Any] = {
            key: known[key] for key in status._fields if known.get(key, "") != ""
        }
        self._post(self.dispatcher.on_controller, status._replace(**stated))

    def on_refusal(self, error: ScaraControlError, motion: int) -> None:
        self._post(self.dispatcher.on_refusal, motion, str(error))

    def on_event(self, event: Event) -> None:
        if isinstance(self.arm, ServoLoop):
            self.arm.on_event(event)
        self._events += 1
        self._post(self.dispatcher.on_event, self._values["motion"], self._events, event.outputs)

    def on_row(self, row: Vector) -> None:
        self._rows.append(row)
        if row[0] >= self._rows_due_ns:
            self._rows_due_ns = row[0] + BATCH_NS
            self._flush()

    def _flush(self) -> None:
        if self._rows:
            self._post(self.dispatcher.on_rows, self._values["motion"], np.array(self._rows))
            self._rows = []

    def _submit(self, setpoints: Setpoints) -> None:
        try:
            self.controller.submit(setpoints)
        except RefusedError as error:
            self.on_refusal(error, setpoints.motion)

    def _post(self, receive: Callable[..., object], *arguments: object) -> None:
        self._mail.append(partial(receive, *arguments))
