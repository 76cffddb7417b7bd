"""The pendant's web server: the page, its socket, and the way to the 3D view."""

from __future__ import annotations

import asyncio
import inspect
import json
import math
import secrets
import time
import typing
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from tornado import httpserver, netutil, web, websocket

from experiment_io.errors import InputError, RefusedError, ScaraControlError
from scara_control.pendant.guard import HOST, refusal
from scara_control.pendant.pendant import Pendant
from scara_control.pendant.view import View

_STATE_SECONDS, _FILES_SECONDS = 0.05, 1.0
# Each request names the state that its page had. One that was held up on the way is not obeyed.
_OLDEST_HOLD, _OLDEST_REQUEST = 0.25, 2.0
# A page that answers no ping for this long has lost its control.
_PING_SECONDS = 3.0
_LARGEST_REQUEST, _PORTS_TO_TRY = 65_536, 20

# These never wait. The others wait for the arm, the disk or a plan, one after the other.
_AT_ONCE, _URGENT = ("hold", "let_go"), ("stop", "pause", "override", "cancel", "reset")
_IN_TURN = (
    *("step", "choose_frame", "choose_tool", "touch", "clear_touches", "teach"),
    *("select", "run", "recover", "set_output"),
)

_POLICY = "default-src 'self'; img-src data:; frame-ancestors 'none'"
_VIEW_POLICY = (
    "default-src 'self' 'unsafe-inline' 'unsafe-eval' blob: data:; frame-ancestors 'self'"
)


class Server:
    """Make it inside a running event loop. ``in_control`` is the page that has control, if any."""

    def __init__(self, pendant: Pendant, view: View, port: int) -> None:
        self.pendant, self.view, self.token = pendant, view, secrets.token_urlsafe(24)
        self.pages: set[_PageSocket] = set()
        self.in_control: _PageSocket | None = None
        self._in_turn, self._is_busy = ThreadPoolExecutor(1), False
        # Nothing slow may be done in the event loop, where a stop would have to wait for it.
        self._urgent, self._drawing = ThreadPoolExecutor(8), ThreadPoolExecutor(1)
        application = web.Application(
            [
                (r"/[^/]+/socket", _PageSocket),
                (r"/[^/]+/view", _ViewSocket),
                (r"/[^/]+/view/()", _ViewFile, {"path": view.folder}),
                (r"/[^/]+/(.*)", _File, {"path": Path(__file__).with_name("page")}),
                (r"/.*", _WithoutSlash),
            ],
            server=self,
            log_function=lambda _: None,
            websocket_ping_interval=_PING_SECONDS,
            websocket_ping_timeout=_PING_SECONDS,
            websocket_max_message_size=_LARGEST_REQUEST,
        )
        sockets = _listen(port)
        self._http = httpserver.HTTPServer(application, max_body_size=_LARGEST_REQUEST)
        self._http.add_sockets(sockets)
        self.address = f"http://{HOST}:{sockets[0].getsockname()[1]}/{self.token}/"

    async def serve(self, watch: Callable[[], None]) -> None:
        """Keep the pages up to date, until ``watch`` raises."""
        pendant = self.pendant
        chores = [
            asyncio.create_task(self._repeat(*chore))
            for chore in (
                (_FILES_SECONDS, self._in_turn, self.pendant.look_at_the_files),
                (_STATE_SECONDS, self._drawing, lambda: self.view.follow(self.pendant)),
            )
        ]
        try:
            while True:
                await asyncio.sleep(_STATE_SECONDS)
                watch()
                for chore in chores:
                    if chore.done():
                        chore.result()
                if self.pages:
                    state, catalog = pendant.state(), pendant.catalog()
                    for page in list(self.pages):
                        page.show(state, catalog)
        finally:
            self._http.stop()
            for page in list(self.pages):
                page.close()
            self._in_turn.shutdown(wait=False, cancel_futures=True)
            self._drawing.shutdown(cancel_futures=True)

    async def obey(self, page: _PageSocket, request: Any) -> Any:
        """Do what a page asks, if it may. Return what to tell it."""
        if not isinstance(request, dict) or not isinstance(request.get("do"), str):
            raise InputError("the request", "must be a mapping that has 'do'")
        action, seen = request.pop("do"), request.pop("seen", None)
        if action in ("take_control", "give_up_control"):
            self.hand_over(page, action == "take_control")
            return None
        if action not in (*_AT_ONCE, *_URGENT, *_IN_TURN):
            raise InputError("the request", "asks for something that the pendant cannot do")
        method = getattr(self.pendant, action)
        _check_arguments(method, request)
        if action != "stop" and page is not self.in_control:
            raise RefusedError("this page only watches; take control first")
        age = time.monotonic() - seen if isinstance(seen, float) else math.inf
        is_late = not 0 <= age <= (_OLDEST_HOLD if action == "hold" else _OLDEST_REQUEST)
        if is_late and action not in ("stop", "let_go"):
            if action == "hold":
                return None
            raise RefusedError("the request was held up on its way, so it was not obeyed")
        if action in _AT_ONCE:
            return method(**request)
        if action in _URGENT:
            return await self._submit(self._urgent, lambda: method(**request))
        # A click that waited for its turn would move the arm by surprise.
        if self._is_busy:
            raise RefusedError("the pendant is still at work on the last request")
        self._is_busy = True
        try:
            return await self._submit(self._in_turn, lambda: method(**request))
        finally:
            self._is_busy = False

    def hand_over(self, page: _PageSocket, takes: bool) -> None:
        if takes and self.in_control is None:
            self.in_control = page
        elif not takes and self.in_control is page:
            self.in_control = None
            self.pendant.let_go()
        elif takes and self.in_control is not page:
            raise RefusedError("another page has control")

    async def _repeat(
        self, seconds: float, pool: ThreadPoolExecutor, work: Callable[[], None]
    ) -> None:
        while True:
            await asyncio.sleep(seconds)
            if self.pages:
                await self._submit(pool, work)

    def _submit(self, pool: ThreadPoolExecutor, work: Callable[[], Any]) -> asyncio.Future[Any]:
        return asyncio.get_running_loop().run_in_executor(pool, work)


def _listen(port: int) -> list[Any]:
    for candidate in range(port, port + _PORTS_TO_TRY):
        with suppress(OSError):
            return netutil.bind_sockets(candidate, HOST)
    raise InputError("--port", f"none of the ports {port} to {candidate} is free")


def _check_arguments(method: Callable[..., Any], given: dict[str, Any]) -> None:
    kinds = typing.get_type_hints(method)
    names = inspect.signature(method).parameters.keys()
    if given.keys() != names or not all(_is_a(given[name], kinds[name]) for name in names):
        raise InputError("the request", f"needs valid values for: {', '.join(names) or 'nothing'}")


def _is_a(value: Any, kind: Any) -> bool:
    if items := typing.get_args(kind):
        return isinstance(value, list) and all(_is_a(item, items[0]) for item in value)
    if kind is float:
        return type(value) in (int, float) and abs(value) < 1e9
    return type(value) is kind and (kind is not str or value.isprintable())


class _Guarded(web.RequestHandler):
    policy = _POLICY

    @property
    def server(self) -> Server:
        return typing.cast(Server, self.settings["server"])

    def set_default_headers(self) -> None:
        self.set_header("Content-Security-Policy", self.policy)
        self.set_header("Referrer-Policy", "no-referrer")
        self.set_header("X-Content-Type-Options", "nosniff")
        self.set_header("Cache-Control", "no-store")

    def log_exception(self, kind: Any, error: BaseException | None, traceback: Any) -> None:
        """A wrong address is the browser's to show. In the log it would show the token."""
        if not isinstance(error, web.HTTPError):
            super().log_exception(kind, error, traceback)

    def prepare(self) -> None:
        host, origin = self.request.headers.get("Host", ""), self.request.headers.get("Origin")
        if reason := refusal(self.server.token, self.request.path, host, origin):
            self.set_status(403)
            self.set_header("Content-Type", "text/plain; charset=utf-8")
            self.finish(reason)


class _WithoutSlash(_Guarded):
    def get(self) -> None:
        self.redirect(f"/{self.server.token}/")


class _File(_Guarded, web.StaticFileHandler):
    def parse_url_path(self, url_path: str) -> str:
        return url_path or "index.html"


class _ViewFile(_File):
    policy = _VIEW_POLICY


class _PageSocket(_Guarded, websocket.WebSocketHandler):
    def open(self, *_: str, **__: str) -> None:
        self.set_nodelay(True)
        self._catalog: dict[str, Any] | None = None
        self._tasks: set[asyncio.Task[None]] = set()
        self._sending: asyncio.Future[None] | None = None
        self.server.pages.add(self)
        if len(self.server.pages) == 1:
            self.server.hand_over(self, takes=True)

    def on_close(self) -> None:
        self.server.pages.discard(self)
        self.server.hand_over(self, takes=False)

    def on_message(self, message: str | bytes) -> None:
        # Tornado would read no further message, not even a stop, until a coroutine had returned.
        self._tasks.add(task := asyncio.create_task(self._answer(message)))
        task.add_done_callback(self._tasks.discard)

    def show(self, state: dict[str, Any], catalog: dict[str, Any]) -> None:
        if self._sending and not self._sending.done():
            return
        if catalog != self._catalog:
            self._catalog = catalog
            self._send({"catalog": catalog})
        holder = self.server.in_control
        control = "free" if holder is None else "mine" if holder is self else "other"
        self._sending = self._send({"state": state, "control": control, "seen": time.monotonic()})

    async def _answer(self, message: str | bytes) -> None:
        try:
            if said := await self.server.obey(self, _parse(message)):
                self._send({"said": said})
        except ScaraControlError as error:
            self._send({"said": str(error), "refused": True})
        except Exception:
            self._send({"said": "that has failed; the terminal has the cause", "refused": True})
            raise

    def _send(self, message: dict[str, Any]) -> asyncio.Future[None] | None:
        with suppress(websocket.WebSocketClosedError):
            sending = self.write_message(json.dumps(message))
            # A page that has gone is no error.
            sending.add_done_callback(lambda done: done.cancelled() or done.exception())
            return sending
        return None


def _parse(message: str | bytes) -> Any:
    try:
        return json.loads(message)
    except (ValueError, RecursionError):
        raise InputError("the request", "is not JSON") from None


class _ViewSocket(_Guarded, websocket.WebSocketHandler):
    """Passes messages between a page and the view's own server, which answers nobody else."""

    _view: websocket.WebSocketClientConnection | None = None

    def select_subprotocol(self, subprotocols: list[str]) -> str | None:
        return subprotocols[0] if subprotocols else None

    async def open(self, *_: str, **__: str) -> None:
        self._view = await websocket.websocket_connect(
            self.server.view.address,
            subprotocols=[self.selected_subprotocol or "none"],
            max_message_size=2**30,
        )
        self._relaying = asyncio.create_task(self._relay(self._view))

    def on_message(self, message: str | bytes) -> None:
        if self._view:
            with suppress(websocket.WebSocketClosedError):
                self._view.write_message(message, binary=isinstance(message, bytes))

    def on_close(self) -> None:
        if self._view:
            self._view.close()

    async def _relay(self, view: websocket.WebSocketClientConnection) -> None:
        with suppress(websocket.WebSocketClosedError):
            while (message := await view.read_message()) is not None:
                await self.write_message(message, binary=isinstance(message, bytes))
        view.close()
        self.close()
