"""The true load as text, which travels in the ``frame_id`` of each command to a simulated plant.

It is ``mass``, ``mass inertia`` or ``mass inertia x y``. Riding on the command, a change takes
effect on the same tick as in the controller, and a lost command cannot lose it.
"""

from experiment_io.errors import InputError
from scara_control.model.load import Load

# Beyond any arm, and far from overflowing the dynamics.
_LARGEST = 1e6


def to_label(load: Load) -> str:
    numbers = [load.mass]
    if load.inertia or load.centre is not None:
        numbers += [load.inertia, *(load.centre or ())]
    return " ".join(repr(float(number)) for number in numbers)


def from_label(label: str) -> Load:
    try:
        numbers = [float(word) for word in label.split()]
    except ValueError:
        numbers = []
    if len(numbers) not in (1, 2, 4) or not all(abs(x) <= _LARGEST for x in numbers):
        cause = f"must be 'mass', 'mass inertia' or 'mass inertia x y', each up to {_LARGEST:g}"
        raise InputError(f"the load {label[:80]!r}", cause)
    mass, inertia, *centre = numbers if numbers[1:] else (numbers[0], 0.0)
    if min(mass, inertia) < 0:
        raise InputError(f"the load {label[:80]!r}", "mass and inertia cannot be negative")
    return Load(mass, (centre[0], centre[1]) if centre else None, inertia)
