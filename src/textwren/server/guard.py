"""What every request passes through, and what every response carries."""

import asyncio
import functools
import ipaddress
import logging
import re
import traceback
from collections.abc import Iterable

from fastapi import HTTPException, Request
from fastapi.responses import JSONResponse
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

UPLOAD_SECONDS = 30
_POLICY = (
    b"default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; base-uri 'none'; "
    b"form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY),
    (b"x-content-type-options", b"nosniff"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]


def _address(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        address = ipaddress.ip_address(text)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def is_loopback(text: str) -> bool:
    return (address := _address(text)) is not None and address.is_loopback


def _without_port(host: str) -> str:
    return re.sub(r":\d*$", "", host.lower()).strip("[]").removesuffix(".")


class Guard:
    """A web page can point its own name at 127.0.0.1 and then read from this server (DNS rebinding). So a request that
    arrives on loopback must name localhost, a numeric address or an allowed host."""

    def __init__(self, app: ASGIApp, hosts: Iterable[str]) -> None:
        self._app, self._hosts = app, {"localhost", *map(_without_port, hosts)}
        self._admits = functools.lru_cache(16)(self._is_allowed)

    def _is_allowed(self, local: str, host: bytes) -> bool:
        name = _without_port(host.decode("latin-1"))
        # Browsers always send a name, and some health checkers send none.
        return not is_loopback(local) or not name or name in self._hosts or _address(name) is not None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def sealed(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        if not self._admits((scope.get("server") or [""])[0], dict(scope["headers"]).get(b"host", b"")):
            detail = "This server doesn't answer to that host name. Use localhost, or start it with --allow-host NAME."
            return await JSONResponse({"detail": detail}, 403)(scope, receive, sealed)
        try:
            await self._app(scope, receive, sealed)
        except ClientDisconnect:
            pass
        except Exception as error:  # its message is left out, since it may quote a user's text
            frames = "".join(traceback.format_tb(error.__traceback__))
            logging.getLogger("textwren").error("A request failed with %s:\n%s", type(error).__name__, frames)
            await JSONResponse({"detail": "The server failed. Its log says where."}, 500)(scope, receive, sealed)


async def read_body(request: Request, most: int) -> bytes:
    """Refuses a body as soon as it is known to be too large, whether its length is declared or it comes in chunks."""
    # Another site's page can't send this type without asking first, and is never told yes.
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise HTTPException(415, "Send JSON, with the header Content-Type: application/json.")
    body, size = bytearray(), int(request.headers.get("content-length", 0))
    try:
        async with asyncio.timeout(UPLOAD_SECONDS):
            if size <= most:
                async for chunk in request.stream():
                    body += chunk
                    if len(body) > most:
                        break
    except TimeoutError:
        raise HTTPException(408, f"The body didn't arrive within {UPLOAD_SECONDS} seconds.") from None
    if max(size, len(body)) > most:
        raise HTTPException(413, f"The body is over the limit of {most:,} bytes. Send less at a time.")
    return bytes(body)
