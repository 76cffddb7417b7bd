"""Shapes as a cell file, a robot YAML or a program gives them (docs/cell.md)."""

import math
from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np
import pinocchio

from experiment_io.errors import InputError
from experiment_io.yaml_document import Entry
from scara_control.description.meshes import load_mesh, mesh_shape
from scara_control.description.packages import find_file
from scara_control.description.units import FileUnits, bounded
from scara_control.model.kinematics import Array
from scara_control.model.shapes import Shape

SOLIDS = ("box", "cylinder", "sphere", "mesh")
_ANGLES = ("roll", "pitch", "yaw")
_MOST_SHAPES = 1000
# In m. A shape in the wrong unit is far away or tiny, and would let every motion pass.
_SMALLEST_MESH, _LARGEST_SHAPE = 0.005, 20.0


def read_shapes(
    entry: Entry, units: FileUnits, kinds: Collection[str] = SOLIDS
) -> tuple[Shape, ...]:
    """Read a mapping such as ``{box: [1, 2, 3], at: {z: 1}}``, or a list of them."""
    items = entry.one_or_more()
    if len(items) > _MOST_SHAPES:
        raise entry.error(f"{entry.name} has more than the limit of {_MOST_SHAPES:,} shapes")
    return tuple(_shape(item, units, kinds) for item in items)


def _shape(entry: Entry, units: FileUnits, kinds: Collection[str]) -> Shape:
    fields = entry.mapping((*kinds, "at"))
    stated = [kind for kind in kinds if kind in fields]
    if len(stated) != 1:
        raise entry.error(f"{entry.name} needs exactly one of: {', '.join(kinds)}")
    kind, value = stated[0], fields[stated[0]]
    if kind == "box":
        value.numbers(3)
        shape = Shape(kind, tuple(map(units.size, value.items())))
    elif kind == "mesh":
        shape = _mesh(value, units)
    elif kind == "half_space":
        shape = Shape(kind, ()).transformed(
            _z_along(value.mapping(["normal"], ["normal"])["normal"])
        )
    else:
        keys = ("radius", "length") if kind == "cylinder" else ("radius",)
        sizes = value.mapping(keys, keys)
        shape = Shape(kind, tuple(units.size(sizes[key]) for key in keys))
    place = fields["at"].mapping((*"xyz", *_ANGLES)) if "at" in fields else {}
    placement = _placement(place, units)
    largest = max(*np.abs(placement[:3, 3]), *shape.size * (kind != "mesh"))
    if largest > _LARGEST_SHAPE and "length" not in units.scales:
        raise entry.error(
            f"is {largest:g} in mm? Lengths are in m, unless the file has 'units: {{length: mm}}'"
        )
    return shape.transformed(placement)


def _placement(fields: Mapping[str, Entry], units: FileUnits) -> Array:
    angles = [units.angle(fields[key]) if key in fields else 0.0 for key in _ANGLES]
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = pinocchio.rpy.rpyToMatrix(*angles), units.offset(fields)[:3]
    return matrix


def _mesh(entry: Entry, units: FileUnits) -> Shape:
    fields = entry.mapping(("file", "scale"), ["file"]) if entry.is_mapping else {"file": entry}
    path = find_file(fields["file"].text(), Path(entry.source))
    # Only COLLADA says what unit it is in.
    scale = 1.0 if path.suffix.lower() == ".dae" else 1 / units.scales.get("length", 1.0)
    if "scale" in fields:
        scale *= bounded(fields["scale"], fields["scale"].positive())
    try:
        shape = mesh_shape(path, (scale,) * 3)
        across = np.ptp(load_mesh(shape).vertices(), axis=0).max()
    except InputError as error:
        raise entry.error(str(error)) from None
    if "scale" not in fields and not _SMALLEST_MESH <= across <= _LARGEST_SHAPE:
        unit, factor = ("m", 1000) if across < _SMALLEST_MESH else ("mm", 0.001)
        raise entry.error(
            f"the mesh would be {units.named.length.text(across, 3)} across; "
            f"if it is drawn in {unit}, write {{file: ..., scale: {factor}}}, or else a scale of 1"
        )
    return shape


def _z_along(normal: Entry) -> Array:
    x, y, z = normal.numbers(3)
    if x == y == z == 0:
        raise normal.error("the normal must not be 0; it points from the solid into free space")
    matrix = np.eye(4)
    matrix[:3, :3] = pinocchio.rpy.rpyToMatrix(0, math.atan2(math.hypot(x, y), z), math.atan2(y, x))
    return matrix
