"""Lock joints of a URDF, and hand the result to Pinocchio."""

import dataclasses
import itertools
from collections.abc import Iterable, Mapping
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
import pinocchio

from scara_control.description.urdf import Inertial, Urdf, UrdfJoint
from scara_control.model.kinematics import Array


def lock_joints(urdf: Urdf, positions: Mapping[str, float]) -> Urdf:
    """Return the robot with each of these joints fixed at its position."""
    joints = dict(urdf.joints)
    for name, position in positions.items():
        joint = joints[name]
        origin = joint.origin * joint.motion(position)
        joints[name] = dataclasses.replace(joint, kind="fixed", origin=origin, mimic=None)
    return dataclasses.replace(urdf, joints=joints)


def build_model(urdf: Urdf) -> Any:
    """Return Pinocchio's model, with fixed links lumped and one coordinate for each joint."""
    robot = Element("robot", name="robot")
    for name, inertial in urdf.links.items():
        link = SubElement(robot, "link", name=name)
        if inertial is not None:
            add_inertial(link, inertial)
    for joint in urdf.joints.values():
        element = add_joint(robot, joint, "revolute" if joint.turns else joint.kind)
        if joint.moves:
            # The real limits are kept apart, because they may be missing.
            SubElement(element, "limit", lower="-1", upper="1", effort="1", velocity="1")
    return pinocchio.buildModelFromXML(tostring(robot, encoding="unicode"))


def add_inertial(link: Element, inertial: Inertial) -> None:
    element = SubElement(link, "inertial")
    SubElement(element, "origin", xyz=numbers(inertial.centre))
    SubElement(element, "mass", value=numbers([inertial.mass]))
    pairs = itertools.combinations_with_replacement(range(3), 2)
    terms = {f"i{'xyz'[i]}{'xyz'[j]}": numbers([inertial.tensor[i, j]]) for i, j in pairs}
    SubElement(element, "inertia", terms)


def add_joint(robot: Element, joint: UrdfJoint, kind: str) -> Element:
    element = SubElement(robot, "joint", name=joint.name, type=kind)
    SubElement(element, "parent", link=joint.parent)
    SubElement(element, "child", link=joint.child)
    add_origin(element, joint.origin.homogeneous)
    if joint.moves:
        SubElement(element, "axis", xyz=numbers(joint.axis))
    return element


def add_origin(element: Element, matrix: Array) -> None:
    rpy = pinocchio.rpy.matrixToRpy(np.array(matrix[:3, :3]))
    SubElement(element, "origin", xyz=numbers(matrix[:3, 3]), rpy=numbers(rpy))


def numbers(values: Iterable[float]) -> str:
    return " ".join(repr(float(value)) for value in values)
