"""Lock joints of a URDF, and hand the result to Pinocchio and to the viewers."""

import copy
import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
import pinocchio

from scara_control.description.urdf import Urdf, UrdfJoint


def lock_joints(urdf: Urdf, positions: Mapping[str, float]) -> Urdf:
    """Return the robot with each of these joints fixed at its position."""
    joints = dict(urdf.joints)
    for name, position in positions.items():
        joint = joints[name]
        twist = np.zeros(6)
        if joint.moves:
            twist[slice(3, 6) if joint.turns else slice(0, 3)] = position * joint.axis
        origin = joint.origin * pinocchio.exp6(twist)
        joints[name] = dataclasses.replace(joint, kind="fixed", origin=origin, mimic=None)
    return dataclasses.replace(urdf, joints=joints)


def build_model(urdf: Urdf) -> Any:
    """Return Pinocchio's model, with fixed links lumped and one coordinate for each joint."""
    robot = Element("robot", name="robot")
    for name, inertial in urdf.links.items():
        link = SubElement(robot, "link", name=name)
        if inertial is not None:
            element = SubElement(link, "inertial")
            SubElement(element, "origin", xyz=_numbers(inertial.centre))
            SubElement(element, "mass", value=_numbers([inertial.mass]))
            terms = {
                f"i{'xyz'[i]}{'xyz'[j]}": _numbers([inertial.tensor[i, j]])
                for i in range(3)
                for j in range(i, 3)
            }
            SubElement(element, "inertia", terms)
    for joint in urdf.joints.values():
        element = _joint_element(robot, joint, "revolute" if joint.turns else joint.kind)
        if joint.moves:
            SubElement(element, "axis", xyz=_numbers(joint.axis))
            # The real limits are kept apart, because they may be missing.
            SubElement(element, "limit", lower="-1", upper="1", effort="1", velocity="1")
    return pinocchio.buildModelFromXML(tostring(robot, encoding="unicode"))


def viewer_text(urdf: Urdf) -> str:
    """Return the file with its locked joints fixed, since nothing publishes their states."""
    robot = copy.deepcopy(urdf.element)
    for element in robot.findall("joint"):
        joint = urdf.joints[element.attrib["name"]]
        if joint.kind != element.get("type"):
            robot.remove(element)
            _joint_element(robot, joint, joint.kind)
    return tostring(robot, encoding="unicode")


def _joint_element(robot: Element, joint: UrdfJoint, kind: str) -> Element:
    element = SubElement(robot, "joint", name=joint.name, type=kind)
    SubElement(element, "parent", link=joint.parent)
    SubElement(element, "child", link=joint.child)
    rpy = pinocchio.rpy.matrixToRpy(joint.origin.rotation)
    SubElement(element, "origin", xyz=_numbers(joint.origin.translation), rpy=_numbers(rpy))
    return element


def _numbers(values: Iterable[float]) -> str:
    return " ".join(repr(float(value)) for value in values)
