"""Serves the page and its WebSocket on loopback, to the page's own origin alone."""

import json
import os
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from http import HTTPStatus
from pathlib import Path

from websockets.asyncio.server import ServerConnection, serve
from websockets.datastructures import Headers
from websockets.http11 import Request, Response

from oido.core.errors import OidoError

from .engines import Engines
from .session import Session

HOST = "127.0.0.1"

_TALK = "/talk/"
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
# Another site can point a name of its own at loopback, but its pages then send that name as the
# host. The port is left open for the sake of SSH tunnels.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")
_HEADERS = {
    "Cache-Control": "no-store",
    "Connection": "close",
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@asynccontextmanager
async def serving(engines: Engines, port: int) -> AsyncIterator[int]:
    """Gives the port that it listens on."""
    files = {
        f"/{file.name}": (_TYPES[file.suffix], file.read_bytes())
        for file in Path(__file__).with_name("page").iterdir()
        if file.suffix in _TYPES
    }
    files["/"] = files.pop("/index.html")
    files["/devices"] = ("application/json", json.dumps(engines.device_names).encode())

    def answer(connection: ServerConnection, request: Request) -> Response | None:
        host, path = ",".join(request.headers.get_all("Host")), request.path.partition("?")[0]
        if not _OWN_HOST.fullmatch(host):
            return connection.respond(HTTPStatus.FORBIDDEN, f"Open this page at {HOST}.\n")
        if path.startswith(_TALK):
            if request.headers.get_all("Origin") != [f"http://{host}"]:
                return connection.respond(HTTPStatus.FORBIDDEN, "Only Oído's page may connect.\n")
            return None
        if path not in files:
            return connection.respond(HTTPStatus.NOT_FOUND, "There is no such page.\n")
        kind, body = files[path]
        content = {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": str(len(body))}
        return Response(HTTPStatus.OK, "OK", Headers(_HEADERS | content), body)

    async def talk(connection: ServerConnection) -> None:
        assert connection.request
        await Session(connection, engines).run(connection.request.path.removeprefix(_TALK))

    try:
        server = await serve(talk, HOST, port, process_request=answer, compression=None)
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise OidoError(f"can't listen on port {port}: {cause}; choose another --port") from None
    async with server:
        yield next(iter(server.sockets)).getsockname()[1]
