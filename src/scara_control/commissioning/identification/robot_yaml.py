"""Write a fitted table as a robot YAML: the user's own, with new masses, drives and friction."""

import os
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from scara_control.commissioning.identification import physical
from scara_control.description.expansion import parse_arguments
from scara_control.description.loading import Description
from scara_control.description.reduction import PlanarLink
from scara_control.description.robot_file import (
    INERTIAL_KEYS,
    JOINT_KEYS,
    LINK_KEYS,
    ROBOT_FORMAT,
    plain_values,
)
from scara_control.model.kinematics import Array

_DIGITS = 6


def robot_document(
    description: Description, table: Array, xacro_args: str | None, folder: Path
) -> dict[str, Any]:
    """Return the contents of a robot YAML that will stand in ``folder``."""
    robot, document = description.robot, base_document(description, xacro_args, folder)
    document["joints"] = {
        robot.joints[role].name: _joint(description, role, table[role])
        for role in robot.chain_order
    }
    return document | {"links": _links(description, table, document.get("payload_link"))}


def base_document(description: Description, xacro_args: str | None, folder: Path) -> dict[str, Any]:
    """Return all of the robot YAML but its ``joints`` and ``links``."""
    file, robot = description.file, description.robot
    assert description.path is not None
    document: dict[str, Any] = {
        "format": ROBOT_FORMAT,
        "urdf": path_from(folder, description.path),
        "tool": description.arm.tool,
    }
    arguments = {name: entry.text() for name, entry in file.by_name("xacro_args", None).items()}
    if arguments := arguments | parse_arguments(xacro_args or ""):
        document["xacro_args"] = arguments
    if file.package_path:
        document["package_path"] = list(map(str, file.package_path))
    if "tool_offset" in file.entries:
        document["tool_offset"] = file.entries["tool_offset"].numbers(3)
    if "up" in file.entries or robot.geometry.vertical != 2:
        document["up"] = "-" * (robot.gravity < 0) + "xyz"[robot.geometry.vertical]
    if robot.contact_force:
        document["contact_force"] = robot.contact_force
    if robot.resonances:
        document["resonances"] = [resonance._asdict() for resonance in robot.resonances]
    if "shaping" in file.entries:
        document["shaping"] = robot.shaping
    if "payload_link" in file.entries:
        document["payload_link"] = file.entries["payload_link"].text()
    if description.arm.locked:
        document["locked"] = description.arm.locked
    return document


def path_from(folder: Path, file: Path) -> str:
    """Return how a robot YAML in ``folder`` names ``file``."""
    folder, file = folder.resolve(), file.resolve()
    # A file that was installed with this package, say, does not move with the user's folders.
    near = len(Path(os.path.commonpath((file, folder))).parts) > 1
    return os.path.relpath(file, folder) if near else str(file)


def robot_text(document: Mapping[str, Any], comments: Sequence[str]) -> str:
    lines = [line for text in comments for line in textwrap.wrap(text, 98, subsequent_indent="  ")]
    body = yaml.safe_dump(
        dict(document), sort_keys=False, default_flow_style=None, allow_unicode=True, width=100
    )
    return "".join(f"# {line}\n" for line in lines) + body


def _joint(description: Description, role: int, row: Array) -> dict[str, Any]:
    robot = description.robot
    joint = robot.joints[role]
    given = description.file.sections("joints", robot.role_names, JOINT_KEYS).get(joint.name, {})
    entries: dict[str, Any] = {
        key: entry.numbers(3) if key == "origin_shift" else entry.number()
        for key, entry in given.items()
        if key not in ("coupling", "motor_link")
    }
    entries |= {
        "damping": _rounded(row[physical.DAMPING]),
        "coulomb_friction": _rounded(row[physical.COULOMB]),
        "rotor_inertia": _rounded(row[physical.ROTOR]),
        "motor_friction": _rounded(row[physical.MOTOR_FRICTION]),
    }
    if physical.has_described_drive(joint):
        couplings = {name: x for name, x in joint.drive.ratios.items() if name != joint.name}
        motor_link = given["motor_link"].text() if "motor_link" in given else None
    else:
        fitted = zip(robot.role_names, row[physical.COUPLING :], strict=True)
        couplings = {name: _rounded(ratio) for name, ratio in fitted if ratio}
        motor_link = robot.root_frame if entries["rotor_inertia"] else None
    entries |= {"motor_link": motor_link, "coupling": couplings}
    unused = ("rotor_inertia", "motor_friction", "motor_link", "coupling")
    return {key: value for key, value in entries.items() if value or key not in unused}


def _links(description: Description, table: Array, payload_link: str | None) -> dict[str, Any]:
    """Each joint's link gets the mass of all that is fixed to it, but for the payload."""
    robot, links = description.robot, {}
    for role, joint in zip(robot.chain_order, description.arm.joints, strict=True):
        links[joint.child] = _link(description.links[robot.joints[role].depth], table[role])
    overrides = description.file.sections("links", description.urdf.links, LINK_KEYS)
    # The file's own inertials count here, since those that are flawed have been taken out.
    weighed = {link.get("name") for link in description.urdf.element.iterfind("link[inertial]")}
    for link, path in description.urdf.paths().items():
        moves = any(joint.name in robot.role_names for joint in path)
        if link == payload_link and overrides.get(link):
            links[link] = {
                key: entry.numbers(3) if key == "centre" else entry.number()
                for key, entry in overrides[link].items()
                if key in INERTIAL_KEYS
            }
        elif link != payload_link and link not in links and moves and link in weighed:
            links[link] = {"mass": 0.0, "centre": [0.0, 0.0, 0.0], "inertia": 0.0}
        for key in overrides.get(link, {}).keys() - set(INERTIAL_KEYS):
            links.setdefault(link, {})[key] = plain_values(overrides[link][key])
    return links


def _link(link: PlanarLink, row: Array) -> dict[str, Any]:
    # No effort depends on the height of a centre, so it stays where it was.
    height = (link.inertia.lever if link.inertia.mass > 0 else link.placement.translation)[2]
    centre = np.array([row[physical.CENTRE_X], row[physical.CENTRE_Y], height])
    return {
        "mass": _rounded(row[physical.MASS]),
        "centre": [round(x, 7) + 0.0 for x in link.placement.actInv(centre).tolist()],
        "inertia": _rounded(row[physical.INERTIA]),
    }


def _rounded(value: float) -> float:
    return float(f"{value:.{_DIGITS}g}") + 0.0
