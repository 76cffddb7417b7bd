"""The viewer's own process, which serves the page: ``python -m motion_view.server PORT``.

It reads pickles from its parent: a `Stage` to show live, a tuple of joint positions, the bytes of
the rows of `Deployment.on_parts`, or a `Recording` to replay. It answers with a line for its
address and one for the first page that connects, and it ends with its input.
"""

import os
import pickle
import queue
import sys
import threading
import time
from contextlib import suppress
from typing import Any

import numpy as np
import viser

from motion_view.recording import Recording
from motion_view.shows import LiveShow, Replay, Show
from motion_view.stage import Stage
from plant_ros.scheduling import lower_priority

_HOST = "127.0.0.1"
_FRAME_SECONDS = 1 / 30


class LocalServer(viser.ViserServer):  # type: ignore[misc]
    def request_share_url(self, verbose: bool = True) -> None:
        """Never open Viser's tunnel to the internet, whatever a page asks for."""


def serve(port: int) -> None:
    # Viser prints banners, so answers get standard output to themselves.
    answers = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    messages: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_receive, args=(messages,), daemon=True).start()
    server = LocalServer(_HOST, port, verbose=False)
    show = _open(server, messages.get())
    lower_priority()
    answers.write(f"http://{_HOST}:{server.get_port()}\n".encode())

    before = time.monotonic()
    while True:
        time.sleep(max(before + _FRAME_SECONDS - time.monotonic(), 0.002))
        now, watched = time.monotonic(), bool(server.get_clients())
        if watched and not answers.closed:
            with suppress(BrokenPipeError), answers:
                answers.write(b"connected\n")
        positions, parts = [], None
        while not messages.empty():
            if isinstance(message := messages.get(), tuple):
                positions.append(message)
            elif isinstance(message, bytes):
                parts = np.frombuffer(message, np.float32).reshape(-1, 10).tolist()
            else:
                show = _open(server, message)
        with server.atomic():
            if positions and isinstance(show, LiveShow):
                show.follow(np.array(positions))
            if parts is not None and isinstance(show, LiveShow):
                show.show_parts(parts)
            if watched:
                show.advance(now - before)
        before = now


def _open(server: Any, subject: Stage | Recording) -> Show:
    return LiveShow(server, subject) if isinstance(subject, Stage) else Replay(server, subject)


def _receive(messages: "queue.SimpleQueue[Any]") -> None:
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            messages.put(pickle.load(sys.stdin.buffer))
    os._exit(0)


if __name__ == "__main__":
    serve(int(sys.argv[1]))
