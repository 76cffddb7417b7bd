"""Move a URDF's joints as the robot YAML's ``origin_shift`` and ``zero_offset`` say."""

import dataclasses

import numpy as np
import pinocchio

from scara_control.description.robot_file import JOINT_KEYS, RobotFile
from scara_control.description.urdf import Urdf


def correct_joints(urdf: Urdf, file: RobotFile) -> Urdf:
    """The shift is in the parent link's axes. The true position is the reading plus the offset."""
    joints = dict(urdf.joints)
    for name, section in file.by_name("joints", None).items():
        # A name that is no joint of the arm is refused where the joints are read.
        given, joint = section.mapping(JOINT_KEYS), joints.get(name)
        if joint is None or not joint.moves:
            continue
        origin = joint.origin
        if "origin_shift" in given:
            origin = pinocchio.SE3(np.eye(3), np.array(given["origin_shift"].numbers(3))) * origin
        if "zero_offset" in given:
            origin = origin * joint.motion(given["zero_offset"].number())
        joints[name] = dataclasses.replace(joint, origin=origin)
    return dataclasses.replace(urdf, joints=joints)
