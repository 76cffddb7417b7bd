"""The robot as URDF that robot_state_publisher and RViz take without a complaint.

They ask more than we do: each limit, no newer attribute, a sound inertia, and meshes that exist.
"""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np

from experiment_io.errors import InputError
from scara_control.description.link_shapes import LinkGeometry
from scara_control.description.rewriting import add_inertial, add_joint, add_origin, numbers
from scara_control.description.urdf import Inertial, Urdf
from scara_control.model.robot import Joint
from scara_control.model.shapes import Shape

_GREY = "0.75 0.76 0.78 1"


def viewer_text(urdf: Urdf, joints: Sequence[Joint], geometry: LinkGeometry) -> str:
    """Locked joints are fixed, since nothing publishes their states."""
    robot = Element("robot", name=urdf.name)
    materials = reversed(list(urdf.element.iter("material")))
    colors = {material.get("name"): rgba for material in materials if (rgba := _rgba(material))}
    undrawn = []
    for source in urdf.element.findall("link"):
        name = source.attrib["name"]
        link = SubElement(robot, "link", name=name)
        if (inertial := urdf.links[name]) and _is_realistic(inertial):
            add_inertial(link, inertial)
        for part in (*source.findall("visual"), *source.findall("collision")):
            paints = part.findall("material")
            rgba = (_rgba(paints[0]) or colors.get(paints[0].get("name"), "")) if paints else ""
            with suppress(InputError):
                add_shapes(link, part.tag, geometry.of_element(part), rgba)
                continue
            undrawn += [name] * (part.tag == "visual")
        if link.find("visual") is None:
            with suppress(InputError):
                add_shapes(link, "visual", geometry.of_link(name) or ())
    limits = {joint.name: _limits(joint) for joint in joints}
    for joint in urdf.joints.values():
        element = add_joint(robot, joint, joint.kind)
        if joint.moves:
            SubElement(element, "limit", limits[joint.name])
    robot.extend(part for part in urdf.element if part.tag not in ("link", "joint", "material"))
    if undrawn or robot.find("link/visual") is None:
        _sketch(robot, list(limits), undrawn)
    return tostring(robot, encoding="unicode")


def add_shapes(link: Element, tag: str, shapes: Iterable[Shape], rgba: str = "") -> None:
    """Add a <visual> or a <collision> for each shape."""
    for shape in shapes:
        element = SubElement(link, tag)
        add_origin(element, shape.matrix)
        if shape.kind == "mesh":
            sizes = {"filename": f"file://{shape.file}", "scale": numbers(shape.size)}
        elif shape.kind == "box":
            sizes = {"size": numbers(shape.size)}
        else:
            sizes = dict(zip(("radius", "length"), map(repr, shape.size), strict=False))
        SubElement(SubElement(element, "geometry"), shape.kind, sizes)
        # A mesh may have colours of its own.
        if tag == "visual" and (rgba or shape.kind != "mesh"):
            # Materials of one name must agree, so each is named after its colour.
            material = SubElement(element, "material", name="_".join((rgba or _GREY).split()))
            SubElement(material, "color", rgba=rgba or _GREY)


def _rgba(material: Element) -> str:
    return next((color.get("rgba", "") for color in material.findall("color")), "")


def _limits(joint: Joint) -> dict[str, str]:
    values = {"lower": joint.lower, "upper": joint.upper}
    values |= {"effort": joint.effort_limit, "velocity": joint.speed_limit}
    return {key: repr(value if math.isfinite(value) else 0.0) for key, value in values.items()}


def _is_realistic(inertial: Inertial) -> bool:
    """Tell whether a box has this mass and inertia, which is what RViz asks."""
    small, middle, large = np.linalg.eigvalsh(inertial.tensor)
    return bool(inertial.mass > 0 and small > 1e-6 and small + middle > large * (1 + 1e-6))


def _sketch(robot: Element, joints: Sequence[str], undrawn: Sequence[str]) -> None:
    """Draw stand-ins for the links that would be invisible: ``undrawn``, or else all."""
    from motion_view.linkage import Linkage
    from motion_view.sketch import sketch_links

    linkage = Linkage(tostring(robot, encoding="unicode"), joints)
    # A bare root that only places the robot is the world, and no part of it.
    is_base = any(joint.parent == linkage.root for joint in linkage.moving)
    sketches, any_visual = sketch_links(linkage), robot.find("link/visual") is not None
    for link in robot.findall("link"):
        name = link.attrib["name"]
        needed = name in undrawn or not (any_visual or (name == linkage.root and not is_base))
        if needed and link.find("visual") is None:
            link.extend(sketches[name])
