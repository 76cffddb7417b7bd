"""The files of places that a program includes: points files (docs/pendant.md), and Epson's."""

from pathlib import Path
from typing import NamedTuple

from experiment_io.yaml_document import Entry, parse_yaml
from scara_control.description.units import FileUnits
from scara_control.programs.attachments import Attachments
from scara_control.programs.epson import parse_points
from scara_control.programs.steps import Target
from scara_control.programs.values import Fields

POINTS_FORMAT = 1
SECTIONS = ("frames", "tools", "points", "pallets")


class Included(NamedTuple):
    """``entry`` names the file. A points file has ``sections``, and Epson's has ``points``."""

    entry: Entry
    sections: Fields
    units: FileUnits
    points: tuple[Target, ...] = ()


def read_includes(entries: Fields, attachments: Attachments) -> list[Included]:
    files = []
    for entry in entries["include"].one_or_more() if "include" in entries else ():
        text, source = attachments.read(entry)
        if Path(source).suffix.lower() in (".yaml", ".yml", ".json"):
            files.append(Included(entry, *parse_points_file(text, source)))
        else:
            points = tuple(point for _, point in parse_points(text, source))
            files.append(Included(entry, {}, FileUnits(), points))
    return files


def parse_points_file(text: str, source: str) -> tuple[Fields, FileUnits]:
    entries = parse_yaml(text, source).versioned(POINTS_FORMAT, ("units", *SECTIONS), required=())
    return entries, FileUnits(entries.get("units"))
