"""Find a program by its path or its shipped name, and read it."""

import re

from experiment_io.errors import InputError
from experiment_io.shipped import shipped
from experiment_io.text import read_text, user_path
from scara_control.programs.program import Program, parse_program
from scara_control.programs.table import parse_table


def load_program(name: str) -> Program:
    """Read a YAML program, a waypoint table or a shipped program such as ``course``."""
    path = user_path(name)
    programs = {file.stem: file for file in sorted(shipped("config/programs").glob("*.yaml"))}
    if name in programs and not path.is_file():
        path = programs[name]
    elif re.fullmatch(r"[\w-]{1,100}", name) and not path.exists():
        raise InputError(name, f"is neither a file nor a shipped program ({', '.join(programs)})")
    suffix = path.suffix.lower()
    if suffix in (".xlsx", ".xls", ".ods", ".numbers"):
        raise InputError(name, "is a workbook; save its sheet as CSV")
    text = read_text(path)
    is_yaml = suffix in (".yaml", ".yml", ".json") or (
        suffix not in (".csv", ".tsv") and re.search(r"(?m)^(waypoints|moves):", text)
    )
    return (parse_program if is_yaml else parse_table)(text, str(path))
