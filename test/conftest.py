"""What all tests share: commands as processes, and a DDS domain of their own."""

import contextlib
import gc
import importlib.util
import io
import itertools
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_DOMAIN_ID"] = str(10 + os.getpid() % 90)
os.environ.pop("ROS_STATIC_PEERS", None)
# A stopped program leaves its bookmark there.
_STATE = tempfile.TemporaryDirectory(prefix="scara-state-")
os.environ["XDG_STATE_HOME"] = _STATE.name

# Only a test that has already failed waits this long.
TIMEOUT = 120
_namespaces = (f"/test_{os.getpid()}_{number}" for number in itertools.count())


def _plain_module(parent, name, **path):
    """Keep launch_testing's plugin from every file but its own.

    It imports each file while its folder is listed, so a file that skips itself would take the
    whole folder with it, in silence.
    """
    return None if name.endswith("_launch.py") else pytest.Module.from_parent(parent, **path)


if hasattr(pytest, "version_tuple"):

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makemodule(module_path, parent):
        return _plain_module(parent, module_path.name, path=module_path)

else:  # Ubuntu 22.04's pytest 6

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makemodule(path, parent):
        return _plain_module(parent, path.basename, fspath=path)


def pytest_collection_modifyitems(items):
    for item in items:
        if "ros" in getattr(item, "fixturenames", ()):
            item.add_marker("nodes")


@pytest.fixture(scope="session")
def root():
    return Path(__file__).resolve().parents[1]


@pytest.fixture(scope="session")
def ros():
    """Skip without rclpy, except in CI, where that would hide the product's main job."""
    if importlib.util.find_spec("rclpy") is None:
        if os.environ.get("CI"):
            pytest.fail("rclpy is missing")
        pytest.skip("rclpy is not installed")


@pytest.fixture(scope="session")
def python():
    """Run ``python -m MODULE ARGUMENTS`` to its end. No input may give a traceback."""

    def run(module, *arguments, status=0, **options):
        command = [sys.executable, "-m", module, *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT, **options)
        assert not re.search("Traceback|Error occurred at", result.stderr), result.stderr
        assert result.returncode == status, result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def command():
    """Do as `python` does with an application's command, but in this process, which is quicker."""

    def run(module, *arguments, status=0, cwd=None):
        main, words = importlib.import_module(f"{module}.cli").main, list(map(str, arguments))
        out, errors, threshold = io.StringIO(), io.StringIO(), gc.get_threshold()
        with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as end:  # noqa: PT012
            patch.chdir(cwd or Path.cwd())
            with contextlib.redirect_stdout(out), contextlib.redirect_stderr(errors):
                main(words, prog_name=module)
        gc.set_threshold(*threshold)
        assert end.value.code == status, errors.getvalue()
        return subprocess.CompletedProcess(words, status, out.getvalue(), errors.getvalue())

    return run


@pytest.fixture(scope="session")
def read_table():
    """Read a CSV result into a dict of columns."""

    def read(path):
        names = path.read_text().partition("\n")[0].split(",")
        return dict(zip(names, np.loadtxt(path, delimiter=",", skiprows=1).T, strict=True))

    return read


@pytest.fixture
def spawn():
    """Start ``python -m MODULE ARGUMENTS``, and end it with the test."""
    processes = []

    def start(module, *arguments):
        command = [sys.executable, "-m", module, *map(str, arguments)]
        processes.append(psutil.Popen(command, stderr=subprocess.PIPE, text=True))
        return processes[-1]

    yield start
    for process in processes:
        if process.poll() is None:
            process.terminate()
        try:
            process.communicate(timeout=20)
        except subprocess.TimeoutExpired:
            process.kill()
            raise


class Probe:
    """A node in a fresh namespace, that talks to the nodes under test as a user's would."""

    def __init__(self, node):
        from diagnostic_msgs.msg import DiagnosticStatus

        from plant_ros import qos

        self.node, self.namespace = node, node.get_namespace()
        self._statuses = self.listen(DiagnosticStatus, "status", qos.LATCHED_QUEUE)

    def listen(self, message_type, topic, qos=1000):
        """Return a list that fills with the topic's messages."""
        messages = []
        self.node.create_subscription(message_type, topic, messages.append, qos)
        return messages

    def publisher(self, message_type, topic):
        """Return a publisher once somebody listens to it."""
        publisher = self.node.create_publisher(message_type, topic, 100)
        self.until(publisher.get_subscription_count)
        return publisher

    def until(self, condition):
        deadline = time.monotonic() + TIMEOUT
        while not (result := condition()):
            assert time.monotonic() < deadline, f"timed out; statuses: {self.statuses()}"
            self.node.executor.spin_once(timeout_sec=0.02)
        return result

    def statuses(self, name=None):
        from plant_ros.status import Status

        return [Status.from_message(m) for m in self._statuses if name in (None, m.name)]

    def state(self, name):
        return next((status.state for status in reversed(self.statuses(name))), None)

    def refusals(self):
        return [s.values["refused"] for s in self.statuses() if "refused" in s.values]


@pytest.fixture
def probe(ros):
    from plant_ros.graph import ros_arguments
    from plant_ros.spinning import open_node

    with open_node("probe", ["probe", *ros_arguments(next(_namespaces))]) as node:
        yield Probe(node)
