"""Load a robot from a URDF, a xacro file, or a robot YAML that points to one (docs/robots.md)."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pinocchio

from experiment_io.errors import InputError
from experiment_io.shipped import shipped
from experiment_io.text import read_text, user_path
from scara_control.description.arm import Arm, find_arm
from scara_control.description.corrections import correct_joints
from scara_control.description.expansion import expand_xacro, parse_arguments
from scara_control.description.fidelity import position_error
from scara_control.description.inertials import arm_problems, read_inertials
from scara_control.description.joints import read_joints
from scara_control.description.link_shapes import LinkGeometry
from scara_control.description.reduction import FullModel, PlanarLink, Reduction
from scara_control.description.rewriting import build_model, lock_joints
from scara_control.description.ringing import read_resonances, read_shaping
from scara_control.description.robot_file import RobotFile
from scara_control.description.urdf import Urdf, parse_urdf
from scara_control.description.viewer_urdf import viewer_text
from scara_control.model.kinematics import SINGULAR_MARGIN, Vector, elbow_angle
from scara_control.model.robot import GRAVITY, NO_WRIST, Joint, Robot, RobotSource
from scara_control.settings.planning import OFF
from scara_control.settings.robot import RobotSettings

SHIPPED_ROBOTS = ("course", "light", "light-elastic", "belt")

_LONGEST_ARM = 20.0
_EXACTLY_VERTICAL = 1e-6


@dataclass(frozen=True)
class Description:
    """A robot, with what it was made from."""

    robot: Robot
    urdf: Urdf
    arm: Arm
    full: FullModel
    links: tuple[PlanarLink, ...]
    file: RobotFile
    # The URDF or xacro file, unless the text was given.
    path: Path | None


def load_robot(files: RobotSettings | None = None) -> Robot:
    """Load the robot that ``files`` name, by default the course robot."""
    return load_description(files or RobotSettings()).robot


def load_description(files: RobotSettings) -> Description:
    file, path, urdf = _read(files)
    notes: list[str] = []
    problems: list[str] = []
    urdf, arm = _isolate_arm(correct_joints(urdf, file), file, files.tool, notes)
    joints = _by_role(read_joints(urdf, arm, file, notes))
    shapes = LinkGeometry(urdf, file, path)
    links, viewed = shapes.placed(arm), viewer_text(urdf, joints, shapes)
    urdf = read_inertials(urdf, arm, file, notes, problems)
    gravity = _gravity(file, arm, problems)
    full = _full_model(urdf, arm, file, gravity)

    reduction = Reduction(full, joints, arm.vertical)
    geometry = reduction.geometry(urdf.source)
    load = file.entries.get("payload_link")
    load_link = urdf.require_link(load.text(), load.place) if load else None
    robot = Robot(
        name=urdf.name,
        urdf=viewed,
        root_frame=urdf.root,
        tool_link=arm.tool,
        joints=(*joints, NO_WRIST)[:4],
        geometry=geometry,
        masses=reduction.masses(geometry, load_link, load.place if load else ""),
        gravity=gravity,
        contact_force=force.non_negative() if (force := file.entries.get("contact_force")) else 0.0,
        tool_point=_tool_point(file),
        vertical_in_tool=reduction.vertical_in_tool,
        links=links,
        resonances=read_resonances(file),
        shaping=read_shaping(file.entries.get("shaping")) or OFF,
        source=RobotSource(files.robot, files.tool, files.xacro_args, files.robot_description),
    )
    if abs(math.sin(elbow_angle(geometry, robot.home))) < SINGULAR_MARGIN:
        raise InputError(
            urdf.source, "the elbow's range lets it hardly bend, so every pose is singular"
        )
    if (reach := geometry.upper_arm_length + geometry.forearm_length) > _LONGEST_ARM:
        notes.append(f"the arm is {reach:g} m long; URDF takes metres, not millimetres")
    tilted = [
        f"{joint.name} is {math.degrees(tilt):.2g}°"
        for joint, tilt in zip(joints, reduction.tilts, strict=True)
        if tilt > _EXACTLY_VERTICAL
    ]
    if tilted:
        notes.append(
            f"{', '.join(tilted)} off vertical, and taken as vertical; "
            f"the worst resulting position error is {position_error(robot, full) * 1e3:.3f} mm"
        )
    problems = problems or arm_problems(robot)
    robot = dataclasses.replace(robot, notes=tuple(notes), problems=tuple(problems))
    return Description(robot, urdf, arm, full, tuple(reduction.links(geometry)), file, path)


def robot_path(name: str) -> Path:
    """Return the file ``name``, or else the shipped robot of that name."""
    path = user_path(name)
    if name in SHIPPED_ROBOTS and not path.is_file():
        return shipped(f"config/{name.replace('-', '_')}_robot.yaml")
    return path


def _read(files: RobotSettings) -> tuple[RobotFile, Path | None, Urdf]:
    default = None if files.robot_description else shipped("config/course_robot.yaml")
    path = robot_path(files.robot) if files.robot else default
    file = RobotFile()
    if path and path.suffix.lower() in (".yaml", ".yml"):
        file = RobotFile.read(path)
        if "urdf" in file.entries:
            path = path.parent / user_path(file.entries["urdf"].text().replace("\\", "/"))
        elif not files.robot_description:
            raise InputError(str(path), "needs 'urdf', the path of a URDF or xacro file")
    if files.robot_description or path is None:
        return file, None, parse_urdf(files.robot_description or "", "robot_description")
    arguments = {name: entry.text() for name, entry in file.by_name("xacro_args", None).items()}
    arguments |= parse_arguments(files.xacro_args or "")
    if path.suffix.lower() == ".xacro":
        text = expand_xacro(path, arguments, file.package_path)
        return file, path, parse_urdf(text, f"{path} (expanded)")
    if arguments:
        raise InputError(str(path), "is no .xacro file, so it takes no xacro arguments")
    return file, path, parse_urdf(read_text(path), str(path))


def _isolate_arm(
    urdf: Urdf, file: RobotFile, tool: str | None, notes: list[str]
) -> tuple[Urdf, Arm]:
    """Return the robot with every joint locked that is not the SCARA's own."""
    movable = [joint.name for joint in urdf.joints.values() if joint.kind != "fixed"]
    asked = {}
    for name, entry in file.by_name("locked", movable).items():
        asked[name], joint = entry.number(), urdf.joints[name]
        lower, upper = sorted(joint.values.get(key, 0.0) for key in ("lower", "upper"))
        bounded = lower < upper and joint.kind != "continuous" and not joint.mimic
        if bounded and not lower <= asked[name] <= upper:
            raise entry.error(f"{name} is locked outside its range of {lower:g} to {upper:g}")
    if tool:
        urdf.require_link(tool, "--tool")
    elif named := file.entries.get("tool"):
        tool = urdf.require_link(named.text(), named.place)
    up = _up(file)
    arm = find_arm(urdf, asked, tool, None if up is None else "xyz".index(up[-1]))
    if unasked := [f"{name} at {at:g}" for name, at in arm.locked.items() if name not in asked]:
        notes.append(f"locked, as no part of the SCARA: {', '.join(unasked)}; 'locked' moves them")
    return lock_joints(urdf, arm.locked), arm


def _up(file: RobotFile) -> str | None:
    if "up" not in file.entries:
        return None
    up = file.entries["up"].text().lower().removeprefix("+")
    if up not in ("x", "y", "z", "-x", "-y", "-z"):
        raise file.entries["up"].error(f"up must be x, y, z, -x, -y or -z, but is '{up}'")
    return up


def _gravity(file: RobotFile, arm: Arm, problems: list[str]) -> float:
    up = _up(file)
    if up is None and arm.vertical != 2:
        problems.append(
            "the axes lie along the root link's y, so the file is y-up or the arm hangs on a wall; "
            "if it is y-up, say 'up: y' or 'up: -y'"
        )
    return -GRAVITY if up and up.startswith("-") else GRAVITY


def _by_role(chain: Sequence[Joint]) -> list[Joint]:
    turning = [joint for joint in chain if not joint.prismatic]
    return [*turning[:2], *(joint for joint in chain if joint.prismatic), *turning[2:]]


def _tool_point(file: RobotFile) -> Vector:
    offset = file.entries.get("tool_offset")
    return tuple(offset.numbers(3)) if offset else (0.0, 0.0, 0.0)


def _full_model(urdf: Urdf, arm: Arm, file: RobotFile, gravity: float) -> FullModel:
    model = build_model(urdf)
    model.gravity = pinocchio.Motion(-gravity * np.eye(3)[arm.vertical], np.zeros(3))
    link = model.frames[model.getFrameId(arm.tool, pinocchio.FrameType.BODY)]
    placement = link.placement * pinocchio.SE3(np.eye(3), np.array(_tool_point(file)))
    frame = pinocchio.Frame("tool", link.parentJoint, 0, placement, pinocchio.FrameType.OP_FRAME)
    return FullModel(model, model.addFrame(frame))
