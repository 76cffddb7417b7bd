"""A plant that waits for a node outside its loop, with the topics replaced by calls."""

from types import SimpleNamespace

import pytest

MS = 10**6


class Wires:
    """Stands in for a node. Messages wait until `deliver`."""

    def __init__(self):
        self._receivers, self._mail = {}, []

    def create_publisher(self, kind, topic, qos):
        return SimpleNamespace(publish=lambda message: self._mail.append((topic, message)))

    def create_subscription(self, kind, topic, receive, qos):
        self._receivers[topic] = receive

    def deliver(self):
        while self._mail:
            topic, message = self._mail.pop(0)
            self._receivers[topic](message)


def test_a_plant_keeps_to_the_horizon_until_it_is_freed_or_its_patience_ends(ros, monkeypatch):
    from plant_ros import horizon

    wall = SimpleNamespace(now=0.0)
    monkeypatch.setattr(horizon, "time", SimpleNamespace(monotonic=lambda: wall.now))
    wires, heard = Wires(), []
    plant, planner = (
        horizon.Horizon(wires, 2, lambda: None),
        horizon.Pacesetter(wires, heard.append),
    )
    assert plant.ticks_left(1000 * MS, MS) is None
    planner.start(1.0)
    wires.deliver()
    assert [plant.ticks_left(ms * MS, MS) for ms in (1000, 1015, 1020, 1020)] == [20, 5, 0, 0]
    wires.deliver()
    assert (heard[-1], plant.ticks_left(1020 * MS, MS)) == (pytest.approx(1.02), 20)
    wall.now = 2.1
    assert plant.ticks_left(1500 * MS, MS) is None
    wires.deliver()
    assert plant.ticks_left(1500 * MS, MS) == 20
    planner.stop()
    wires.deliver()
    assert plant.ticks_left(1500 * MS, MS) is None
