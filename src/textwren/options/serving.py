"""The options of the HTTP server."""

from dataclasses import dataclass

from textwren.options.declare import option


@dataclass(kw_only=True)
class AppOptions:
    max_bytes: int = option("the most bytes in a request's body", int, 1_000_000, minimum=100)
    max_texts: int = option("the most texts in a request", int, 1000, minimum=1)
    max_top: int = option("the most that a request's `top` can be", int, 100, minimum=1)
    allow_host: list[str] | None = option(
        "a name that requests may use besides localhost, such as a proxy's; can be repeated", many=True, metavar="NAME"
    )


@dataclass(kw_only=True)
class ServeOptions(AppOptions):
    host: str = option(
        "the address to listen on; 0.0.0.0 lets other machines in", str, "127.0.0.1", common=True, metavar="ADDRESS"
    )
    port: int = option("the port to listen on; 0 takes a free one", int, 8000, minimum=0, maximum=65535, common=True)
