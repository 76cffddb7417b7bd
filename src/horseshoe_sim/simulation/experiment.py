"""What a command or the launch file asks for."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from pathlib import Path

from experiment_io.settings import build_settings
from experiment_io.text import user_path
from horseshoe_sim.model.scene import Scene, load_scene
from horseshoe_sim.settings import ThrowSettings
from horseshoe_sim.simulation.throw import start_position
from plant_ros.graph import NodeSpec


@dataclass(frozen=True)
class Experiment:
    file: str | Path | None
    scene: Scene
    settings: ThrowSettings

    @staticmethod
    def load(scene: str | Path | None = None, **values: float | None) -> Experiment:
        """``values`` are settings by name, and None stands for the default."""
        for name, value in values.items():
            build_settings(ThrowSettings, {name: value}, f"--{name}")
        return Experiment(scene, load_scene(scene), build_settings(ThrowSettings, values, ""))

    def describe_graph(self, lockstep: bool) -> list[NodeSpec]:
        """The one node, as `horseshoe run` and launch start it. None starts for a bad throw."""
        start_position(self.scene, self.settings)
        parameters = asdict(self.settings) | {"lockstep": lockstep}
        if self.file:
            parameters["scene"] = str(user_path(self.file).absolute())
        return [NodeSpec("plant", "horseshoe_plant", "horseshoe_sim.nodes.executables", parameters)]
