"""How a node's process ends, and how far it can be heard."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from plant_ros import discovery
from plant_ros.graph import NodeSpec, ros_arguments, run_graph

NODE = '''
import ctypes, os, pathlib, sys, time
from plant_ros.executable import run_executable

FOLDER = pathlib.Path(__file__).parent


class Braking:
    """Needs its timer to fire 20 times, and the file 'go', before it may end."""

    def __init__(self, node):
        self.calls, self.asked_at = 0, None
        node.create_timer(0.01, self.count)
        (FOLDER / f"{sys.argv[1]}.started").write_text(str(os.getpid()))

    def count(self):
        self.calls += 1

    def wind_down(self):
        self.asked_at = self.calls if self.asked_at is None else self.asked_at
        (FOLDER / f"{sys.argv[1]}.asked").touch()
        return self.calls > self.asked_at + 20 and (FOLDER / "go").exists()

    def close(self):
        (FOLDER / f"{sys.argv[1]}.ended").write_text(str(time.monotonic()))


class Deadlocked(Braking):
    """Hangs on leaving as Fast DDS can: in C, with Python's lock, and deaf to signals."""

    def __init__(self, node):
        super().__init__(node)
        node.destroy_node = lambda: ctypes.PyDLL(None).sleep(600)


sys.exit(run_executable(sys.argv[1], "__main__:" + os.environ.get("KIND", "Braking")))
'''


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture
def folder(ros, tmp_path, monkeypatch):
    (tmp_path / "braking.py").write_text(NODE)
    monkeypatch.chdir(tmp_path)
    yield tmp_path
    (tmp_path / "go").touch()


def test_no_signal_and_no_closed_pipe_cuts_a_wind_down_short(folder):
    command = [sys.executable, "-m", "braking", "a", *ros_arguments("/ending")]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True)
    until((folder / "a.started").exists)
    process.stderr.close()
    names = ("INT", "INT", "TERM", "HUP", "QUIT", "TSTP", "USR1", "ALRM", "PIPE", "RTMIN")
    for name in names:
        process.send_signal(getattr(signal, f"SIG{name}"))
        time.sleep(0.03)
    until((folder / "a.asked").exists)
    assert process.poll() is None
    (folder / "go").touch()
    # Signals go on coming while the interpreter shuts down.
    until(lambda: process.terminate() or process.poll() is not None)
    assert (process.returncode, (folder / "a.ended").exists()) == (0, True)


def test_a_node_ends_even_if_leaving_dds_hangs(folder, spawn, monkeypatch):
    monkeypatch.setenv("KIND", "Deadlocked")
    process = spawn("braking", "a", *ros_arguments("/ending"))
    (folder / "go").touch()
    until((folder / "a.started").exists)
    process.terminate()
    assert process.wait(60) == 0


def test_a_graph_ends_its_controller_first_however_long_that_takes(folder, monkeypatch):
    from plant_ros import graph

    nodes = [NodeSpec("plant", "", "braking", {}), NodeSpec("controller", "", "braking", {}, True)]
    (folder / "go").touch()
    # The controller takes longer than this, and a node that does not wind down is then killed.
    monkeypatch.setattr(graph, "_SECONDS_TO_STOP", 0.1)
    with run_graph(nodes, "/ending"):
        until(lambda: len(list(folder.glob("*.started"))) == 2)
    ended = (folder / "controller.ended").stat().st_mtime
    asked = folder / "plant.asked"
    assert not asked.exists() or asked.stat().st_mtime >= ended
    assert not psutil.pid_exists(int((folder / "plant.started").read_text()))


def test_a_node_started_directly_listens_on_the_loopback_alone_and_by_udp(folder):
    """A sourced ROS sets SUBNET for everybody, which is not a user's request."""
    environment = {k: v for k, v in os.environ.items() if k != discovery.REQUEST_VARIABLE}
    environment |= {discovery.RANGE_VARIABLE: "SUBNET"}
    command = [sys.executable, "-m", "braking", "a", *ros_arguments("/confined")]
    with psutil.Popen(command, env=environment) as process:
        try:
            until((folder / "a.started").exists)
            sockets = getattr(process, "net_connections", None) or process.connections
            assert {one.laddr.ip for one in sockets("inet")} == {"127.0.0.1"}
            assert not [m.path for m in process.memory_maps() if m.path.startswith("/dev/shm/fast")]
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("variables", "simulation", "with_driver"),
    [
        ({}, "LOCALHOST", "LOCALHOST"),
        ({discovery.RANGE_VARIABLE: "SUBNET"}, "LOCALHOST", "SUBNET"),
        ({discovery.REQUEST_VARIABLE: "subnet"}, "SUBNET", "SUBNET"),
        ({"ROS_DISTRO": "humble", discovery.HUMBLE_VARIABLE: "0"}, "LOCALHOST", "SUBNET"),
        ({"ROS_DISTRO": "humble", discovery.HUMBLE_VARIABLE: "1"}, "LOCALHOST", "LOCALHOST"),
    ],
)
def test_the_range_that_is_chosen(monkeypatch, variables, simulation, with_driver):
    monkeypatch.setattr(os, "environ", variables)
    assert [discovery.chosen_range(peers) for peers in (False, True)] == [simulation, with_driver]
    humble_is_confined = discovery.environment("LOCALHOST").get(discovery.HUMBLE_VARIABLE) == "1"
    assert humble_is_confined == ("ROS_DISTRO" in variables)


def test_a_process_that_has_had_a_node_falls_back_on_ros_own_confinement(ros):
    """Fast DDS would ignore our profile there, and leave the node open to the network."""
    code = (
        "import os, rclpy; from plant_ros.discovery import *\n"
        "rclpy.init(); rclpy.create_node('theirs'); rclpy.shutdown()\n"
        "with joining_dds(): print(os.environ[RANGE_VARIABLE])"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], text=True, timeout=60)
    assert printed == "LOCALHOST\n"
