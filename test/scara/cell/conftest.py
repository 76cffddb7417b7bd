import itertools

import coal
import numpy as np
import pinocchio as pin
import pytest

from scara_control.description.loading import load_robot
from scara_control.settings.robot import RobotSettings


@pytest.fixture(scope="session")
def light():
    return load_robot(RobotSettings("light"))


@pytest.fixture(scope="session")
def coal_distances():
    """Return the least distance of the moving links to a cell at each pose, by Pinocchio and coal.

    The arm's shapes are read from the URDF's text by Pinocchio, and so owe nothing to our reader.
    """

    def measure(urdf, cell, poses):
        model = pin.buildModelFromXML(urdf)
        shapes = pin.buildGeomFromUrdfString(model, urdf, pin.COLLISION)
        moving = [n for n, shape in enumerate(shapes.geometryObjects) if shape.parentJoint]
        kinds = {"box": coal.Box, "cylinder": coal.Cylinder, "sphere": coal.Sphere}
        kinds["half_space"] = lambda: coal.Halfspace(np.array([0.0, 0, 1]), 0.0)
        fixed = [
            shapes.addGeometryObject(
                pin.GeometryObject("", 0, 0, pin.SE3(shape.matrix), kinds[shape.kind](*shape.size))
            )
            for shape in (obstacle.shape for obstacle in cell)
        ]
        for pair in itertools.product(moving, fixed):
            shapes.addCollisionPair(pin.CollisionPair(*pair))
        data, found = model.createData(), shapes.createData()
        nearest = (pin.computeDistances(model, data, shapes, found, q) for q in np.array(poses))
        return np.array([found.distanceResults[pair].min_distance for pair in nearest])

    return measure


@pytest.fixture(scope="session")
def write_box_mesh():
    """Write a closed box, and any more that are given by size and centre, as an ASCII STL."""

    def write(path, size, centre=(0, 0, 0), *more):
        facets = []
        for (sides, at), axis, sign in itertools.product(
            [(size, centre), *more], range(3), (1, -1)
        ):
            square = [(sign, a * sign, b) for a, b in ((1, 1), (-1, 1), (-1, -1), (1, -1))]
            corners = np.roll(square, axis, axis=1) * sides / 2 + at
            for triangle in (corners[:3], corners[[0, 2, 3]]):
                vertices = "".join("vertex {} {} {}\n".format(*corner) for corner in triangle)
                facets.append(f"facet normal 0 0 0\nouter loop\n{vertices}endloop\nendfacet\n")
        path.write_text(f"solid box\n{''.join(facets)}endsolid box\n")

    return write
