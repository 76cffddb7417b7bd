"""Every kind of move through the ROS nodes, against the offline run."""

import pytest
from numpy.testing import assert_allclose

pytestmark = pytest.mark.usefixtures("ros")

# These go through the CLIK.
IN_SPACE = """
tools: {pen: {x: 0.02, z: -0.03}}
start: [0.8, 0, 0.2, 0]
blend: 0.005
moves:
  - {line: {y: 0.03}, via: exact}
  - line: {z: 0.23, yaw: 0.1}
  - {arc: {x: 0.84}, through: {x: 0.82, y: 0.05}}
  - {gripper: close, payload: {mass: 8, centre: [0.02, 0], inertia: 0.01}}
  - dwell: 0.02
  - tool: pen
  - {circle: {by: {y: 0.01}}, profile: s-curve}
  - {jump: {by: {y: -0.05}}, lift: 0.01, gripper: open, payload: {mass: 1, assumed: 0.5}}
  - line: {by: {z: 0.01}}
"""
# These pass it, and the straight elbow too.
IN_JOINTS = """
start: {joints: [0.2, -0.4, 0.7, 0.2]}
moves:
  - {joint: {by: {z: 0.02}}, elbow: right, anticipation: 0.05}
  - {line: {by: {x: -0.02}}, payload: 2}
  - joint: {joints: {theta4: 0}}
"""


@pytest.mark.parametrize(
    ("text", "timing"), [(IN_SPACE, "fastest"), (IN_JOINTS, "program")], ids=["space", "joints"]
)
def test_lockstep_equals_offline(scara, read_table, tmp_path, text, timing):
    (tmp_path / "job.yaml").write_text(text)
    scara("sim", "job.yaml", "--timing", timing, cwd=tmp_path)
    scara("run", "job.yaml", "--timing", timing, "--lockstep", cwd=tmp_path)
    offline, online = (read_table(tmp_path / "out" / name / "log.csv") for name in ("sim", "run"))
    for name in offline:
        assert_allclose(online[name], offline[name], rtol=0, atol=1e-8, err_msg=name)
