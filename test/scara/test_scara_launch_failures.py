"""`ros2 launch` fails when its program is refused or a node dies."""

import importlib.util
import subprocess

import psutil
import pytest

pytestmark = pytest.mark.skipif(
    not importlib.util.find_spec("ros2launch"),
    reason="ros2 launch comes only with a ROS 2 installation",
)

COMMAND = ["ros2", "launch", "scara_control", "scara.launch.py", "rviz:=false", "lockstep:=true"]
OUTPUT = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}


def test_a_refused_program_starts_no_node(tmp_path):
    (tmp_path / "far.csv").write_text("t,x,y,z\n0,0.8,0,0\n1,1.5,0,0\n")
    result = subprocess.run([*COMMAND, "program:=far.csv"], cwd=tmp_path, timeout=120, **OUTPUT)
    assert result.returncode == 1
    assert "far.csv, line 3: waypoint p1 (x = 1.5, y = 0, z = 0) is out of reach" in result.stdout
    assert "process started" not in result.stdout
    assert "Traceback" not in result.stdout


def test_a_dead_node_fails_the_launch_and_ends_the_others(probe):
    launch = psutil.Popen([*COMMAND, "program:=none", f"namespace:={probe.namespace}"], **OUTPUT)
    try:
        probe.until(lambda: probe.state("planner") == probe.state("controller") == "ready")
        children = launch.children()
        next(child for child in children if "scara_clik" in " ".join(child.cmdline())).kill()
        output = launch.communicate(timeout=120)[0]
    finally:
        if launch.poll() is None:
            launch.send_signal(2)
    assert launch.returncode == 1
    assert "the clik node ended with exit status -9" in output
    assert not any(child.is_running() for child in children)
