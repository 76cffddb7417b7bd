"""Find a program by its path or its shipped name, and read it in whichever format it has."""

import re
from pathlib import Path

from experiment_io.errors import InputError
from experiment_io.shipped import shipped
from experiment_io.text import read_text, user_path
from scara_control.programs.attachments import embedded, flow
from scara_control.programs.builder import ProgramBuilder
from scara_control.programs.epson import parse_points
from scara_control.programs.program import Program, parse_program
from scara_control.programs.table import parse_table

GCODE_SUFFIXES = (".gcode", ".gc", ".g", ".nc", ".ngc", ".tap", ".cnc")


def load_program(program: str | Path | Program | ProgramBuilder) -> Program:
    """Read YAML, a table, G-code, Epson points, or a shipped program such as ``course``."""
    if isinstance(program, Program | ProgramBuilder):
        return program if isinstance(program, Program) else program.build()
    path = _find(str(program))
    suffix, source = path.suffix.lower(), str(path)
    if suffix in (".xlsx", ".xls", ".ods", ".numbers"):
        raise InputError(source, "is a workbook; save its sheet as CSV")
    text = read_text(path)
    if suffix in GCODE_SUFFIXES:
        return _wrapped(source, f"moves: [toolpath: {embedded(text, source)}]")
    if suffix == ".pts":
        points = parse_points(text, source)
        moves = [{"joint": point.name, "source": place} for place, point in points]
        return _wrapped(source, f"include: {embedded(text, source)}\nmoves: {flow(moves)}")
    is_yaml = suffix in (".yaml", ".yml", ".json") or (
        suffix not in (".csv", ".tsv") and re.search(r"(?m)^(waypoints|moves):", text)
    )
    return (parse_program if is_yaml else parse_table)(text, source)


def _find(name: str) -> Path:
    path = user_path(name)
    programs = {file.stem: file for file in sorted(shipped("config/programs").glob("*.yaml"))}
    if name in programs and not path.is_file():
        return programs[name]
    if re.fullmatch(r"[\w-]{1,100}", name) and not path.exists():
        raise InputError(name, f"is neither a file nor a shipped program ({', '.join(programs)})")
    return path


def _wrapped(source: str, body: str) -> Program:
    """Return the YAML program that stands for a file in another format."""
    head = f"name: {flow(Path(source).stem)}\nsource: {flow(source)}"
    return parse_program(f"{head}\nunits: {{length: mm, angle: deg}}\n{body}\n", source)
