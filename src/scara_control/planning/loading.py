"""Find a program by its path or its shipped name, and read it."""

import re
from pathlib import Path

from experiment_io.errors import InputError
from experiment_io.shipped import shipped
from experiment_io.text import read_text
from scara_control.planning.program import Program, parse_program
from scara_control.planning.table import parse_table


def load_program(name: str) -> Program:
    """Read a YAML program, a waypoint table or a shipped program such as ``course``."""
    path = Path(name).expanduser()
    programs = {file.stem: file for file in sorted(shipped("config/programs").glob("*.yaml"))}
    if name in programs and not path.is_file():
        path = programs[name]
    elif re.fullmatch(r"[\w-]{1,100}", name) and not path.exists():
        raise InputError(name, f"is neither a file nor a shipped program ({', '.join(programs)})")
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise InputError(name, "is a workbook; save its sheet as CSV")
    text = read_text(path)
    is_yaml = path.suffix.lower() in (".yaml", ".yml", ".json") or re.search(
        r"(?mi)^waypoints:", text
    )
    return (parse_program if is_yaml else parse_table)(text, str(path))
