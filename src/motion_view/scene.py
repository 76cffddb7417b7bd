"""A stage as Viser draws it: the robot, a floor, the paths and the marks."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

from motion_view.linkage import Linkage
from motion_view.solids import link_solids
from motion_view.stage import ACTUAL_COLOR, PLANNED_COLOR, Array, Stage

_FIELD_OF_VIEW = 0.6
# The window's width over its height that the camera counts on.
_ASPECT = 1.2
# Paths are sent in pieces of this many segments, so that a frame costs the same however long.
_PIECE = 200
_MOST_MARKS = 200


class Scene:
    """Adds everything to the server. ``planned`` and ``actual`` can be hidden."""

    def __init__(self, server: Any, stage: Stage) -> None:
        self.linkage = Linkage(stage.urdf, stage.joints)
        self._server, self._stage = server, stage
        solids, self.sketched = link_solids(self.linkage)
        api = server.scene
        api.set_up_direction(stage.up)
        self._frames = {}
        for index, (link, parts) in enumerate(solids.items()):
            if parts:
                self._frames[link] = api.add_frame(f"/robot/{index}", show_axes=False)
            for number, (mesh, color) in enumerate(parts):
                api.add_mesh_simple(
                    f"/robot/{index}/{number}",
                    mesh.vertices,
                    mesh.faces,
                    color=color[:3],
                    opacity=None if color[3] == 255 else color[3] / 255,
                    side="double",
                    receive_shadow=False,
                )
        self.planned = api.add_frame("/planned", show_axes=False)
        self.actual = api.add_frame("/actual", show_axes=False)
        for index, path in enumerate(stage.planned):
            _add_line(api, f"/planned/{index}", np.array(path), PLANNED_COLOR, 1.5)
        self.trails = [
            Trail(api, f"/actual/{index}", trace.color) for index, trace in enumerate(stage.traces)
        ]
        self._size = self._look_at(self._corners(solids))
        self._marks: list[tuple[float, Any]] = []
        self._props = [
            (
                np.array(prop.path),
                api.add_box(f"/props/{n}", _rgb(prop.color), prop.size, visible=False),
            )
            for n, prop in enumerate(stage.props)
        ]
        self.move(np.array(stage.poses[0]))

    def move(self, position: Array) -> None:
        poses = self.linkage.poses(position[None])
        for link, frame in self._frames.items():
            frame.position = poses[link][0, :3, 3]
            frame.wxyz = np.roll(Rotation.from_matrix(poses[link][0, :3, :3]).as_quat(), 1)

    def show_marks(self, time: float) -> None:
        """Show the stage's marks up to ``time``."""
        for index, mark in list(enumerate(self._stage.marks[:_MOST_MARKS]))[len(self._marks) :]:
            dot = self._server.scene.add_icosphere(
                f"/actual/marks/{index}", self._size / 400, _rgb(ACTUAL_COLOR), position=mark.point
            )
            self._marks.append((mark.time, dot))
        for since, dot in self._marks:
            dot.visible = bool(since <= time)

    def move_props(self, time: float) -> None:
        for path, box in self._props:
            *position, yaw = (np.interp(time, path[:, 0], values) for values in path[:, 1:].T)
            box.visible = bool(path[0, 0] <= time <= path[-1, 0] + 1e-6)
            if box.visible:
                box.position, box.wxyz = position, (np.cos(yaw / 2), 0.0, 0.0, np.sin(yaw / 2))

    def _corners(self, solids: dict[str, Any]) -> Array:
        """Return points around all that will be seen."""
        poses = self.linkage.poses(np.array(self._stage.poses))
        points = [np.reshape(path, (-1, 3)) for path in self._stage.planned]
        for link, parts in solids.items():
            for mesh, _ in parts:
                box = np.c_[trimesh.bounds.corners(mesh.bounds), np.ones(8)]
                points += list(box @ poses[link][:, :3].transpose(0, 2, 1))
        return np.concatenate(points or [np.eye(3)])

    def _look_at(self, points: Array) -> float:
        """Put a floor under the points and the camera before them. Return their extent."""
        up, eye = (np.divide(v, np.linalg.norm(v)) for v in (self._stage.up, self._stage.eye))
        middle = (points.min(axis=0) + points.max(axis=0)) / 2
        size = max(float(np.ptp(points, axis=0).max()), 1e-3)
        right = np.cross(up, eye) / np.linalg.norm(np.cross(up, eye))
        x, y, z = np.array([right, np.cross(eye, right), eye]) @ (points - middle).T
        distance = (z + np.maximum(abs(x) / _ASPECT, abs(y)) / np.tan(_FIELD_OF_VIEW / 2)).max()
        camera = self._server.initial_camera
        camera.fov, camera.up, camera.look_at = _FIELD_OF_VIEW, up, middle
        camera.near = size / 100
        camera.position = middle + 1.1 * distance * eye

        cell = 10.0 ** round(np.log10(size / 10))
        below = middle - (middle @ up - (points @ up).min() + size / 1000) * up
        self._server.scene.add_grid(
            "/floor",
            width=40 * cell,
            height=40 * cell,
            plane=("yz", "xz", "xy")[int(abs(up).argmax())],
            cell_size=cell,
            cell_color=(222, 225, 230),
            section_size=5 * cell,
            section_color=(190, 196, 204),
            position=np.where(up, below, np.round(below / (5 * cell)) * 5 * cell),
        )
        return size


class Trail:
    """A path that grows and shrinks at its end. Points before its end never change."""

    def __init__(self, api: Any, name: str, color: str) -> None:
        self._api, self._name, self._color = api, name, color
        self._pieces: list[Any] = []
        self._tip = _add_line(api, f"{name}/tip", np.zeros((2, 3)), color, 4)

    def draw(self, past: Array | Sequence[Array], present: Array) -> None:
        """Draw through one or more points of the ``past``, and on to the ``present``."""
        whole = (len(past) - 1) // _PIECE
        for index in range(len(self._pieces), whole):
            points = np.array(past[index * _PIECE : (index + 1) * _PIECE + 1])
            self._pieces.append(
                _add_line(self._api, f"{self._name}/{index}", points, self._color, 4)
            )
        for index, piece in enumerate(self._pieces):
            piece.visible = index < whole
        self._tip.points = _segments(np.vstack([past[whole * _PIECE :], present]))


def _add_line(api: Any, name: str, points: Array, color: str, pixels: float) -> Any:
    return api.add_line_segments(
        name, _segments(points), _rgb(color), thickness=pixels, thickness_units="screen"
    )


def _segments(points: Array) -> Any:
    return np.stack([points[:-1], points[1:]], axis=1).reshape(-1, 2, 3).astype(np.float32)


def _rgb(color: str) -> tuple[int, ...]:
    return tuple(bytes.fromhex(color[1:]))
