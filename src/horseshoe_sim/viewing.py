"""What the 3D view shows of a throw (docs/viewing.md)."""

from collections.abc import Sequence

from horseshoe_sim.model.scene import Scene
from horseshoe_sim.model.urdf import SHOE_LINK, scene_urdf
from horseshoe_sim.settings import JOINTS, ThrowSettings
from horseshoe_sim.simulation.throw import ShoeImpact, start_position
from motion_view.stage import Mark, Stage, Trace


def describe_stage(
    scene: Scene, settings: ThrowSettings, strikes: Sequence[ShoeImpact] = ()
) -> Stage:
    """A throw has no plan. The camera takes in the start, and the ground around the stake."""
    top, stake = scene.plate.thickness, complex(scene.stake.mean())
    around = (stake + scene.radius * side for side in (1, 1j, -1, -1j))
    return Stage(
        title="Horseshoe throw",
        urdf=scene_urdf(scene),
        joints=JOINTS,
        poses=(start_position(scene, settings), *((p.real, p.imag, 0.0) for p in around)),
        traces=(Trace(SHOE_LINK, (0.0, 0.0, top / 2)),),
        eye=(1.0, -0.55, 0.6),
        marks=tuple(
            Mark(strike.t, (hit.point[0], hit.point[1], top))
            for strike in strikes
            for hit in strike.contacts
        ),
    )
