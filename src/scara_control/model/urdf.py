"""Read a URDF through Pinocchio, and find the chain that leads to its tool."""

import os
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.parsers import expat

import pinocchio

from experiment_io.errors import InputError, suggest
from experiment_io.text import read_text


@dataclass(frozen=True)
class Urdf:
    """A parsed URDF. ``links`` gives each link's frame in the Pinocchio ``model``, root first."""

    source: str
    text: str
    model: Any
    links: dict[str, int]

    def link_frame(self, name: str, place: str) -> int:
        if name not in self.links:
            hint = suggest(name, self.links)
            raise InputError(place, f"the robot has no link '{name}'; {hint}")
        return self.links[name]

    def only_end_link(self) -> str:
        """Return the link that nothing is attached to, if there is exactly one."""
        parents = {frame.parentFrame for frame in self.model.frames}
        ends = [name for name, frame in self.links.items() if frame not in parents]
        if len(ends) != 1:
            raise InputError(self.source, f"name the tool link with --tool: {', '.join(ends)}")
        return ends[0]

    def chain(self, frame: int) -> list[int]:
        """Return the ids of the moving joints from the base to ``frame``."""
        return list(self.model.supports[self.model.frames[frame].parentJoint])[1:]


def read_urdf(path: Path) -> Urdf:
    source, text = str(path), read_text(path)
    _check_xml(text, source)
    model = _build_model(text, source)
    links = {
        frame.name: index
        for index, frame in enumerate(model.frames)
        if frame.type == pinocchio.FrameType.BODY
    }
    return Urdf(source, text, model, links)


def _check_xml(text: str, source: str) -> None:
    """Report broken XML with its line, which urdfdom does not."""

    def refuse_entity(*_: object) -> None:
        raise InputError(f"{source}, line {parser.CurrentLineNumber}", "XML entities are not read")

    def refuse_macro(tag: str, _: object) -> None:
        if tag.startswith("xacro:"):
            place = f"{source}, line {parser.CurrentLineNumber}"
            raise InputError(place, "this is xacro; expand it first: xacro FILE > robot.urdf")

    parser = expat.ParserCreate()
    parser.EntityDeclHandler = refuse_entity
    parser.StartElementHandler = refuse_macro
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        cause = f"not valid XML: {expat.ErrorString(error.code)}"
        raise InputError(f"{source}, line {error.lineno}", cause) from None


def _build_model(text: str, source: str) -> Any:
    # urdfdom gives its reasons only on the C++ standard error, and after some of them it carries
    # on: a link with a malformed <inertial> would silently become massless.
    sys.stderr.flush()
    failure = []
    with tempfile.TemporaryFile() as captured:
        standard_error = os.dup(2)
        os.dup2(captured.fileno(), 2)
        try:
            model = pinocchio.buildModelFromXML(text)
        except (ValueError, RuntimeError) as error:
            failure = [str(error)]
        finally:
            os.dup2(standard_error, 2)
            os.close(standard_error)
        captured.seek(0)
        lines = captured.read().decode(errors="replace").splitlines()
    reasons = [line.removeprefix("Error:").strip() for line in lines if line.startswith("Error:")]
    if failure or any("inertial" in reason for reason in reasons):
        raise InputError(source, f"not a valid URDF: {'; '.join(reasons or failure)}")
    return model
