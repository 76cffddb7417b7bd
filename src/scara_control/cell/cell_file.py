"""The cell file: what stands around the arm, and where it must stay (docs/cell.md)."""

import functools
from dataclasses import dataclass, field
from pathlib import Path

from experiment_io.errors import InputError
from experiment_io.shipped import shipped
from experiment_io.text import printable, read_text, user_path
from experiment_io.yaml_document import Entry, parse_yaml
from scara_control.cell.devices import DEVICE_KEYS, NO_DEVICES, Devices, read_devices
from scara_control.description.meshes import load_mesh, mesh_shape
from scara_control.description.shapes import SOLIDS, read_shapes
from scara_control.description.units import FileUnits
from scara_control.model.shapes import Shape

CELL_FORMAT = 1
DEFAULT_CLEARANCE = 0.005
MAX_SHAPES, MAX_CELL_TRIANGLES = 1000, 1_000_000

_KEYS = ("units", "clearance", "obstacles", "keep_in", *DEVICE_KEYS)


@dataclass(frozen=True)
class Obstacle:
    """A solid in the root frame, or with ``keep_in`` all that lies outside it."""

    name: str
    shape: Shape
    clearance: float
    keep_in: bool = False
    # The file and line, for messages.
    place: str = field(default="", compare=False)


Cell = tuple[Obstacle, ...]
"""An obstacle that is made of several shapes stands here once for each, under one name."""


def cell_path(name: str | Path, folder: Path = Path()) -> Path:
    """Return the file ``name`` in ``folder``, or else the shipped cell of that name."""
    path = folder / user_path(name)
    cells = {file.stem: file for file in shipped("config").glob("cells/*.yaml")}
    return cells[str(name)] if str(name) in cells and not path.is_file() else path


def cell_in_force(file: str | None, own: Cell = ()) -> Cell:
    """Return the obstacles of the cell ``file``, if any, and a program's ``own`` beside them."""
    return tuple(dict.fromkeys((*(load_cell(file) if file else ()), *own)))


def load_cell(name: str | Path) -> Cell:
    path = cell_path(name)
    text = read_text(path)
    # A planner reads its cell for every goal, so that a change counts at once. So does a mesh's.
    cell = _parse_once(text, str(path))
    meshes = [item.shape for item in cell if item.shape.kind == "mesh"]
    if any(mesh_shape(Path(mesh.file), mesh.size).modified != mesh.modified for mesh in meshes):
        _parse_once.cache_clear()
    return _parse_once(text, str(path))


def parse_cell(text: str, source: str) -> Cell:
    document = parse_yaml(text, source)
    entries = document.versioned(CELL_FORMAT, _KEYS, required=())
    units = FileUnits(entries.get("units"))
    clearance = DEFAULT_CLEARANCE
    if "clearance" in entries:
        clearance = units.distance(entries["clearance"])
    cell: list[Obstacle] = []
    names: set[str] = set()
    triangles = 0
    for key, kinds in (("obstacles", (*SOLIDS, "half_space")), ("keep_in", ("box", "cylinder"))):
        for name, entry in entries[key].mapping(None).items() if key in entries else ():
            if not printable(name) or printable(name) in names:
                raise entry.error("each obstacle and zone needs a name of its own")
            names.add(printable(name))
            shapes = read_shapes(entry, units, kinds)
            if not shapes or (key == "keep_in" and len(shapes) > 1):
                raise entry.error(f"{printable(name)} needs one shape")
            for shape in shapes:
                cell.append(
                    Obstacle(printable(name), shape, clearance, key == "keep_in", entry.place)
                )
                triangles += load_mesh(shape).num_tris if shape.kind == "mesh" else 0
                _check_size(entry, len(cell), triangles)
    if not cell and read_devices(entries, units) == NO_DEVICES:
        raise InputError(
            source, "needs at least one entry under 'obstacles' or 'keep_in', or a device"
        )
    return tuple(cell)


def devices_in_force(file: str | None, own: Devices = NO_DEVICES) -> Devices:
    """Return the devices of the cell ``file``, if any, with a program's ``own`` laid over them."""
    return parse_devices(read_text(path := cell_path(file)), str(path)) | own if file else own


@functools.lru_cache(maxsize=4)
def parse_devices(text: str, source: str) -> Devices:
    entries = parse_yaml(text, source).versioned(CELL_FORMAT, _KEYS, required=())
    return read_devices(entries, FileUnits(entries.get("units")))


_parse_once = functools.lru_cache(maxsize=4)(parse_cell)


def _check_size(entry: Entry, shapes: int, triangles: int) -> None:
    if shapes > MAX_SHAPES or triangles > MAX_CELL_TRIANGLES:
        limits = f"{MAX_SHAPES:,} shapes and {MAX_CELL_TRIANGLES:,} triangles"
        raise entry.error(f"here the cell passes the limit of {limits}")
