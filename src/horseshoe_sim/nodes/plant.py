"""The plant node: throws on the node that all plants share."""

from dataclasses import asdict, dataclass

from rclpy.node import Node

from experiment_io.settings import setting
from horseshoe_sim.model.scene import Scene, load_scene
from horseshoe_sim.model.scoring import score
from horseshoe_sim.model.shoe import NO_EFFORT
from horseshoe_sim.nodes.impacts import ImpactPublisher
from horseshoe_sim.settings import JOINTS, PERIOD_NS, ThrowSettings
from horseshoe_sim.simulation.throw import Throw, start_position
from lagrange_dynamics.stops import Vector
from plant_ros.parameters import declare_settings
from plant_ros.scheduling import priority_setting
from plant_ros.self_driven import SelfDrivenPlantNode

THROW_SERVICE = "throw"


@dataclass(frozen=True)
class NodeSettings:
    scene: str | None = setting(None, "A scene file to lay over config/horseshoe.yaml")
    priority: int = priority_setting()


class HorseshoePlant:
    """One throw after another. Between them the shoe stays where it is."""

    def __init__(self, node: Node, scene: Scene) -> None:
        self.names, self.period_ns, self.tick, self.moving = list(JOINTS), PERIOD_NS, 0, False
        self._scene = scene
        self._next = declare_settings(node, ThrowSettings, self._accept)
        self._impacts = ImpactPublisher(node, scene.plate.thickness)
        self._load()

    def restart(self, stamp_ns: int) -> None:
        self._load()
        self._impacts.begin(stamp_ns)
        self.moving = True

    def step(self, effort: Vector | None) -> Vector:
        self.tick += 1
        if not self.moving:
            self.velocity: Vector = (0.0, 0.0, 0.0)
            return NO_EFFORT
        throw, known = self._throw, len(self._throw.impacts)
        applied = throw.step()
        for strike in throw.impacts[known:]:
            self._impacts.publish(strike)
        self.position, self.velocity = throw.position, throw.velocity
        self.moving = not throw.finished
        return applied

    def details(self) -> dict[str, object]:
        throw = self._throw
        return asdict(self._settings) | {
            "ticks": throw.tick,
            "impacts": len(throw.impacts),
            "jammed_ticks": throw.jammed_ticks,
            "score": score(self._scene, throw.position) if throw.at_rest else "",
        }

    def _load(self) -> None:
        self._settings, self._throw = self._next, Throw(self._scene, self._next)
        self.position, self.velocity = self._throw.position, self._throw.velocity

    def _accept(self, settings: ThrowSettings) -> None:
        start_position(self._scene, settings)
        self._next = settings


def horseshoe_plant_node(node: Node) -> SelfDrivenPlantNode:
    settings = declare_settings(node, NodeSettings)
    scene = load_scene(settings.scene)
    return SelfDrivenPlantNode(
        node, HorseshoePlant(node, scene), settings.priority, THROW_SERVICE, scene=scene.fingerprint
    )
