"""The cell's obstacles as RViz markers."""

import numpy as np
import pinocchio
from geometry_msgs.msg import Point, Pose, Quaternion, Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from scara_control.cell.cell_file import Cell
from scara_control.cell.drawing import drawn_cell
from scara_control.model.kinematics import Geometry

_TYPES = {
    "box": Marker.CUBE,
    "cylinder": Marker.CYLINDER,
    "sphere": Marker.SPHERE,
    "mesh": Marker.MESH_RESOURCE,
}


def cell_markers(cell: Cell, g: Geometry, header: Header) -> MarkerArray:
    """Each obstacle has a namespace, so that RViz can hide it. The first marker clears the last."""
    markers = [Marker(header=header, action=Marker.DELETEALL)]
    for number, (name, shape, (red, green, blue, opacity)) in enumerate(drawn_cell(cell, g)):
        marker = Marker(header=header, ns=name, id=number, type=_TYPES[shape.kind])
        x, y, z, *turn = pinocchio.SE3ToXYZQUAT(pinocchio.SE3(np.array(shape.matrix))).tolist()
        orientation = Quaternion(**dict(zip("xyzw", turn, strict=True)))
        marker.pose = Pose(position=Point(x=x, y=y, z=z), orientation=orientation)
        size = shape.size
        if shape.kind in ("cylinder", "sphere"):
            size = (2 * size[0], 2 * size[0], size[1] if shape.kind == "cylinder" else 2 * size[0])
        marker.scale = Vector3(x=size[0], y=size[1], z=size[2])
        marker.color = ColorRGBA(r=red, g=green, b=blue, a=opacity)
        marker.mesh_resource = shape.file and f"file://{shape.file}"
        markers.append(marker)
    return MarkerArray(markers=markers)
