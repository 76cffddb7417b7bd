"""The controller on a mock trajectory driver, in one process and on the simulation's clock."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from experiment_io.errors import RefusedError, RunFaultError, ScaraControlError
from experiment_io.progress import Progress
from scara_control.control.reference import Reference
from scara_control.execution.controller import Controller, Listener, Setpoints
from scara_control.execution.controller_log import ControllerRows, driven_log
from scara_control.execution.experiment import Experiment
from scara_control.execution.log import RunLog
from scara_control.execution.motion import Motion, check_fits_a_loop
from scara_control.execution.sampling import UNKNOWN, Sampler
from scara_control.execution.splices import Splice, spliced_task
from scara_control.execution.states import READY, STOPPED, WAITING
from scara_control.execution.trajectory_output import TrajectoryCommand, TrajectoryOutput
from scara_control.model.kinematics import Vector, padded
from scara_control.model.load import Event, Load
from scara_control.model.trajectory import Trajectory
from scara_control.settings.start import StartSettings
from scara_control.simulation.mock.driver import MockTrajectoryDriver, make_servoed_plant
from scara_control.simulation.mock.feedback import MockFeedback
from scara_control.simulation.mock.splines import Point, Request
from scara_control.simulation.plant import ScaraPlant

# A stamp of 0 would mean "now" to the driver.
_EPOCH_NS = 10**9


class ServoLoop:
    """Is the controller's listener and its port too. ``rows`` is the controller's log."""

    def __init__(
        self, experiment: Experiment, start: Vector, listener: Listener | None = None
    ) -> None:
        robot, settings = experiment.robot, experiment.settings
        # The node would switch blending off, and its conversion would only undo the mock's.
        mock = replace(settings.mock, blend=False, motor_positions=False)
        self.rows: list[Vector] = []
        self.refusal: ScaraControlError | None = None
        self.takes_efforts, self.complaint = mock.feed_forward, ""
        self.plant = make_servoed_plant(
            experiment.plant_robot,
            experiment.payload,
            settings.plant,
            start,
            settings.loop.period_ns,
            mock.feed_forward,
        )
        self.feedback = MockFeedback(robot, self.plant.period_ns, mock)
        self.driver = MockTrajectoryDriver(
            experiment.plant_robot, experiment.payload, self.plant, self.feedback, mock
        )
        load = Load(experiment.assumed_payload)
        output = TrajectoryOutput(robot, load, settings.driver, self, self.now_ns)
        limits = settings.supervisor, settings.driver, StartSettings()
        self.controller = Controller(robot, load, limits, output, listener or self, self.now_ns)
        self._sampler, self.effort = Sampler(), UNKNOWN
        self._knows_efforts = not experiment.plant_robot.problems

    def now_ns(self) -> int:
        return _EPOCH_NS + self.plant.tick * self.plant.period_ns

    def tick(self) -> None:
        plant, now_ns = self.plant, self.now_ns()
        if plant.tick % self.feedback.ticks_per_state == 0:
            q, v = (
                plant.sense() if isinstance(plant, ScaraPlant) else (plant.position, plant.velocity)
            )
            if report := self.feedback.report(now_ns, q, v, self.effort[: len(q)]):
                stamp_ns, (q, v, effort) = (
                    report[0],
                    (padded(x) if x else UNKNOWN for x in report[1:]),
                )
                sample = self._sampler.take(stamp_ns, now_ns, q, v, effort)
                if self.controller.state == WAITING:
                    self.controller.open(self.feedback.ticks_per_state * plant.period_ns, sample)
                self.controller.tick(sample)
        applied = plant.step(self.driver.effort(plant.period_ns))
        self.effort = applied if self._knows_efforts else UNKNOWN

    def send(self, command: TrajectoryCommand, in_time: Callable[[], bool]) -> bool:
        size, (time, q, v, _) = len(self.plant.names), command.points.arrays
        efforts = np.empty((len(time), 0)) if command.efforts is None else command.efforts
        columns = (array[:, :size].tolist() for array in (q, v, efforts))
        points = [
            Point(round(t * 1e9), tuple(position), tuple(velocity), (), tuple(effort))
            for t, position, velocity, effort in zip(time.tolist(), *columns, strict=True)
        ]
        self.deliver(Request(self.plant.names, points, command.stamp_ns))
        return True

    def deliver(self, request: Request) -> None:
        try:
            self.driver.follow(request, self.now_ns())
        except RefusedError as error:
            self.complaint = f"the driver rejected the trajectory: {error}"

    def on_status(self, state: str, **values: object) -> None:
        """The loop asks the controller itself."""

    def on_refusal(self, error: ScaraControlError, motion: int) -> None:
        self.refusal = error

    def on_event(self, event: Event) -> None:
        if event.load is not None and isinstance(self.plant, ScaraPlant):
            self.plant.set_load(event.load)

    def on_row(self, row: Vector) -> None:
        self.rows.append(row)


def simulate_servo(
    experiment: Experiment, motion: Motion, splices: Sequence[Splice], progress: Progress
) -> RunLog:
    check_fits_a_loop(motion.plan, experiment.settings.loop.period_ns)
    reference = Reference([motion.joints], motion.events)
    for splice in splices:
        reference.splice([splice.joints], splice.events, not_before_ns=0.0)
    joints, events = Trajectory.join(reference.windows), reference.events
    loop = ServoLoop(experiment, motion.start)
    controller, plant = loop.controller, loop.plant
    truth: list[Vector] = []
    loop.tick()
    controller.submit(Setpoints(1, [joints], events))
    while not loop.rows or controller.state not in (READY, STOPPED):
        before = plant.position + plant.velocity
        loop.tick()
        if loop.refusal:
            raise loop.refusal
        if len(truth) < len(loop.rows):
            truth.append(before)
        if plant.tick % 200 == 0:
            progress("Simulating", controller.supervision.clock.path_ns / reference.end_ns)

    rows = ControllerRows.of(np.array(loop.rows))
    q, v = np.hsplit(np.array(truth), 2)
    measured = rows.position.copy()
    rows.position[:, : q.shape[1]], rows.velocity[:, : v.shape[1]] = q, v
    task = spliced_task(motion.plan.task.held_over(motion.joints.time), splices)
    log = driven_log(experiment, task, joints, events, rows, controller.cause or None)
    if log is None:
        raise RunFaultError(controller.cause)
    robot = experiment.plant_robot
    if robot.elastic_roles or not np.array_equal(measured, rows.position):
        measured = measured[np.searchsorted(rows.time, log.task.time)]
        seen = {f"q_meas.{robot.joints[j].name}": measured[:, j] for j in robot.chain_order}
        log = replace(log, columns=log.columns | seen)
    return describe_servo(experiment, log)


def describe_servo(experiment: Experiment, log: RunLog) -> RunLog:
    delay = experiment.settings.mock.servo_delay
    servo = "a mock position servo" + (f" with a delay of {delay * 1e3:g} ms" if delay else "")
    return replace(
        log,
        figures=log.figures | {"controller": "servo"},
        facts=log.facts | {"Controller": f"{servo}; the real arm's servo is its own"},
    )
