"""The two things that a page can show, each with its panel: a live run, and a replay."""

import html
from typing import Any

import numpy as np

from motion_view.recording import Recording
from motion_view.scene import Scene
from motion_view.stage import ACTUAL_COLOR, Array, Stage, path_rows

_SPEEDS = {f"{speed:g}×": speed for speed in (0.02, 0.1, 0.25, 0.5, 1.0, 2.0, 5.0)}
_SECONDS_AT_END = 1.5
# In metres. A live path gets no point for less motion than this.
_TRAIL_SPACING = 5e-4
# Playing would overwrite what is typed into the box beside the slider, so typing has its own box.
_SLIDER_BOX_ONLY_SHOWS = (
    "<style>:has([role=slider]) + .mantine-NumberInput-root input "
    "{ pointer-events: none; border: none }</style>"
)


class Show:
    """Replaces whatever the server showed."""

    def __init__(self, server: Any, stage: Stage) -> None:
        server.scene.reset()
        server.gui.reset()
        # The share button would open a tunnel to the internet.
        server.gui.configure_theme(
            show_share_button=False, show_logo=False, control_layout="collapsible"
        )
        server.gui.set_panel_label(stage.title)
        self._server, self._stage, self._scene = server, stage, Scene(server, stage)
        if stage.planned:
            self._add_switch("Planned path", self._scene.planned)
        self._add_switch("Actual path", self._scene.actual)
        self._readout = server.gui.add_html("")
        if self._scene.sketched:
            links = html.escape(", ".join(self._scene.sketched))
            server.gui.add_html(_panel(f"Drawn from their joints, for lack of meshes: {links}"))

    def advance(self, seconds: float) -> None:
        """Let this much time pass."""

    def _add_switch(self, label: str, frame: Any) -> None:
        switch = self._server.gui.add_checkbox(label, True)
        switch.on_update(lambda _: setattr(frame, "visible", switch.value))

    def _move(self, position: Array) -> None:
        self._scene.move(position)
        rows = (
            f"<tr><td>{html.escape(name)}</td><td align=right width=90>{round(q, 4) + 0:.4f}</td>"
            f"<td>&nbsp;{'m' if joint.slides else 'rad'}</td></tr>"
            for name, joint, q in zip(
                self._stage.joints, self._scene.linkage.moving, position.tolist(), strict=True
            )
        )
        self._readout.content = _panel(f"<table id=joints>{''.join(rows)}</table>")


class LiveShow(Show):
    def __init__(self, server: Any, stage: Stage) -> None:
        super().__init__(server, stage)
        self._state = server.gui.add_html(_panel("Live: waiting for the run"), order=-1)
        self._paths: list[list[Array]] = [[] for _ in stage.traces]
        self._parts: list[Any] = []
        self._move(np.array(stage.poses[0]))

    def follow(self, positions: Array) -> None:
        """Take the rows of positions that came since the last call."""
        self._state.content = _panel("Live")
        self._move(positions[-1])
        scene = self._scene
        for trace, path, trail in zip(self._stage.traces, self._paths, scene.trails, strict=True):
            points = scene.linkage.path(trace, positions)
            for point in points:
                if not path or np.linalg.norm(point - path[-1]) > _TRAIL_SPACING:
                    path.append(point)
            trail.draw(path, points[-1])

    def show_parts(self, rows: list[list[float]]) -> None:
        """Take the rows of `Deployment.on_parts`, in place of the last ones."""
        for number in range(len(self._parts), len(rows)):
            self._parts.append(self._server.scene.add_box(f"/parts/{number}", visible=False))
        for box, (x, y, z, yaw, *looks) in zip(self._parts, rows, strict=False):
            box.position, box.wxyz = (x, y, z), (np.cos(yaw / 2), 0.0, 0.0, np.sin(yaw / 2))
            box.dimensions, box.color = tuple(looks[:3]), tuple(round(255 * c) for c in looks[3:])
        for number, box in enumerate(self._parts):
            box.visible = number < len(rows)


class Replay(Show):
    """Plays over and over, until the slider is moved or a time is typed."""

    def __init__(self, server: Any, recording: Recording) -> None:
        super().__init__(server, recording.stage)
        self._recording = recording
        self._paths = []
        for trace in recording.stage.traces:
            points = self._scene.linkage.path(trace, recording.position)
            rows = path_rows(recording.time, points)
            self._paths.append((recording.time[rows], points[rows]))
        self._start, self._end = recording.time[[0, -1]].tolist()
        self._clock, self._shown = self._start, float("nan")
        gui = server.gui
        gui.add_html(_panel(_heading(recording)) + _SLIDER_BOX_ONLY_SHOWS, order=-5)
        self._slider = gui.add_slider(
            "Time (s)", self._start, self._end, 0.001, self._start, order=-4
        )
        typed = gui.add_number("Go to (s)", self._start, step=0.001, order=-3)
        self._playing = gui.add_checkbox("Play", True, order=-2)
        self._speed = gui.add_dropdown("Speed", list(_SPEEDS), initial_value="1×", order=-1)
        self._asked: list[float] = []

        # As a coroutine this runs at once, so the value is still the one that was set.
        async def go_to(event: Any) -> None:
            if event.client is not None:
                self._asked.append(event.target.value)

        self._slider.on_update(go_to)
        typed.on_update(go_to)
        self.advance(0.0)

    def advance(self, seconds: float) -> None:
        if self._asked:
            while self._asked:
                self._clock = min(max(self._asked.pop(0), self._start), self._end)
            if self._playing.value:
                self._playing.value = False
                # The playing time was on its way to the page, and has moved the slider again.
                # Viser sends only a change, so the asked time goes by way of another.
                self._slider.value = self._start - 1
            self._slider.value = self._clock
        elif self._playing.value:
            self._clock += seconds * (_SPEEDS[self._speed.value] if self._clock < self._end else 1)
            if self._clock > self._end + _SECONDS_AT_END:
                self._clock = self._start
        time = min(max(self._clock, self._start), self._end)
        if time != self._shown:
            self._shown = time
            if self._playing.value:
                self._slider.value = round(time, 3)
            self._draw(time)

    def _draw(self, time: float) -> None:
        position, scene = self._recording.position_at(time), self._scene
        self._move(position)
        scene.show_marks(time)
        scene.move_props(time)
        for trace, (times, points), trail in zip(
            self._stage.traces, self._paths, scene.trails, strict=True
        ):
            past = points[: np.searchsorted(times, time, side="right")]
            trail.draw(past, scene.linkage.path(trace, position[None])[0])


def _heading(recording: Recording) -> str:
    heading = f"<b>{recording.caption}</b>"
    if recording.fault:
        stopped = f"Stopped at {recording.time[-1]:.3f} s: {html.escape(recording.fault)}"
        heading += f'<div style="color: {ACTUAL_COLOR}">{stopped}</div>'
    return heading


def _panel(content: str) -> str:
    style = "padding: 0 .8rem .5rem; font-size: .8rem; font-variant-numeric: tabular-nums"
    return f'<div style="{style}">{content}</div>'
