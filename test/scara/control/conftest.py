"""The controller on a fake clock, with the shipped settings, against the mock drivers."""

import heapq
import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import cKDTree

from scara_control.execution.controller import Controller, Setpoints
from scara_control.execution.controller_log import ControllerRows
from scara_control.execution.effort_output import EffortOutput
from scara_control.execution.experiment import Experiment
from scara_control.execution.motion import prepare_motion
from scara_control.execution.sampling import UNKNOWN, Sample, Sampler
from scara_control.model.kinematics import padded, tool_poses
from scara_control.model.load import Load
from scara_control.programs.program import parse_program
from scara_control.settings import load_settings
from scara_control.settings.start import StartSettings
from scara_control.simulation.mock.feedback import MockFeedback
from scara_control.simulation.plant import make_plant
from scara_control.simulation.servo_loop import ServoLoop

MS = 10**6
TOPICS = {"driver__states": "/states", "driver__commands": "/commands"}
CARRY = """
units: {length: mm, angle: deg}
start: {x: 720, y: -400, z: 150, yaw: 0}
moves:
  - {gripper: close}
  - dwell: 0.3
  - {jump: {x: 740, y: 250, z: 100, yaw: 30}, lift: 60}
  - {gripper: open}
  - dwell: 0.1
  - {jump: {x: 720, y: -400, z: 150, yaw: 0}, lift: 60}
"""


class Rig:
    """What both rigs share. ``positions`` has the arm's truth, and ``events`` where each fired."""

    def _record(self, experiment, motion):
        self.experiment, self.motion, self.robot = experiment, motion, experiment.robot
        self.positions, self.events = [], []

    def start(self):
        self.run(0.01)
        self.controller.submit(Setpoints(self.now_ns(), [self.motion.joints], self.motion.events))
        self.stamp = self.now_ns()
        return self.until(lambda: self.state == "moving" or self.refusal)

    @property
    def state(self):
        return self.controller.state

    @property
    def log(self):
        return ControllerRows.of(np.array(self.rows))

    def run(self, seconds):
        for _ in range(round(seconds * 1e9 / self.plant.period_ns)):
            self.tick()
        return self

    def until(self, condition, seconds=20):
        end_ns = self.now_ns() + seconds * 1e9
        while not condition():
            assert self.now_ns() < end_ns, (self.state, self.controller.cause)
            self.tick()
        return self

    def run_to(self, path_time):
        return self.until(lambda: self.controller.supervision.clock.path_ns >= path_time * 1e9)

    def finish(self):
        return self.until(lambda: self.state in ("ready", "stopped"))

    def off_path(self, joints):
        """Return how far the tool gets from the planned path, in m."""
        planned = self.motion.joints
        dense = planned.at(np.linspace(0, planned.time[-1], 20 * len(planned))).position
        path, tool = (tool_poses(self.robot.geometry, np.array(q))[:, :3] for q in (dense, joints))
        return cKDTree(path).query(tool)[0].max()

    def _note_event(self, event):
        self.events.append((event, self.plant.position))


class Servoed(ServoLoop, Rig):
    """``delay`` gives each trajectory's time on its way, and ``commands`` is the driver's own."""

    def __init__(self, experiment, motion, delay=lambda: 0.0, ideal=False):
        super().__init__(experiment, motion.start)
        self._record(experiment, motion)
        self.delay, self.commands, self.sent, self._on_the_way = delay, [], [], []
        self._order = itertools.count()
        if ideal:
            self._be_ideal()

    def _be_ideal(self):
        """As ros2_control's mock hardware: the arm is wherever it is told to be."""
        plant, controller = self.plant, self.driver.controller

        def step(command):
            plant.tick, plant.position = plant.tick + 1, command
            return UNKNOWN

        self.driver.effort = lambda elapsed_ns: controller.update(elapsed_ns, plant.position)
        plant.step, plant.sense = step, lambda: (plant.position, None)

    def deliver(self, request):
        self.sent.append(request)
        last_ns = max((due_ns for due_ns, *_ in self._on_the_way), default=0)
        due_ns = max(self.now_ns() + round(self.delay() * 1e9), last_ns)
        heapq.heappush(self._on_the_way, (due_ns, next(self._order), request))

    def tick(self):
        while self._on_the_way and self._on_the_way[0][0] <= self.now_ns():
            super().deliver(heapq.heappop(self._on_the_way)[2])
        if self.feedback.fault == "silent" and self.plant.tick % 2:
            self.controller.tick(Sample(self.now_ns(), 0, self.now_ns(), None))
        super().tick()
        self.positions.append(self.plant.position)
        self.commands.append(self.driver.controller.desired.position)

    def without_controller(self, seconds):
        """Let time pass while our process is held up, or dead."""
        self.controller.tick = lambda _: None
        self.run(seconds)
        del self.controller.tick
        return self

    def on_event(self, event):
        super().on_event(event)
        self._note_event(event)


class Torqued(Rig):
    """An arm that keeps its last effort, until its ``watchdog``, if any, closes the brakes."""

    def __init__(self, experiment, motion, watchdog=0.1):
        self._record(experiment, motion)
        robot, settings = experiment.robot, experiment.settings
        self.plant = make_plant(robot, experiment.payload, settings.plant, motion.start, MS)
        self.feedback = MockFeedback(robot, MS, settings.mock)
        self.rows, self.refusal, self.status, self.braked = [], None, {}, []
        self.is_held_up = self.is_stalled = False
        self._watchdog, self._command, self._commanded_ns = watchdog or math.inf, None, 0
        self._effort, self._sampler = (0.0,) * 4, Sampler(settings.driver.driver == "plant")
        load = Load(experiment.assumed_payload)
        output = EffortOutput(robot, load, settings.controller, self, self.now_ns)
        start = StartSettings(True, 0.0 if settings.driver.driver == "plant" else 0.25)
        limits = settings.supervisor, settings.driver, start
        self.controller = Controller(robot, load, limits, output, self, self.now_ns)

    def now_ns(self):
        return 10**9 + self.plant.tick * MS

    def tick(self):
        now_ns = self.now_ns()
        report = self.feedback.report(now_ns, *self.plant.sense(), self._effort)
        if not self.is_held_up:
            sample = Sample(now_ns, 0, now_ns, None)
            if report:
                state = (padded(field) if field else UNKNOWN for field in report[1:])
                sample = self._sampler.take(report[0], now_ns, *state)
            if self.state == "waiting" and sample.position:
                self.controller.open(MS, sample)
            self.controller.tick(sample)
        if now_ns - self._commanded_ns > self._watchdog * 1e9:
            self._command = None
        self.braked.append(self._command is None or self.is_stalled)
        self._effort = self.plant.step(None if self.braked[-1] else self._command)
        self.positions.append(self.plant.position)

    def send(self, stamp_ns, effort):
        self._command, self._commanded_ns = effort, self.now_ns()

    def set_load(self, stamp_ns, load):
        self.plant.set_load(load)

    def on_status(self, state, **values):
        self.status |= values

    def on_refusal(self, error, motion):
        self.refusal = error

    def on_event(self, event):
        self._note_event(event)

    def on_row(self, row):
        self.rows.append(row)


@pytest.fixture(scope="session")
def plan():
    """Return an experiment with these options, and a program's motion. Plans are kept."""
    robots, motions = {}, {}

    def make(text, robot=None, timing="program", presets=None, **options):
        if (robot, timing) not in robots:
            robots[robot, timing] = Experiment.load(robot, planner__timing=timing)
        bare = robots[robot, timing]
        if (text, robot, timing) not in motions:
            motions[text, robot, timing] = prepare_motion(bare, parse_program(text, "test"))
        settings = load_settings(presets).overridden(options)
        return replace(bare, settings=settings), motions[text, robot, timing]

    return make


@pytest.fixture
def servoed(plan):
    def make(text=CARRY, presets=None, delay=lambda: 0.0, ideal=False, **options):
        usual = {} if presets else {"driver__driver": "trajectory", **TOPICS}
        return Servoed(*plan(text, presets=presets, **usual | options), delay, ideal)

    return make


@pytest.fixture
def torqued(plan):
    def make(text=CARRY, driver="effort", watchdog=0.1, **options):
        return Torqued(*plan(text, driver__driver=driver, **options), watchdog)

    return make
