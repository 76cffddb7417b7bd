"""A cart's URDF. x runs along the rail and z up, and the hinges turn about -y."""

from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from cart_pendulum_sim.settings import FASTEST, JOINTS, Cart

ROOT_FRAME, PENDULUMS = "rail", ("pendulum1", "pendulum2")
BOB_COLORS = ("#0072b2", "#e69f00")

_GREY, _GREEN = (0.7, 0.72, 0.75, 1), (0, 0.62, 0.45, 1)


def cart_size(cart: Cart) -> float:
    """Return how long the cart is drawn, in m."""
    return max(cart.lengths) / 4


def make_urdf(cart: Cart, with_masses: bool = True) -> str:
    """RViz logs an error for each point mass, so it is given none."""
    size, robot = cart_size(cart), Element("robot", name="cart_pendulum")
    rail = _add(robot, "link", name=ROOT_FRAME)
    _visual(rail, (0, 0, 0), _GREY, "box", size=(2 * cart.rail + size, size / 8, size / 8))
    for side in (-1, 1):
        place = (side * (cart.rail + 0.6 * size), 0, 0)
        _visual(rail, place, _GREY, "box", size=(size / 5, size / 2, size / 2))

    body = _body(robot, "cart", cart.cart_mass, 0)
    _visual(body, (0, 0, 0), _GREEN, "box", size=(size, 0.6 * size, size / 2))
    slide = _joint(robot, JOINTS[0], "prismatic", ROOT_FRAME, "cart", 0, cart.cart_damping)
    _add(slide, "axis", xyz=(1, 0, 0))
    _add(
        slide, "limit", lower=-cart.rail, upper=cart.rail, effort=cart.force_limit, velocity=FASTEST
    )

    for index, side in enumerate((1, -1)):
        name, length = PENDULUMS[index], cart.lengths[index]
        color = (*(round(part / 255, 2) for part in bytes.fromhex(BOB_COLORS[index][1:])), 1)
        link = _body(robot, name, cart.masses[index], length)
        _visual(link, (0, 0, length / 2), color, "cylinder", radius=size / 20, length=length)
        _visual(link, (0, 0, length), color, "sphere", radius=size / 6)
        # One on each side of the cart, so that they pass each other and the rail.
        y, damping = side * 0.36 * size, cart.hinge_damping[index]
        hinge = _joint(robot, JOINTS[index + 1], "continuous", "cart", name, y, damping)
        _add(hinge, "axis", xyz=(0, -1, 0))
    for link in () if with_masses else robot.findall("link[inertial]"):
        link.remove(link.findall("inertial")[0])
    ElementTree.indent(robot)
    return f'<?xml version="1.0"?>\n{ElementTree.tostring(robot, "unicode")}\n'


def _body(robot: Element, name: str, mass: float, height: float) -> Element:
    """A point mass, as in the model."""
    link = _add(robot, "link", name=name)
    inertial = _add(link, "inertial")
    _add(inertial, "origin", xyz=(0, 0, height))
    _add(inertial, "mass", value=mass)
    _add(inertial, "inertia", ixx=0, ixy=0, ixz=0, iyy=0, iyz=0, izz=0)
    return link


def _joint(
    robot: Element, name: str, kind: str, parent: str, child: str, y: float, damping: float
) -> Element:
    joint = _add(robot, "joint", name=name, type=kind)
    _add(joint, "parent", link=parent)
    _add(joint, "child", link=child)
    _add(joint, "origin", xyz=(0, y, 0))
    _add(joint, "dynamics", damping=damping)
    return joint


def _visual(link: Element, place: object, color: object, shape: str, **sizes: object) -> None:
    visual = _add(link, "visual")
    _add(visual, "origin", xyz=place)
    _add(_add(visual, "geometry"), shape, **sizes)
    _add(_add(visual, "material", name=link.get("name")), "color", rgba=color)


def _add(parent: Element, tag: str, **attributes: object) -> Element:
    def text(value: object) -> str:
        if isinstance(value, tuple):
            return " ".join(map(text, value))
        return value if isinstance(value, str) else f"{value:.15g}"

    return SubElement(parent, tag, {key: text(value) for key, value in attributes.items()})
