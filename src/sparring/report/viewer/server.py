"""The viewer's HTTP server. It only reads, and only answers this machine, at an address that cannot be guessed."""

import re
import secrets
import socketserver
import sys
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl

from sparring.errors import InputError, SparringError
from sparring.report.markup import render
from sparring.report.viewer.library import Library
from sparring.text import printable

ADDRESS, USUAL_PORT = "127.0.0.1", 7727
# A page elsewhere can point its own name at this address, but cannot choose the Host header. A tunnel may change ports.
_OUR_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
_TOKEN_BYTES = 24
_FORBIDDEN = b"Open the whole address that `sparring view` printed. It is a new one each time that the viewer starts."
_HTML, _JSON, _TEXT = "text/html", "application/json", "text/plain"
# The run folder may be someone else's, so its report gets no access to the server.
_STORED_PAGE = (
    "sandbox allow-scripts allow-modals; default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; "
    "img-src data:; "
)


class Viewer(socketserver.ThreadingTCPServer):
    """Listens from the moment that it is made, and answers in `serve_forever`."""

    allow_reuse_address = sys.platform != "win32"  # there it would share a port that is in use
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, library: Library, port: int | None) -> None:
        self.library = library
        # The token is the first part of every path. A cookie would go to other users' servers on other ports too.
        self.token = secrets.token_urlsafe(_TOKEN_BYTES)
        self._ticket, self._ticket_unused = secrets.token_urlsafe(_TOKEN_BYTES), threading.Lock()
        try:
            super().__init__((ADDRESS, USUAL_PORT if port is None else port), _Handler)
        except OSError as error:
            if port is not None:
                raise InputError(f"--port {port}: {error.strerror}. Name another, or 0 for any free one.") from None
            super().__init__((ADDRESS, 0), _Handler)

    @property
    def url(self) -> str:
        return self._address(self.token)

    @property
    def one_time_url(self) -> str:
        """Leads to `url`, but only once. It is for a browser's command line, which other users can read."""
        return self._address(self._ticket)

    def redeem(self, ticket: str) -> bool:
        """Whether this is the first use of the one-time address."""
        return _equal(ticket, self._ticket) and self._ticket_unused.acquire(blocking=False)

    def _address(self, token: str) -> str:
        return f"http://{ADDRESS}:{self.server_address[1]}/{token}/"

    def handle_error(self, request: object, client_address: object) -> None:
        if not isinstance(error := sys.exception(), ConnectionError):  # a closed tab is no news
            print(printable(f"warning: a request failed: {error!r}"), file=sys.stderr)


def _equal(given: str, secret: str) -> bool:
    """In constant time, so that the time of a refusal says nothing of the secret."""
    return secrets.compare_digest(given.encode(), secret.encode())


class _Handler(BaseHTTPRequestHandler):
    server: Viewer
    timeout = 60

    def do_GET(self) -> None:
        hosts = self.headers.get_all("Host", [])
        if len(hosts) != 1 or not _OUR_HOST.fullmatch(hosts[0]):
            return self._send(HTTPStatus.FORBIDDEN, _TEXT, _FORBIDDEN)
        address, _, query = self.path.partition("?")
        token, slash, rest = address.removeprefix("/").partition("/")
        path, has_token = slash + rest, _equal(token, self.server.token)
        if not (has_token or self.server.redeem(token)):
            return self._send(HTTPStatus.FORBIDDEN, _TEXT, _FORBIDDEN)
        if not (has_token and path):  # the page's own links are relative, so its address must end in a slash
            return self._send(HTTPStatus.SEE_OTHER, _TEXT, b"", location=f"/{self.server.token}/")
        try:
            kind, body = self._find(path, dict(parse_qsl(query)))
        except SparringError as error:
            return self._send(HTTPStatus.SERVICE_UNAVAILABLE, _TEXT, printable(str(error)).encode())
        if body is None:
            return self._send(HTTPStatus.NOT_FOUND, _TEXT, b"This run has no such case or page.")
        self._send(HTTPStatus.OK, kind, body, _STORED_PAGE if path == "/report.html" else "")

    do_HEAD = do_GET

    def _refuse(self) -> None:
        self._send(HTTPStatus.METHOD_NOT_ALLOWED, _TEXT, b"The viewer only reads.")

    do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = do_TRACE = _refuse

    def _find(self, path: str, query: dict[str, str]) -> tuple[str, bytes | None]:
        library = self.server.library
        match path:
            case "/":
                return _HTML, render("viewer.html.jinja", name=library.folder.resolve().name).encode()
            case "/report.html":
                return _HTML, library.report()
            case "/api/status":
                return _JSON, library.status()
            case "/api/cases":
                return _JSON, library.listing()
            case "/api/case":
                return _JSON, library.case(query.get("key", ""))
            case "/api/search":
                return _JSON, library.search(query.get("text", ""))
        return _TEXT, None

    def _send(self, status: HTTPStatus, kind: str, body: bytes, policy: str = "", location: str = "") -> None:
        self.send_response(status)
        for name, value in {
            "Allow": "GET, HEAD",
            "Content-Type": f"{kind}; charset=utf-8",
            "Content-Length": str(len(body)),
            "Content-Security-Policy": f"{policy}frame-ancestors 'none'",
            "Cross-Origin-Resource-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
            "Cache-Control": "no-store",
            "Referrer-Policy": "no-referrer",
            **({"Location": location} if location else {}),
        }.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """A line for every poll would bury the address."""
