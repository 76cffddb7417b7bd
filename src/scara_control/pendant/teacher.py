"""What the operator teaches: the chosen frame and tool, the touches so far, and saving them."""

from collections.abc import Sequence
from typing import Any

from experiment_io.errors import InputError, RefusedError, ScaraControlError
from experiment_io.text import confined_to
from scara_control.model.kinematics import REST, Vector, elbow_side, forward_kinematics
from scara_control.model.path_kinematics import with_tool, with_wrist_held
from scara_control.model.robot import Robot
from scara_control.pendant.points_file import changed_meanwhile
from scara_control.pendant.project import Project
from scara_control.pendant.teaching import elbow_name, fit_frame, fit_tool, in_frame
from scara_control.programs.geometry import pose_of

ROOT_FRAME, NO_TOOL = "base", "none"
_MOST_TOUCHES = 50


class Teacher:
    """``points`` is the file as it was last read well. ``trouble`` is why it now is not."""

    def __init__(self, robot: Robot, project: Project) -> None:
        self._robot, self._project = robot, project
        self.points, self.trouble = project.points(), ""
        self.frame_name, self.tool_name = ROOT_FRAME, NO_TOOL
        # The joints at each touch.
        self.touches: list[Vector] = []

    @property
    def frame(self) -> Vector:
        return self.points.frames.get(self.frame_name, REST)

    @property
    def tool(self) -> Vector:
        tool = self.points.tools.get(self.tool_name)
        return tool.offset if tool else REST

    def root_pose(self, q: Vector) -> Vector:
        return forward_kinematics(with_tool(self._robot.geometry, self.tool), q)

    def pose(self, q: Vector) -> Vector:
        """Return the chosen tool's pose in the chosen frame."""
        return in_frame(self._robot.geometry, self.root_pose(q), self.frame)

    def place_of(self, name: str, q: Vector) -> Vector | None:
        """Return a point in the root frame, unless it depends on where the arm is."""
        point = self.points.points[name]
        if point.joints or None in point.pose[:3] or point.frame is None:
            return None
        return pose_of(self._robot.geometry, point, self.root_pose(q))

    def reread(self) -> None:
        try:
            self.points, self.trouble = self._project.points(), ""
        except ScaraControlError as error:
            self.trouble = str(error)
        self.frame_name = self.frame_name if self.frame_name in self.points.frames else ROOT_FRAME
        self.tool_name = self.tool_name if self.tool_name in self.points.tools else NO_TOOL

    def touch(self, q: Vector) -> None:
        if len(self.touches) >= _MOST_TOUCHES:
            raise RefusedError(f"{_MOST_TOUCHES} touches are the most; save or clear them")
        self.touches.append(q)

    def point_at(self, q: Vector, name: str) -> dict[str, Any]:
        g = with_tool(self._robot.geometry, self.tool)
        side = elbow_side(g if self._robot.has_wrist else with_wrist_held(g, 0.0), q)
        values = self.points.fields(self.pose(q))
        # An entry keeps the keys that are not taught, so an earlier frame must be taken back.
        old = self.points.points.get(name)
        if self.frame_name != ROOT_FRAME or (old and old.frame != REST):
            values["frame"] = self.frame_name
        return values | {"elbow": elbow_name(side)}

    def touched_frame(self) -> dict[str, Any]:
        poses = list(map(self.root_pose, self.touches))
        return self.points.fields(fit_frame(self._robot.geometry, poses))

    def touched_pallet(self, counts: Sequence[int]) -> dict[str, Any]:
        if len(self.touches) != 3:
            raise RefusedError(
                "a pallet needs 3 touches: its first cell, and the last of that row and that column"
            )
        corners = [self.point_at(q, "") | {"frame": self.frame_name} for q in self.touches]
        return {"corners": corners, "counts": list(map(str, counts))}

    def touched_tool(self, name: str, reference: str) -> tuple[dict[str, Any], str]:
        """``reference`` is the taught point that was touched, if any. Say how good the fit is."""
        g, old, height = self._robot.geometry, self.points.tools.get(name), None
        if reference and self.touches:
            place = reference in self.points.points and self.place_of(reference, self.touches[0])
            if not place:
                raise InputError(reference, "is not a point with x, y and z")
            height = place[g.vertical]
        links = [forward_kinematics(g, q) for q in self.touches]
        offset, miss = fit_tool(g, links, height, old.offset if old else REST)
        remark = f"The touches agree within {miss * 1e3:.3f} mm."
        if height is None:
            length = offset[g.vertical] * 1e3
            remark += f" Without a known point, its length stays {length:g} mm."
        return self.points.fields(offset[:3]), remark

    def save(self, section: str, name: str, values: dict[str, Any], version: str) -> None:
        """``version`` is that of the file which the operator has seen."""
        try:
            if version != self.points.version:
                raise RefusedError(changed_meanwhile(self.points.path))
            with confined_to(self._project.folder):
                self.points.save(section, name, values)
        finally:
            self.reread()
        if section != "points":
            self.touches = []
