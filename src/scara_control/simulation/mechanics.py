"""Which functions move a simulated arm: the rigid ones, or the elastic ones."""

from collections.abc import Callable, MutableSequence
from typing import Any, NamedTuple

from scara_control.model.kinematics import Vector
from scara_control.model.robot import Robot
from scara_control.simulation import arm, elastic_arm


class Mechanics(NamedTuple):
    """Each kind has its own types of arm and state, which only these functions look into."""

    at_rest: Callable[[Any, Vector], Any]
    move: Callable[[Any, Any, MutableSequence[float], Vector], tuple[Any, Vector]]
    brake: Callable[[Any, Any], Any]
    # The links' positions and velocities. A state's own q and v are the motors'.
    links: Callable[[Any], tuple[Vector, Vector]]


RIGID = Mechanics(lambda _, q: arm.at_rest(q), arm.move, arm.brake, arm.links)
ELASTIC = Mechanics(elastic_arm.at_rest, elastic_arm.move, elastic_arm.brake, elastic_arm.links)


def mechanics_of(robot: Robot, servoed: bool = False) -> Mechanics:
    if not robot.elastic_roles:
        return RIGID
    return ELASTIC._replace(move=elastic_arm.move_stiffly) if servoed else ELASTIC
