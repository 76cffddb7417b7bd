"""The pendant's 3D view: the arm, its cell, the taught points, and the path of a preview."""

import io
import secrets
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import viser
import websockets.asyncio.server

from experiment_io.errors import RunFaultError
from motion_view.scene import Scene
from motion_view.server import LocalServer
from motion_view.stage import Stage, planned_path
from scara_control.execution.experiment import Experiment
from scara_control.model.kinematics import Array, Vector, to_root, tool_poses
from scara_control.model.trajectory import Trajectory
from scara_control.pendant.guard import HOST, refusal
from scara_control.pendant.manual_moves import program_to_take
from scara_control.pendant.pendant import Pendant
from scara_control.reports.stage import describe_stage

_MOST_POINTS = 200
_POINT_COLOR = (0, 114, 178)
# As fractions of the arm's reach.
_AXES_LENGTH, _POINT_RADIUS, _CAMERA_DISTANCE = 0.12, 0.008, 3.8


class View:
    """Viser, whose socket takes only who knows ``address``. ``folder`` has its page."""

    def __init__(self, experiment: Experiment) -> None:
        self._experiment, token = experiment, secrets.token_urlsafe(24)
        self._server = _guarded_server(token)
        self._server.gui.configure_theme(show_share_button=False, show_logo=False)
        self.address = f"ws://{HOST}:{self._server.get_port()}/{token}"
        self.folder = Path(viser.__file__).with_name("client") / "build"
        self._subject: tuple[object, ...] = ()
        self._shown: Vector = ()

    def follow(self, pendant: Pendant) -> None:
        teacher, robot = pendant.teacher, pendant.robot
        q = tuple(np.round(pendant.q, 5).tolist())
        seen = pendant.selection.preview
        subject = teacher.points.version, teacher.frame_name, teacher.tool_name, seen
        with self._server.atomic():
            if self._subject != subject:
                self._subject, self._shown = subject, ()
                self._furnish(pendant)
            if q != self._shown:
                self._shown = q
                self._scene.move(np.array(q)[robot.chain_order])
                self._place(self._tool, teacher.root_pose(q))

    def close(self) -> None:
        with redirect_stdout(io.StringIO()):
            self._server.stop()

    def _furnish(self, pendant: Pendant) -> None:
        teacher, g, seen = pendant.teacher, pendant.robot.geometry, pendant.selection.preview
        program = program_to_take(teacher.points, teacher.tool_name, unloads=False)
        cell = pendant.cell
        if seen and pendant.selection.kind == "program":
            program, cell = seen.program, tuple(dict.fromkeys((*cell, *seen.program.cell)))
        # The camera takes in the arm as it swings to either side.
        q = np.add(pendant.robot.home, np.outer([0, -1.2, 0.6], [1, 0, 0, 0]))
        time, rest = np.arange(3.0), np.zeros(q.shape)
        task, joints = (Trajectory(time, rows, rest, rest) for rows in (tool_poses(g, q), q))
        stage = describe_stage(self._experiment, task, joints, program=replace(program, cell=cell))
        paths = [
            planned_path(np.arange(len(p), dtype=float), p) for p in (seen.paths if seen else ())
        ]
        api = self._server.scene
        api.reset()
        # While the browser draws, it sends no jog commands, and shadows are slow to draw.
        api.configure_default_lights(cast_shadow=False)
        self._scene = Scene(self._server, replace(stage, planned=tuple(paths), traces=()))

        reach = g.upper_arm_length + g.forearm_length
        self._aim_camera(task.position[:, :3], stage, reach)
        size = {"axes_length": _AXES_LENGTH * reach, "axes_radius": _POINT_RADIUS * reach / 2}
        self._tool = api.add_frame("/tool", **size)
        self._place(api.add_frame("/frame", **size), teacher.frame)
        for number, name in enumerate(list(teacher.points.points)[:_MOST_POINTS]):
            if place := teacher.place_of(name, pendant.q):
                node = f"/points/{number}"
                api.add_icosphere(node, _POINT_RADIUS * reach, _POINT_COLOR, position=place[:3])
                api.add_label(f"{node}/name", name)

    def _aim_camera(self, tool_points: Array, stage: Stage, reach: float) -> None:
        """Look at the arm, however large its cell is."""
        camera, g = self._server.initial_camera, self._experiment.robot.geometry
        base = to_root(g, (g.base_x, g.base_y, float(tool_points[0, g.vertical]), 0.0))[:3]
        camera.look_at = middle = (base + 2 * tool_points.mean(axis=0)) / 3
        camera.position = middle + _CAMERA_DISTANCE * reach * np.array(stage.eye)

    def _place(self, frame: Any, pose: Vector) -> None:
        axis = np.eye(3)[self._experiment.robot.geometry.vertical]
        frame.position, frame.wxyz = pose[:3], (np.cos(pose[3] / 2), *axis * np.sin(pose[3] / 2))


def _guarded_server(token: str) -> Any:
    """Viser has no option to refuse anybody, so its call of the socket library gets our check."""
    serve, guarded = websockets.asyncio.server.serve, []

    def check(connection: Any, request: Any) -> Any:
        hosts, origins = map(request.headers.get_all, ("Host", "Origin"))
        reason = refusal(token, request.path, "".join(hosts), "".join(origins) or None)
        return connection.respond(403, reason) if reason else None

    def serve_guarded(*arguments: Any, **options: Any) -> Any:
        guarded.append(True)
        options["process_request"] = check
        return serve(*arguments, **options)

    # It prints a banner with its own address, which is of no use to anybody.
    with patch("websockets.asyncio.server.serve", serve_guarded), redirect_stdout(io.StringIO()):
        server = LocalServer(HOST, 0, verbose=False)
        if not guarded:
            server.stop()
            raise RunFaultError(f"the socket of Viser {viser.__version__} cannot be guarded")
    return server
