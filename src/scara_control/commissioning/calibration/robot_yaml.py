"""Write a fitted geometry as a robot YAML: the user's own, with corrections to its URDF."""

import cmath
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pinocchio

from scara_control.commissioning.identification.robot_yaml import base_document
from scara_control.description.loading import Description
from scara_control.description.robot_file import plain_values
from scara_control.model.kinematics import ELBOW, SHOULDER, WRIST, Array, Geometry, plane_order

_DECIMALS = 9
_NAMES = ("motor_link", "may_touch", "mesh", "file")


def whole_document(
    description: Description, xacro_args: str | None, folder: Path
) -> dict[str, Any]:
    """Return the user's robot YAML as it is, for a copy that will stand in ``folder``."""
    entries, document = description.file.entries, base_document(description, xacro_args, folder)
    if "up" not in entries:
        document.pop("up", None)
    for key in ("joints", "links"):
        if key in entries:
            document[key] = _with_numbers(plain_values(entries[key]))
    return document


def robot_document(
    description: Description, fitted: Geometry, xacro_args: str | None, folder: Path
) -> dict[str, Any]:
    """Each change is worked out with all joints at 0, and then turns with its link."""
    robot, document = description.robot, whole_document(description, xacro_args, folder)
    old = robot.geometry
    model, data = description.full.model, description.full.model.createData()
    pinocchio.framesForwardKinematics(model, data, np.zeros(model.nq))

    def in_link(link: str, planar: complex, height: float = 0.0) -> Array:
        vector = np.zeros(3)
        vector[list(plane_order(old))] = planar.real, planar.imag, height
        frame = data.oMf[model.getFrameId(link, pinocchio.FrameType.BODY)]
        return np.asarray(frame.rotation.T @ vector)

    def correct(joint: str, key: str, change: Array | float) -> None:
        if np.abs(change).max() > 10.0**-_DECIMALS:
            _add(document.setdefault("joints", {}).setdefault(joint, {}), key, change)

    def shift(joint: str, planar: complex) -> None:
        correct(joint, "origin_shift", in_link(description.urdf.joints[joint].parent, planar))

    change = Geometry._make(np.subtract(fitted, old).tolist())
    upper, fore, hand = np.cumsum([old.shoulder_offset, old.elbow_offset, old.wrist_offset])
    names = [joint.name for joint in robot.joints]
    shift(robot.joint_names[0], complex(change.base_x, change.base_y))
    shift(names[ELBOW], cmath.rect(change.upper_arm_length, upper))
    correct(names[SHOULDER], "zero_offset", old.shoulder_sign * change.shoulder_offset)
    correct(names[ELBOW], "zero_offset", old.elbow_sign * change.elbow_offset)
    longer = cmath.rect(change.forearm_length, fore)
    tool = complex(change.tool_x, change.tool_y) * cmath.rect(1, hand)
    if robot.has_wrist:
        shift(names[WRIST], longer)
        correct(names[WRIST], "zero_offset", old.wrist_sign * change.wrist_offset)
    else:
        tool += longer
    _add(document, "tool_offset", in_link(robot.tool_link, tool, change.tool_z))
    return document


def _add(section: dict[str, Any], key: str, change: Array | float) -> None:
    section[key] = (np.round(np.add(section.get(key, 0.0), change), _DECIMALS) + 0.0).tolist()


def _with_numbers(value: Any) -> Any:
    """Numbers that stay text would be written in quotes."""
    if isinstance(value, dict):
        return {k: v if k.lower() in _NAMES else _with_numbers(v) for k, v in value.items()}
    if isinstance(value, list):
        return [_with_numbers(item) for item in value]
    with suppress(ValueError):
        return float(value)
    return value
