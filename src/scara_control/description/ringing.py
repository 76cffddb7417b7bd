"""What a robot YAML says about ringing: springs, resonances and shaping (docs/ringing.md)."""

from collections.abc import Mapping

from experiment_io.yaml_document import Entry
from scara_control.description.robot_file import RobotFile
from scara_control.model.robot import Resonance
from scara_control.settings.planning import parse_shaping


def read_spring(given: Mapping[str, Entry]) -> dict[str, float]:
    """Return those fields of a `Joint` that its entries set."""
    spring = {"stiffness": given["stiffness"].positive()} if "stiffness" in given else {}
    if damping := given.get("stiffness_damping"):
        if not spring:
            raise damping.error("stiffness_damping needs the joint's 'stiffness' too")
        spring["stiffness_damping"] = damping.non_negative()
    return spring


def read_resonances(file: RobotFile) -> tuple[Resonance, ...]:
    resonances = []
    for item in file.entries["resonances"].one_or_more() if "resonances" in file.entries else ():
        fields = item.mapping(Resonance._fields, Resonance._fields)
        ratio = fields["damping_ratio"]
        if ratio.non_negative() >= 1:
            raise ratio.error("damping_ratio must be under 1, such as 0.03 for 3%")
        resonances.append(Resonance(fields["frequency"].positive(), ratio.number()))
    return tuple(resonances)


def read_shaping(entry: Entry | None) -> float | str | None:
    return parse_shaping(entry.text(), entry.place) if entry else None
