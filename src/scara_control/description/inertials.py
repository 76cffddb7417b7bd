"""The links' inertials: the robot YAML's over the URDF's, and whether they can be believed."""

import dataclasses
import math
from collections.abc import Mapping

import numpy as np

from experiment_io.yaml_document import Entry
from scara_control.description.arm import Arm
from scara_control.description.robot_file import INERTIAL_KEYS, LINK_KEYS, RobotFile
from scara_control.description.urdf import Inertial, Urdf
from scara_control.model import generated_dynamics
from scara_control.model.kinematics import REST, SLIDE
from scara_control.model.robot import Robot

# Files give a gram or less to a link whose mass nobody knew.
_LIGHTEST_ARM_LINK = 1e-3
_HOW = "give 'mass', 'centre' and 'inertia' under 'links'"


def read_inertials(
    urdf: Urdf, arm: Arm, file: RobotFile, notes: list[str], problems: list[str]
) -> Urdf:
    """Return the robot without the inertials that are surely wrong.

    Those add to ``problems``, which rule out computing efforts. Doubtful ones add to ``notes``.
    """
    sections = file.sections("links", urdf.links, LINK_KEYS)
    paths, names = urdf.paths(), [joint.name for joint in arm.joints]
    carrier = {
        link: next((joint.name for joint in reversed(path) if joint.name in names), None)
        for link, path in paths.items()
    }
    links: dict[str, Inertial | None] = dict.fromkeys(urdf.links)
    wrong: dict[str, list[str]] = {}
    doubtful: dict[str, list[str]] = {}
    for link in filter(carrier.get, paths):
        inertial = urdf.links[link]
        flaw = inertial and _flaw(inertial)
        if sections.get(link, {}).keys() & set(INERTIAL_KEYS):
            links[link] = _override(None if flaw else inertial, sections[link])
        elif inertial and flaw:
            wrong.setdefault(flaw, []).append(link)
        elif inertial:
            links[link] = inertial
            if doubt := _doubt(inertial, urdf):
                doubtful.setdefault(doubt, []).append(link)

    # A slide and a wrist often share one part, so one of their two links may well be empty.
    arm_links = [joint.child for joint in arm.joints if joint.turns][:2]
    given = {link: links[link] or urdf.links[link] for link in paths}
    empty = [
        joint for joint in arm.joints if _is_empty(given[joint.child], joint.child in arm_links)
    ]
    carrying = {carrier[link] for link in paths if not _is_empty(given[link], needs_mass=True)}
    if any(joint.child in arm_links and joint.name not in carrying for joint in empty):
        wrong["no inertial, or one of next to no mass"] = [joint.child for joint in empty]
    elif empty:
        doubtful["no inertial, so taken as massless"] = [joint.child for joint in empty]
    problems += [f"{', '.join(links)}: {flaw}; {_HOW}" for flaw, links in wrong.items()]
    notes += [f"{', '.join(links)}: {doubt}; {_HOW}" for doubt, links in doubtful.items()]
    return dataclasses.replace(urdf, links=links)


def arm_problems(robot: Robot) -> list[str]:
    """Return what rules out computing efforts for the arm as a whole."""
    k = robot.constants(0.0)
    values, motions = np.linalg.eigh(generated_dynamics.mass_matrix(robot.home, k))
    if values[0] <= 1e-13 * max(values[-1], 1.0):
        joint = robot.joints[int(np.abs(motions[:, 0]).argmax())]
        return [f"{joint.name}: moves no mass or inertia; {_HOW}"]
    slide = robot.joints[SLIDE]
    weight = abs(generated_dynamics.inverse_dynamics(robot.home, REST, REST, k)[SLIDE])
    if slide.effort_limit <= weight:
        return [
            f"{slide.name}: the effort limit of {slide.effort_limit:g} N cannot hold up the arm, "
            f"which takes {weight:.4g} N; set 'effort'"
        ]
    return []


def _is_empty(inertial: Inertial | None, needs_mass: bool) -> bool:
    if inertial is None:
        return True
    if needs_mass:
        return inertial.complete and abs(inertial.mass) <= _LIGHTEST_ARM_LINK
    return inertial.mass == 0 and not inertial.tensor.any()


def _flaw(inertial: Inertial) -> str | None:
    if not inertial.complete:
        return "an inertial without its <mass> or <inertia>"
    moments = np.linalg.eigvalsh(inertial.tensor)
    if inertial.mass < 0 or moments[0] < -1e-6 * moments[2]:
        return "an impossible inertial, with a negative mass or moment of inertia"
    if inertial.mass == 1 and np.allclose(moments, 1):
        return "a placeholder inertial, with every mass and inertia 1"
    return None


def _doubt(inertial: Inertial, urdf: Urdf) -> str | None:
    small, middle, large = np.linalg.eigvalsh(inertial.tensor)
    if large > 1.01 * (small + middle):
        return "an impossible inertia, with one moment above the other two together, used as it is"
    twins = sum(
        other is not None
        and other.mass == inertial.mass
        and (other.tensor == inertial.tensor).all()
        for other in urdf.links.values()
    )
    if large > 0 and math.isclose(small, large) and (twins > 2 or large >= inertial.mass > 0):
        return "the inertial looks like a placeholder, and is used as it is"
    return None


def _override(inertial: Inertial | None, given: Mapping[str, Entry]) -> Inertial:
    first = next(iter(given.values()))
    if inertial is None or inertial.mass == 0:
        for key in INERTIAL_KEYS:
            if key not in given:
                raise first.error(f"the URDF has no usable inertial here, so '{key}' is needed too")
        inertial = Inertial(first.place, 1.0, np.zeros(3), np.zeros((3, 3)))
    mass = given["mass"].non_negative() if "mass" in given else inertial.mass
    centre = np.array(given["centre"].numbers(3)) if "centre" in given else inertial.centre
    # Another mass in the same shape; or the one moment that a SCARA feels, about every axis.
    tensor = inertial.tensor * mass / inertial.mass
    if "inertia" in given:
        tensor = given["inertia"].non_negative() * np.eye(3)
    return Inertial(first.place, mass, centre, tensor)
