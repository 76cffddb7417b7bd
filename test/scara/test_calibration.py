"""Calibration, on touches of arms whose true geometry is written out here."""

import json

import numpy as np
import pytest
import yaml
from numpy.testing import assert_allclose

import scara_control as scara
from scara_control.model.kinematics import tool_poses

JOINTS = ("theta1", "theta2", "d3", "theta4")
LOWER, UPPER = (-1.5, -1.5, 0.3, -3), (1.5, 0.78, 1, 3)


class TrueArm:
    """The course robot, with errors."""

    def __init__(self, seed):
        self.random = random = np.random.default_rng(seed)
        self.lengths, self.zeros = (
            0.5 + random.uniform(-2e-3, 2e-3, 2),
            random.uniform(-0.01, 0.01, 3),
        )
        self.tool, self.height = (
            complex(*random.uniform(-2e-3, 2e-3, 2)),
            random.uniform(-2e-3, 2e-3),
        )

    def pose(self, q):
        headings = np.cumsum(q[:, [0, 1, 3]] + self.zeros, axis=1)
        point = np.exp(1j * headings) @ [*self.lengths, self.tool]
        return np.c_[point.real, point.imag, 1 - q[:, 2] + self.height, headings[:, 2]]

    def readings(self, count):
        return self.random.uniform(LOWER, UPPER, (count, 4))

    def table(self, q, noise=0.0, keys="xyz"):
        measured = self.pose(q) + self.random.normal(0, noise, q.shape)
        return joint_columns(q) | dict(zip(keys, measured.T, strict=False))


def joint_columns(q, names=JOINTS):
    return {f"q.{name}": values for name, values in zip(names, q.T, strict=True)}


def as_csv(columns, delimiter=","):
    rows = [columns, *np.column_stack(list(columns.values())).tolist()]
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize("seed", range(8))
def test_sixteen_noisy_touches_hit_fresh_targets_within_50_micrometres(seed):
    arm = TrueArm(seed)
    result, fresh = scara.calibrate(arm.table(arm.readings(16), 20e-6)), arm.readings(100)
    misses = np.linalg.norm(
        (result.robot.forward_kinematics(fresh) - arm.pose(fresh))[:, :3], axis=1
    )
    assert misses.max() < 50e-6
    summary = result.summary
    assert summary["undetermined"] == ["wrist_zero"]
    after, held_out, before = (
        summary[f"error_{k}_m"]["rms"] for k in ("after", "held_out", "before")
    )
    assert 15e-6 < after < held_out < 60e-6 < 1e-3 < before
    length = summary["parameters"]["upper_arm_length"]
    assert abs(length["change"] + 0.5 - arm.lengths[0]) < 2 * length["interval_95"] < 1e-4


def test_the_command_keeps_the_robot_file_and_can_be_repeated_on_its_result(python, tmp_path):
    arm = TrueArm(0)
    q = arm.readings(12)
    table = arm.table(q, keys=("x", "y", "z", "yaw"))
    (tmp_path / "touches.csv").write_text(as_csv(table))
    printed = python("scara_control", "calibrate", "touches.csv", "--out", "out", cwd=tmp_path)
    assert "Error, held out" in printed.stdout
    robot = scara.load_result(tmp_path / "out").robot
    assert_allclose(robot.forward_kinematics(q), arm.pose(q), rtol=0, atol=1e-8)
    course = scara.load_robot()
    assert [(j.drive, j.lower, j.kp) for j in robot.joints] == [
        (j.drive, j.lower, j.kp) for j in course.joints
    ]
    joints = yaml.safe_load((tmp_path / "out/robot.yaml").read_text())["joints"]
    assert [
        joints[name]["zero_offset"] for name in ("theta1", "theta2", "theta4")
    ] == pytest.approx(arm.zeros, abs=1e-8)

    other = TrueArm(1)
    again = scara.calibrate(other.table(q), robot=tmp_path / "out/robot.yaml")
    assert_allclose(
        again.robot.forward_kinematics(q)[:, :3], other.pose(q)[:, :3], rtol=0, atol=1e-8
    )
    assert again.summary == json.loads((again.save(tmp_path / "b") / "summary.json").read_text())


def test_one_point_with_both_elbows_finds_what_it_can_and_names_the_rest():
    arm, target, rows = TrueArm(2), 0.9 + 0.3j, []
    for side in (1, -1):
        for heading in (0.0, 2.0, -2.0):
            wrist, (a, b) = target - arm.tool * np.exp(1j * heading), arm.lengths
            bend = side * np.arccos((abs(wrist) ** 2 - a**2 - b**2) / (2 * a * b))
            first = np.angle(wrist / (a + b * np.exp(1j * bend)))
            rows.append(np.insert([first, bend, heading - first - bend] - arm.zeros, 2, 0.5))
    result = scara.calibrate(joint_columns(np.array(rows)))
    found, g = result.summary["parameters"], result.robot.geometry
    assert found["elbow_zero"]["change"] == pytest.approx(arm.zeros[1], abs=1e-8)
    assert (g.upper_arm_length, g.forearm_length) == pytest.approx((0.5, 0.5 * b / a), abs=1e-8)
    assert set(result.summary["undetermined"]) == {
        "shoulder_zero",
        "upper_arm_length",
        "tool_height",
        "wrist_zero",
    }


def test_a_wrist_that_never_turns_leaves_the_tool_undetermined_and_a_shifted_plate_moves_the_base():
    arm = TrueArm(3)
    q = arm.readings(16) * (1, 1, 1, 0)
    table = arm.table(q, 20e-6)
    table["x"] = table["x"] + 0.003
    summary = scara.calibrate(table).summary
    assert summary["undetermined"] == ["tool_x", "tool_y", "wrist_zero"]
    assert summary["parameters"]["base_x"]["change"] == pytest.approx(0.003, abs=1e-4)
    assert summary["error_held_out_m"]["rms"] < 60e-6


@pytest.mark.parametrize("kind", ["light", "three axes, y up, upside down"])
def test_the_written_file_has_the_fitted_geometry_on_other_arms(kind, tmp_path):
    file = kind
    if kind != "light":
        joints = [
            ("lift", "prismatic", "0.1 0.2 0", "1.5707963268 0 0"),
            ("a", "revolute", "0.05 0 0", "0 0 0.3"),
        ]
        joints += [
            ("b", "revolute", "0.3 0.1 0", "3.1415926536 0 1"),
            ("tip", "fixed", "0.2 0 0.1", "0 0 0"),
        ]
        (file := tmp_path / "arm.urdf").write_text(
            '<robot name="r"><link name="0"/>'
            + "".join(
                f'<link name="{n + 1}"/><joint name="{name}" type="{sort}"><parent link="{n}"/>'
                f'<child link="{n + 1}"/><origin xyz="{xyz}" rpy="{rpy}"/><axis xyz="0 0 1"/>'
                '<limit lower="-2" upper="2" effort="9" velocity="1"/></joint>'
                for n, (name, sort, xyz, rpy) in enumerate(joints)
            )
            + "</robot>"
        )
    robot, random = scara.load_robot(file), np.random.default_rng(0)
    fields = [
        "base_x",
        "upper_arm_length",
        "forearm_length",
        "shoulder_offset",
        "elbow_offset",
        "tool_z",
    ]
    fields += ["tool_x", "tool_y"] * robot.has_wrist
    true = robot.geometry._replace(
        **{f: getattr(robot.geometry, f) + random.uniform(1e-3, 3e-3) for f in fields}
    )
    ranges = [(joint.lower, joint.upper) for joint in robot.joints[: len(robot.role_names)]]
    q = random.uniform(*np.transpose(ranges), (12, len(ranges)))
    points = tool_poses(true, q)[:, :3]
    table = joint_columns(q, robot.role_names) | dict(zip("xyz", points.T, strict=True))
    calibrated = scara.calibrate(table, robot=file).robot
    assert_allclose(tool_poses(calibrated.geometry, q)[:, :3], points, rtol=0, atol=1e-8)


def test_a_spreadsheets_table_in_millimetres_and_degrees_gives_the_same(tmp_path):
    arm = TrueArm(4)
    table = arm.table(arm.readings(10), 20e-6)
    typed = {
        f"{name} [deg]" if "theta" in name else f"{name.upper()} (mm)": np.degrees(values)
        if "theta" in name
        else 1e3 * values
        for name, values in table.items()
    }
    header, _, rows = as_csv(typed, ";").partition("\n")
    text = f"Plate 2\n\n{header}\n{rows.replace('.', ',')};;;;;;\n".replace("\n", "\r\n")
    (tmp_path / "typed.csv").write_bytes(text.encode("utf-16"))
    found, expected = (scara.calibrate(t).robot.geometry for t in (tmp_path / "typed.csv", table))
    assert found == pytest.approx(expected, abs=1e-8)


def spoil(table, name, row, value):
    values = table[name].astype(object)
    values[row] = value(values[row])
    return table | {name: values}


@pytest.mark.parametrize(
    ("change", "status", "message"),
    [
        (lambda t: spoil(t, "x", 4, lambda x: x + 1e-3), 3, "line 6: this touch is 1"),
        (lambda t: spoil(t, "q.theta1", 1, lambda _: "#N/A"), 2, "line 3: q.theta1 must be"),
        (lambda t: spoil(t, "y", 2, lambda _: ""), 2, "line 4: y must be a finite number"),
        (lambda t: spoil(t, "q.theta1", 0, lambda _: 45), 2, "'q.theta1 [deg]'"),
        (lambda t: t | {axis: 1e3 * t[axis] for axis in "xyz"}, 2, "as in 'x [mm]'"),
        (lambda t: t | {"yaw": np.arange(16.0)}, 2, "'yaw [deg]'"),
        (lambda t: {k: v for k, v in t.items() if k != "z"}, 2, "needs the column 'z'"),
        (lambda t: {k: v for k, v in t.items() if k != "q.d3"}, 2, "is --robot right?"),
        (lambda t: {k: v[[0, 0]] for k, v in t.items() if "q" in k}, 3, "determine nothing"),
    ],
)
def test_a_bad_table_is_named_and_writes_nothing(command, tmp_path, change, status, message):
    arm = TrueArm(5)
    (tmp_path / "t.csv").write_text(as_csv(change(arm.table(arm.readings(16), 20e-6))))
    assert (
        message
        in command("scara_control", "calibrate", "t.csv", status=status, cwd=tmp_path).stderr
    )
    assert not (tmp_path / "out").exists()
