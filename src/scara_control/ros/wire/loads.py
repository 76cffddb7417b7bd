"""A load as text, in a status or an event, and as the message that tells a simulated plant."""

import math

from geometry_msgs.msg import InertiaStamped

from experiment_io.errors import InputError
from plant_ros.stamps import set_stamp
from scara_control.model.load import Load

TOPIC = "load"
RECEIPT = "load_stamp_ns"
"""The key under which the plant's status gives the stamp of the last load that it took on."""

# Beyond any arm, and far from overflowing the dynamics.
_LARGEST = 1e6


def to_text(load: Load) -> str:
    """Return ``mass``, ``mass inertia`` or ``mass inertia x y``."""
    numbers = [load.mass]
    if load.inertia or load.centre is not None:
        numbers += [load.inertia, *(load.centre or ())]
    return " ".join(repr(float(number)) for number in numbers)


def from_text(text: str) -> Load:
    try:
        numbers = [float(word) for word in text.split()]
    except ValueError:
        numbers = []
    if len(numbers) not in (1, 2, 4):
        cause = "must be 'mass', 'mass inertia' or 'mass inertia x y'"
        raise InputError(f"the load {text[:80]!r}", cause)
    return _checked(f"the load {text[:80]!r}", *numbers)


def to_message(stamp_ns: int, frame: str, load: Load) -> InertiaStamped:
    """The centre is NaN for a load that has the shape of the robot file's."""
    message = InertiaStamped()
    set_stamp(message.header.stamp, stamp_ns)
    message.header.frame_id, inertia = frame, message.inertia
    inertia.m, inertia.izz = float(load.mass), float(load.inertia)
    inertia.com.x, inertia.com.y = map(float, load.centre or (math.nan, math.nan))
    return message


def from_message(message: InertiaStamped) -> Load:
    inertia = message.inertia
    centre = () if math.isnan(inertia.com.x) else (inertia.com.x, inertia.com.y)
    return _checked(f"the message on {TOPIC}", inertia.m, inertia.izz, *centre)


def _checked(place: str, mass: float, inertia: float = 0.0, *centre: float) -> Load:
    if not all(abs(number) <= _LARGEST for number in (mass, inertia, *centre)):
        raise InputError(place, f"each number must be finite, and at most {_LARGEST:g}")
    if min(mass, inertia) < 0:
        raise InputError(place, "mass and inertia cannot be negative")
    return Load(mass, (centre[0], centre[1]) if centre else None, inertia)
