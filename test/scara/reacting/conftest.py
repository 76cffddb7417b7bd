"""Programs that react, in a whole simulated cell, with the shipped settings."""

from dataclasses import replace

import numpy as np
import pytest

from scara_control.execution.experiment import Experiment
from scara_control.execution.goals import Recovery
from scara_control.execution.sequencing.rehearsal import prepare_program
from scara_control.model.kinematics import tool_poses
from scara_control.programs.attachments import embedded
from scara_control.programs.program import parse_program
from scara_control.settings import load_settings
from scara_control.simulation.offline import simulate
from scara_control.simulation.reacting import SimulatedRun
from scara_control.simulation.scripts import Scripts

UNITS = "units: {length: mm, angle: deg}\n"


class Job(SimulatedRun):
    def __init__(self, experiment, motion, scripts):
        super().__init__(experiment, motion, scripts)
        self.robot, self.dispatcher = experiment.robot, self.loop.dispatcher
        self.goal = self.dispatcher.submit("job", motion.plan.program)
        self.events, self.joints = [], []
        on_event = self.loop.on_event
        self.loop.on_event = lambda e: (self.events.append((e, self.pose)), on_event(e))

    @property
    def pose(self):
        """In mm."""
        return 1e3 * tool_poses(self.robot.geometry, np.array([self.loop.plant.position]))[0, :3]

    def until(self, condition):
        while not condition():
            assert self.loop.plant.tick < 30_000, self.goal
            self.tick()
            self.joints.append(self.loop.plant.position)
        return self

    def finish(self):
        return self.until(lambda: self.goal.has_ended).goal.state

    def stop(self):
        self.loop.controller.stop("asked")
        assert self.finish() == "aborted"
        self.until(lambda: self.loop.controller.state == "stopped").loop.controller.reset()
        return self.until(lambda: not self.dispatcher.controller.fault)

    def send(self, target):
        self.goal = self.dispatcher.submit("next", target)
        return self

    def recover(self):
        return self.send(Recovery())


class Workshop:
    def __init__(self):
        self.light = Experiment.load("light")

    def program(self, moves, head="start: [350, -100, 200, 0]", cell=None):
        cell = f"\ncell: {embedded(UNITS + cell, 'cell.yaml')}" if cell else ""
        return parse_program(f"{UNITS}moves: {moves}\n{head}{cell}", "job.yaml")

    def prepare(self, program, presets=None, **options):
        program = self.program(program) if isinstance(program, str) else program
        experiment = replace(self.light, settings=load_settings(presets).overridden(options))
        return experiment, prepare_program(experiment, program)

    def simulate(self, program, inputs=(), parts=None, duration=None, **options):
        """Return the log, and the tool's true path in mm."""
        log = simulate(*self.prepare(program, **options), scripts=Scripts(inputs, parts, duration))
        return log, 1e3 * tool_poses(self.light.robot.geometry, log.position)[:, :3]

    def start(self, program, inputs=(), parts=None, **options):
        return Job(*self.prepare(program, **options), Scripts(inputs, parts))


@pytest.fixture(scope="session")
def shop():
    return Workshop()
