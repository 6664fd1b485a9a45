"""The page's server. It listens on loopback, and answers only requests that were meant for it."""

import contextlib
import socket
import sys
import threading
from collections.abc import Callable, Mapping
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from math import isfinite
from pathlib import PurePath
from typing import Any
from urllib.parse import parse_qsl

import msgspec

from v2v.errors import InputError, RunError
from v2v.text import printable
from v2v.view.lists import Filter
from v2v.view.run import Run, UnknownError

_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "connect-src 'self'; img-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}
_MOST_CONNECTIONS = 64
_IDLE_S = 20
_ENCODER = msgspec.json.Encoder(enc_hook=lambda array: array.tolist())  # NaN becomes null.
_MARKUP = {b"<": rb"\u003c", b">": rb"\u003e", b"&": rb"\u0026"}

Query = Mapping[str, str]


class _BadQueryError(ValueError):
    pass


_FAILURES: Mapping[type[Exception], HTTPStatus] = {
    _BadQueryError: HTTPStatus.BAD_REQUEST,
    UnknownError: HTTPStatus.NOT_FOUND,
    **dict.fromkeys(
        [InputError, RunError, OSError, UnicodeError], HTTPStatus.INTERNAL_SERVER_ERROR
    ),
}


def _number(query: Query, name: str) -> float:
    with contextlib.suppress(ValueError):
        if isfinite(number := float(query.get(name, "0"))) and abs(number) < 1e15:
            return number
    raise _BadQueryError(f"`{name}` must be a number.")


def _filter(query: Query) -> Filter:
    before = (_number(query, "before_s"), _number(query, "before_row"))
    paged = "before_s" in query
    return Filter(query.get("show", "all"), query.get("sender", ""), before if paged else None)


_QUESTIONS: Mapping[str, Callable[[Run, Query], Any]] = {
    "/api/run": lambda run, query: run.describe() | {"state": run.state()},
    "/api/state": lambda run, query: run.state(),
    "/api/moment": lambda run, q: run.moment(_number(q, "t"), q.get("local"), _filter(q)),
    "/api/feed": lambda run, query: run.feed(query.get("local"), _filter(query)),
    "/api/message": lambda run, query: run.message(int(_number(query, "row"))),
}


class Server(ThreadingHTTPServer):
    def __init__(self, listener: socket.socket, run: Run | None = None) -> None:
        """A run that has yet to make its folder is given as `run` later."""
        super().__init__(listener.getsockname(), _Handler, bind_and_activate=False)
        self.socket.close()
        self.socket, self.run = listener, run
        port = listener.getsockname()[1]
        self.hosts = {f"{name}:{port}" for name in ("127.0.0.1", "localhost")}
        self.hosts |= {"127.0.0.1", "localhost"} if port == 80 else set()
        self.turn, self.asked = threading.Lock(), threading.Event()
        self._room = threading.BoundedSemaphore(_MOST_CONNECTIONS)
        self.page = {
            f"/{one.name}": (one.read_bytes(), _TYPES[PurePath(one.name).suffix])
            for one in (files("v2v.view") / "page").iterdir()
            if PurePath(one.name).suffix in _TYPES
        }
        self.page["/"] = self.page["/index.html"]

    def verify_request(self, request: Any, client_address: Any) -> bool:
        return self._room.acquire(blocking=False)

    def process_request_thread(self, request: Any, client_address: Any) -> None:
        try:
            super().process_request_thread(request, client_address)
        finally:
            self._room.release()

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError | TimeoutError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version = "HTTP/1.1"
    timeout = _IDLE_S
    disable_nagle_algorithm = True

    def version_string(self) -> str:
        return "v2v"

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def parse_request(self) -> bool:
        if not super().parse_request():
            return False
        if self._is_foreign():
            self.send_error(HTTPStatus.FORBIDDEN, "Open the address that v2v printed.")
        elif self.command not in ("GET", "HEAD"):
            self.send_error(HTTPStatus.METHOD_NOT_ALLOWED)
        else:
            return True
        return False

    def _is_foreign(self) -> bool:
        """Another site's page can reach loopback, by its own name or by ours."""
        hosts, origins = (self.headers.get_all(name, []) for name in ("Host", "Origin"))
        ours, get = self.server.hosts, self.headers.get
        embedded = get("Sec-Fetch-Site") in ("cross-site", "same-site")
        return (
            len(hosts) != 1
            or hosts[0].strip().lower() not in ours
            or not self.path.startswith("/")
            or not {one.strip().lower() for one in origins} <= {f"http://{one}" for one in ours}
            or (embedded and get("Sec-Fetch-Dest") != "document")
        )

    def send_error(self, code: int, message: str | None = None, explain: str | None = None) -> None:
        """Plain text that repeats nothing of the request."""
        self.close_connection = True
        advice = f" {message}" if code == HTTPStatus.FORBIDDEN else ""
        self._send(code, f"{HTTPStatus(code).phrase}.{advice}\n".encode(), "text/plain")

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        if "Content-Length" in self.headers or "Transfer-Encoding" in self.headers:
            self.close_connection = True  # A body is never read.
        if path in self.server.page:
            self._send(HTTPStatus.OK, *self.server.page[path])
        elif path in _QUESTIONS:
            code, body = self._answer(path, dict(parse_qsl(query)))
            for character, escape in _MARKUP.items():
                body = body.replace(character, escape)
            self._send(code, body, "application/json")
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def do_HEAD(self) -> None:
        self.do_GET()

    def _answer(self, path: str, query: Query) -> tuple[HTTPStatus, bytes]:
        self.server.asked.set()
        try:
            with self.server.turn:
                run = self.server.run
                answer = _QUESTIONS[path](run, query) if run else {"waiting": True}
                return HTTPStatus.OK, _ENCODER.encode(answer)
        except tuple(_FAILURES) as error:
            code = next(code for kind, code in _FAILURES.items() if isinstance(error, kind))
            return code, _ENCODER.encode({"error": printable(str(error))})

    def _send(self, code: int, body: bytes, kind: str) -> None:
        self.send_response(code)
        sizes = {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": str(len(body))}
        for name, value in (sizes | _HEADERS).items():
            self.send_header(name, value)
        if self.close_connection:
            self.send_header("Connection", "close")
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)
