"""The scene as a URDF. Run this module to write ``urdf/horseshoe.urdf`` again.

URDF has no polygon without a mesh file, so each is drawn as boxes: a wall along each edge, and a
lid of slats. The slats are thin, because their sides would show through the lid as stripes.
"""

import cmath
from collections.abc import Iterator

import numpy as np

from experiment_io.shipped import shipped
from horseshoe_sim.model import polygon
from horseshoe_sim.model.polygon import Points
from horseshoe_sim.model.scene import Scene, load_scene

ROOT_FRAME, SHOE_LINK = "ground", "shoe"
STAKE_HEIGHT = 0.15

_LID = 2e-5

_TEMPLATE = """\
<?xml version="1.0"?>
<!-- Generated from a scene by horseshoe_sim.model.urdf; do not edit. -->
<robot name="horseshoe">
  <material name="steel"><color rgba="0.34 0.71 0.91 1"/></material>
  <material name="paint"><color rgba="0.95 0.95 0.95 1"/></material>
  <link name="ground"/>
  <link name="x_carriage"/>
  <link name="y_carriage"/>
  <link name="shoe">
    <inertial>
      <origin xyz="0 0 {middle:.12g}"/>
      <mass value="{mass:.12g}"/>
      <inertia {inertia}/>
    </inertial>
{shoe}
  </link>
  <link name="stake">
{stake}
  </link>
  <joint name="stake_foot" type="fixed">
    <parent link="ground"/><child link="stake"/>
  </joint>
  <joint name="x" type="prismatic">
    <parent link="ground"/><child link="x_carriage"/><axis xyz="1 0 0"/>
    <limit lower="-10000" upper="10000" effort="10000" velocity="1000"/>
  </joint>
  <joint name="y" type="prismatic">
    <parent link="x_carriage"/><child link="y_carriage"/><axis xyz="0 1 0"/>
    <limit lower="-10000" upper="10000" effort="10000" velocity="1000"/>
  </joint>
  <joint name="theta" type="continuous">
    <parent link="y_carriage"/><child link="shoe"/><axis xyz="0 0 1"/>
  </joint>
</robot>
"""


def scene_urdf(scene: Scene) -> str:
    thickness = scene.plate.thickness
    # The integral of (x + iy)² over the mass, whose parts are x² - y² and 2xy.
    skew = scene.mass * polygon.square_moment(scene.outline) / polygon.area(scene.outline)
    upright = scene.mass * thickness**2 / 12
    inertia = {
        "ixx": (scene.inertia - skew.real) / 2 + upright,
        "iyy": (scene.inertia + skew.real) / 2 + upright,
        "izz": scene.inertia,
        "ixy": -skew.imag / 2,
        "ixz": 0.0,
        "iyz": 0.0,
    }
    return _TEMPLATE.format(
        middle=thickness / 2,
        mass=scene.mass,
        inertia=" ".join(f'{k}="{round(value, 15) + 0:.12g}"' for k, value in inertia.items()),
        shoe=_visuals(scene.outline, thickness, "steel", slats=40),
        stake=_visuals(scene.stake, STAKE_HEIGHT, "paint", slats=20),
    )


def _visuals(corners: Points, height: float, material: str, slats: int) -> str:
    def short(*values: float) -> str:
        return " ".join(f"{round(value, 6) + 0:.9g}" for value in values)

    return "\n".join(
        f'    <visual><origin xyz="{short(centre.real, centre.imag, height - depth / 2)}" '
        f'rpy="{short(0, 0, cmath.phase(along))}"/><geometry>'
        f'<box size="{short(abs(along), width, depth)}"/></geometry>'
        f'<material name="{material}"/></visual>'
        for centre, along, width, depth in _boxes(corners, height, slats)
    )


def _boxes(
    corners: Points, height: float, slats: int
) -> Iterator[tuple[complex, complex, float, float]]:
    """Yield the centre, the long side, the width and the depth from the top of each box."""
    edges = np.roll(corners, -1) - corners
    width = float(np.ptp(corners.imag)) / slats
    for corner, edge in zip(corners.tolist(), edges.tolist(), strict=True):
        yield corner + edge / 2 + 1j * edge / abs(edge) * width / 2, edge, width, height
    for y in (corners.imag.min() + (np.arange(slats) + 0.5) * width).tolist():
        cut = (corners.imag > y) != (np.roll(corners, -1).imag > y)
        run = edges[cut].real / edges[cut].imag
        xs = corners[cut].real + (y - corners[cut].imag) * run
        # Pulled in by as much as a slanting edge cuts off the slat's corner.
        order, inset = xs.argsort(), abs(run) * width / 2
        for left, right in order.reshape(-1, 2):
            start, end = float(xs[left] + inset[left]), float(xs[right] - inset[right])
            if end - start > 1e-5:
                yield complex((start + end) / 2, y), complex(end - start), width, _LID


if __name__ == "__main__":
    (shipped("urdf") / "horseshoe.urdf").write_text(scene_urdf(load_scene()))
