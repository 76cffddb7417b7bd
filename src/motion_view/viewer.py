"""A command's side of the view. The page is served by another process, which nothing waits for."""

from __future__ import annotations

import dataclasses
import importlib.util
import os
import pickle
import re
import select
import subprocess
import sys
import webbrowser
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from experiment_io.command import Made, produce
from experiment_io.console import print_notes
from experiment_io.errors import INTERRUPTED, InputError, RunFaultError, raise_fault
from experiment_io.progress import Progress, no_progress
from experiment_io.text import user_path
from motion_view import DEFAULT_PORT
from motion_view.recording import Recording
from motion_view.stage import Stage
from plant_ros.deployment import Deployment
from plant_ros.graph import NODE_ENVIRONMENT

_OLDEST_VISER = (1, 1)
_SECONDS_FOR_PAGE = 30.0
# As many as fit into the 4,096 bytes that a pipe takes in one piece.
_MOST_LIVE_PARTS = 100


class Viewer:
    """Use it as a context, around the whole command. Unless ``wanted``, it does nothing."""

    def __init__(self, wanted: bool, port: int = DEFAULT_PORT, place: str = "--view") -> None:
        if wanted:
            require_viser(place)
        self._wanted, self._port, self._address = wanted, port, ""
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Viewer:
        return self

    def __exit__(self, *_: object) -> None:
        if self._process is not None:
            with self._process:
                self._process.kill()

    def follow(
        self, stage: Stage, deployment: Deployment, progress: Progress = no_progress
    ) -> Deployment:
        """Open the live view. Return the deployment whose joint states then move it."""
        if not self._wanted:
            return deployment
        progress("Opening the view", 0.0)
        process = self._open(stage)
        assert process.stdin
        assert process.stdout
        print_notes([f"live view at {self._address}; the run starts when a page opens it"])
        if not select.select([process.stdout], [], [], _SECONDS_FOR_PAGE)[0]:
            print_notes([f"no page came in {_SECONDS_FOR_PAGE:g} s, so the run starts without"])
        pipe = process.stdin.fileno()
        os.set_blocking(pipe, False)

        def send(message: tuple[float, ...] | bytes) -> None:
            # A write this short goes through whole or not at all: a slow viewer only loses states.
            with suppress(BlockingIOError, BrokenPipeError):
                os.write(pipe, pickle.dumps(message))

        def send_parts(rows: Sequence[Sequence[float]]) -> None:
            send(np.array(rows[-_MOST_LIVE_PARTS:], np.float32).tobytes())

        return dataclasses.replace(
            deployment, on_position=lambda q: send(tuple(q)), on_parts=send_parts
        )

    def replay(self, folder: Path, fault: str | None = None) -> None:
        """Replay the results in ``folder`` until Ctrl-C, unless that is what ended the run."""
        if not self._wanted or fault == INTERRUPTED:
            return
        process = self._open(Recording.read(folder))
        with suppress(KeyboardInterrupt):
            print_notes([f"replay at {self._address}; Ctrl-C ends it"])
            raise RunFaultError(f"the viewer ended with exit status {process.wait()}")

    def _open(self, subject: Stage | Recording) -> subprocess.Popen[bytes]:
        fresh = self._process is None or self._process.poll() is not None
        if fresh or self._process is None:
            # In a process group of its own, Ctrl-C does not reach it.
            self._process = subprocess.Popen(
                [sys.executable, "-m", "motion_view.server", str(self._port)],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | NODE_ENVIRONMENT,
                preexec_fn=os.setpgrp,
            )
        process = self._process
        assert process.stdin
        assert process.stdout
        os.set_blocking(process.stdin.fileno(), True)
        with suppress(BrokenPipeError), open(process.stdin.fileno(), "wb", closefd=False) as pipe:
            pickle.dump(subject, pipe)
        if fresh:
            self._address = process.stdout.readline().decode().strip()
            if not self._address:
                raise RunFaultError("the viewer did not start")
            open_browser(self._address)
        return process


def run_experiment(
    kind: type[Made], work: Callable[[Progress, Viewer], Made], out: Path, view: bool, bag: bool
) -> None:
    """What the ``plan``, ``sim`` and ``run`` commands do around their ``work``."""
    with Viewer(view) as viewer:
        result = produce(kind, lambda progress: work(progress, viewer), out, bag)
        viewer.replay(user_path(out), result.fault)
    raise_fault(result.fault)


def require_viser(place: str) -> None:
    advice = "needs the extra 'view': pip install 'scara_control[view]'"
    if importlib.util.find_spec("viser") is None:
        raise InputError(place, advice)
    from importlib import metadata

    found = metadata.version("viser")
    if tuple(map(int, re.findall(r"\d+", found))) < _OLDEST_VISER:
        raise InputError(place, f"Viser {found} is too old; this {advice}")


def open_browser(address: str) -> None:
    """Only on a desktop: without one, Python would open a text browser in this terminal."""
    desktop = any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY"))) or sys.platform == "darwin"
    if desktop and sys.stderr.isatty():
        webbrowser.open(address)
