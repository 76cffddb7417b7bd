"""Load a robot from a URDF, or from a robot YAML that points to one (docs/robots.md)."""

import dataclasses
from pathlib import Path

from experiment_io.shipped import shipped
from experiment_io.yaml_document import Entry, read_yaml
from scara_control.model.reduction import reduce_to_scara
from scara_control.model.robot import Drive, Robot
from scara_control.model.urdf import Urdf, read_urdf

ROBOT_FORMAT = 1


def load_robot(file: str | None = None, tool: str | None = None) -> Robot:
    """Load ``file``, by default the course robot. ``tool`` overrides the tool link."""
    path = Path(file).expanduser() if file else shipped("config/course_robot.yaml")
    entries: dict[str, Entry] = {}
    if path.suffix.lower() in (".yaml", ".yml"):
        keys = ("urdf", "tool", "payload_link", "joints")
        entries = read_yaml(path).versioned(ROBOT_FORMAT, keys, required=("urdf",))
        path = path.parent / entries["urdf"].text()
    urdf = read_urdf(path)

    named = {
        key: urdf.link_frame(entries[key].text(), entries[key].place)
        for key in ("tool", "payload_link")
        if key in entries
    }
    if tool or "tool" not in named:
        named["tool"] = urdf.link_frame(tool or urdf.only_end_link(), urdf.source)
    drives = _read_drives(entries["joints"], urdf) if "joints" in entries else {}
    return reduce_to_scara(urdf, named["tool"], named.get("payload_link"), drives)


def _read_drives(joints: Entry, urdf: Urdf) -> dict[str, Drive]:
    keys = [field.name for field in dataclasses.fields(Drive)]
    drives = {}
    for name, joint in joints.mapping(list(urdf.model.names)[1:]).items():
        drives[name] = Drive(
            **{
                # A negative gear ratio is a motor that turns against its joint.
                key: entry.number() if key == "gear_ratio" else entry.non_negative()
                for key, entry in joint.mapping(keys).items()
            }
        )
    return drives
