"""Triangle meshes, as coal reads them."""

import functools
import re
from pathlib import Path
from typing import Any

import coal
import numpy as np

from experiment_io.errors import InputError
from experiment_io.text import require_allowed
from scara_control.model.kinematics import Array, Vector
from scara_control.model.shapes import Shape

MAX_TRIANGLES, MAX_MESH_BYTES = 200_000, 50_000_000
_FORMATS = (".stl", ".obj", ".dae", ".ply")


def mesh_shape(path: Path, scale: Vector) -> Shape:
    require_allowed(path)
    if not path.is_file():
        raise InputError(str(path), "there is no such mesh file")
    return Shape("mesh", scale, str(path), modified=path.stat().st_mtime_ns)


def load_mesh(shape: Shape) -> Any:
    """Return coal's model of a mesh, scaled and in its own frame."""
    return _load(Path(shape.file), shape.size, shape.modified)


@functools.lru_cache(maxsize=16)
def triangles(shape: Shape) -> tuple[Array, Any]:
    """Return a mesh's vertices in its own frame, and the three indices of each triangle."""
    model = load_mesh(shape)
    faces = (model.tri_indices(number) for number in range(model.num_tris))
    return np.array(model.vertices()), np.array([(face[0], face[1], face[2]) for face in faces])


@functools.lru_cache(maxsize=256)
def _load(path: Path, scale: Vector, _modified: int) -> Any:
    if path.suffix.lower() not in _FORMATS:
        raise InputError(str(path), f"a mesh must be one of {', '.join(_FORMATS)}")
    try:
        if path.stat().st_size > MAX_MESH_BYTES:
            raise InputError(str(path), f"is larger than the limit of {MAX_MESH_BYTES:,} bytes")
        model = coal.MeshLoader().load(str(path), np.multiply(scale, _unit(path)))
    except (OSError, RuntimeError, ValueError):
        raise InputError(str(path), "cannot be read as a mesh") from None
    if not 0 < model.num_tris <= MAX_TRIANGLES or not np.isfinite(model.vertices()).all():
        cause = f"needs 1 to {MAX_TRIANGLES:,} triangles with finite corners"
        raise InputError(str(path), f"{cause}, and has {model.num_tris:,}")
    return model


def _unit(path: Path) -> float:
    """Return the metres in a COLLADA file's unit, which RViz applies and coal does not."""
    if path.suffix.lower() != ".dae":
        return 1.0
    stated = re.search(rb"""<unit\s[^>]*meter=["']([^"']+)""", path.read_bytes())
    return float(stated[1]) if stated else 1.0
