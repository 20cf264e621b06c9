"""The port, and the HTTP server on it."""

import errno
import os
import re
import socket
from typing import Any

import uvicorn
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from textwren.errors import OptionError

MOST_HEADER_BYTES = 1 << 16
_UPGRADE = re.compile(rb"\r\nupgrade:[^\r]*", re.IGNORECASE)


def open_port(host: str, port: int) -> socket.socket:
    try:
        family, _, _, _, address = min(socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM))
        listener = socket.create_server(address, family=family, backlog=2048)
    except (socket.gaierror, UnicodeError):
        raise OptionError(f"--host takes an address of this machine, such as 127.0.0.1, and not {host!r}.") from None
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise OptionError(f"Port {port} is in use on {host}. Stop what has it, or choose another --port.") from None
        cause = os.strerror(error.errno or 0)
        raise OptionError(f"Can't listen on {host}, port {port}: {cause}. Choose another --host or --port.") from None
    # Headers and body are written apart, and the second write must not wait for the first to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


class _Protocol(HttpToolsProtocol):
    """httptools gathers headers without end, and drops the body of a request that offers an upgrade to HTTP/2."""

    _header_bytes: int | None = 0
    """None while a body is being read."""

    def data_received(self, data: bytes | memoryview) -> None:
        room = MOST_HEADER_BYTES - (self._header_bytes or 0)
        if self._header_bytes is None or not data:
            return super().data_received(data)
        if not room:
            return self.send_400_response(f"The headers are over the limit of {MOST_HEADER_BYTES:,} bytes.")
        head, gap, body = bytes(data).partition(b"\r\n\r\n")
        data = _UPGRADE.sub(b"", head) + gap + body
        self._header_bytes += min(room, len(data))
        super().data_received(data[:room])
        if len(data) > room and not self.transport.is_closing():
            self.data_received(data[room:])

    def on_headers_complete(self) -> None:
        self._header_bytes = None
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        self._header_bytes = 0
        super().on_message_complete()


def http_server(app: Any) -> uvicorn.Server:
    """There is no access log: a URL may hold a user's text."""
    config = uvicorn.Config(
        app, http=_Protocol, ws="none", lifespan="off", access_log=False, log_config=None, log_level="error",
        server_header=False, proxy_headers=False, timeout_graceful_shutdown=10,
    )  # fmt: skip
    return uvicorn.Server(config)
