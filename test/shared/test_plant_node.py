"""How the shared plant node keeps time, with its controller and its clock in the test's hands."""

import types
from functools import partial

import numpy as np
import pytest

from plant_ros.pacing import Pace

PERIOD_NS = 1_000_000


class Integrator:
    """Its position is the sum of all efforts, so it shows any tick that took an old one."""

    names, period_ns, velocity = ("x",), PERIOD_NS, (0.0,)
    tick, position = 0, (0.0,)

    def step(self, effort):
        self.tick += 1
        self.position = (self.position[0] + (effort or (0.0,))[0],)
        return effort or (0.0,)


class Rig:
    """Time passes only in `run`, which fires the node's timers. Topics are plain calls."""

    def __init__(self, node, monkeypatch, build=None):
        from plant_ros import plant_node
        from plant_ros.joint_wire import JointEncoder

        self.now_ns, self._timers, self.plant = 10**18, [], Integrator()
        self._encode = JointEncoder(["x"]).encode
        clock = types.SimpleNamespace(monotonic_ns=lambda: self.now_ns)
        clock.monotonic = clock.perf_counter = lambda: self.now_ns / 1e9
        monkeypatch.setattr(plant_node, "time", clock)
        monkeypatch.setattr(plant_node, "wall_clock", lambda: clock.monotonic_ns)
        monkeypatch.setattr(
            plant_node, "create_steady_timer", lambda _, *timer: self._timers.append(timer)
        )
        self.node = (build or plant_node.PlantNode)(node, self.plant, 0)
        self._send = next((s.callback for s in node.subscriptions if "commands" in s.topic), None)
        self.stamps = []
        feedback = self.node._feedback
        send = feedback.send
        feedback.send = lambda stamp, *state: (self.stamps.append(stamp), send(stamp, *state))
        self.run(1)

    def command(self, effort, stamp=None):
        self._send(self._encode(self.stamps[-1] if stamp is None else stamp, effort=[effort]))

    def run(self, milliseconds, effort=None):
        for _ in range(milliseconds):
            if effort is not None:
                self.command(effort)
            self.now_ns += PERIOD_NS
            for period, callback in self._timers:
                if self.now_ns % round(period * 1e9) == 0:
                    callback()

    @property
    def report(self):
        _, text, figures = self.node._report()
        return types.SimpleNamespace(text=text, **figures)


@pytest.fixture
def make_node(probe):
    from rclpy.node import Node
    from rclpy.parameter import Parameter

    nodes = []

    def make(name, **parameters):
        overrides = [Parameter(key, value=value) for key, value in parameters.items()]
        nodes.append(Node(name, parameter_overrides=overrides))
        probe.node.executor.add_node(nodes[-1])
        return nodes[-1]

    yield make
    for node in nodes:
        probe.node.executor.remove_node(node)
        node.destroy_node()


@pytest.fixture
def rig(make_node, monkeypatch):
    return lambda **parameters: Rig(make_node("plant", **parameters), monkeypatch)


def test_a_prompt_controller_runs_on_the_clock_with_no_late_tick(rig):
    loop = rig()
    loop.run(100, effort=1.0)
    assert (loop.plant.position, loop.plant.tick) == ((100,), 101)
    assert (loop.report.ticks, loop.report.late_ticks, loop.report.real_time_factor) == (100, 0, 1)


def test_the_plant_waits_for_a_late_command_and_says_so(rig):
    loop = rig()
    loop.run(99, effort=1.0)
    loop.run(300)
    assert (loop.plant.position, loop.report.text) == ((99,), "running")
    assert loop.stamps.count(loop.stamps[-1]) > 10, "the state may have been lost, so it repeats"
    # Of the 300 ms it makes up for 21 ticks, each under an answer of its own.
    for _ in range(21):
        loop.command(2.0)
    assert loop.plant.position == (99 + 2 * 21,)
    loop.run(100, effort=0.0)
    report = loop.report
    assert (report.late_ticks, report.skipped_s) == (21, pytest.approx(0.279))
    assert report.real_time_factor == pytest.approx(221 / 500)


def test_told_never_to_wait_it_holds_the_last_effort_and_then_brakes(rig):
    loop = rig(max_wait=0.0)
    loop.run(1, effort=1.0)
    loop.run(300)
    assert (loop.plant.position, loop.plant.tick) == ((100,), 302)
    assert (loop.report.late_ticks, loop.report.text) == (99, "braked: no valid command for 0.1 s")


def test_a_controller_that_echoes_no_stamps_is_not_waited_for(rig):
    loop = rig()
    for _ in range(10):
        loop.command(1.0, stamp=0)
        loop.run(10)
    assert (loop.plant.position, loop.report.real_time_factor) == ((100,), 1)


def test_a_dead_controller_is_given_up_and_a_new_one_is_taken(rig):
    loop = rig()
    loop.run(10, effort=1.0)
    loop.run(2100)
    assert (loop.plant.position, loop.report.text) == ((10,), "braked: no valid command for 2 s")
    tick = loop.plant.tick
    loop.run(50)
    loop.run(50, effort=1.0)
    assert (loop.plant.position, loop.plant.tick) == ((60,), tick + 100)


@pytest.mark.parametrize(("commanded", "ends"), [(0, 0), (1000, 1300), (9000, 4000)])
def test_asked_to_end_it_outlasts_its_controller_but_not_for_ever(rig, commanded, ends):
    loop, elapsed = rig(), 0
    loop.run(1, effort=0.0 if commanded else None)
    while not loop.node.wind_down():
        loop.run(1, effort=0.0 if elapsed < commanded else None)
        loop.run(9)
        elapsed += 10
    assert elapsed == pytest.approx(ends, abs=20)


def test_a_self_driven_plant_counts_the_ticks_that_it_catches_up_on(make_node, monkeypatch):
    from plant_ros.self_driven import SelfDrivenPlantNode

    loop = Rig(make_node("plant"), monkeypatch, partial(SelfDrivenPlantNode, service="go"))
    loop.run(9)
    loop.now_ns += 30 * PERIOD_NS
    loop.run(10)
    assert (loop.report.ticks, loop.report.late_ticks) == (50, 30)


def test_the_schedule_follows_a_clock_that_starts_late_and_goes_back():
    readings = iter([0, 0, 5 * 10**9, 5 * 10**9 + 3 * PERIOD_NS, 10**9, 10**9 + PERIOD_NS])
    pace = Pace(PERIOD_NS, readings.__next__)
    assert [pace.ticks_due(tick) for tick in (0, 0, 0, 3, 3)] == [0, 0, 3, 0, 1]
    assert pace.stamp_ns(3) == 10**9


def test_one_plants_clock_drives_another(probe, make_node):
    from sensor_msgs.msg import JointState

    from plant_ros.joint_wire import JointEncoder
    from plant_ros.plant_node import PlantNode

    leader, follower = Integrator(), Integrator()
    leading = PlantNode(
        make_node("leader", lockstep=True, publish_clock=True, clock_rate=1000.0), leader, 0
    )
    node = make_node("follower", use_sim_time=True)
    PlantNode(node, follower, 0)
    states = probe.listen(JointState, "joint_states")
    start_ns = probe.until(lambda: node.get_clock().now().nanoseconds)
    probe.until(lambda: len(states) > 10)
    assert (start_ns, follower.tick) == (leading._feedback.stamp_ns, 0)
    for _ in range(40):
        leading._on_command(JointEncoder(["x"]).encode(leading._feedback.stamp_ns, effort=[1.0]))
    probe.until(lambda: follower.tick >= 40)
    del states[:]
    probe.until(lambda: len(states) > 6)
    assert follower.tick == 40
    stamps = np.array([s.header.stamp.sec * 10**9 + s.header.stamp.nanosec for s in states[-3:]])
    assert (stamps == start_ns + 40 * PERIOD_NS).all()
