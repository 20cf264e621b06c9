"""`textwren serve`."""

import argparse

from textwren.cli.console import Console
from textwren.cli.flags import given
from textwren.cli.models import load_model
from textwren.options.declare import settle
from textwren.options.serving import ServeOptions
from textwren.server import create_app
from textwren.server.guard import is_loopback
from textwren.server.listening import http_server, open_port, url_of


def run(arguments: argparse.Namespace, console: Console) -> None:
    options = settle(ServeOptions(**given(arguments, ServeOptions)))
    host, port = options.pop("host"), options.pop("port")
    options["allow_host"] = [host, *(options["allow_host"] or ())]
    # The port comes first, so that nobody waits for a large model only to hear that it is taken.
    with open_port(host, port) as listener:
        model = load_model(arguments.model, arguments, console)
        server = http_server(create_app(model, **options))
        if not is_loopback(listener.getsockname()[0]):
            console.notice("Whoever can reach this machine can use the model: there is no password and no encryption.")
        print(f"Serving a {model.title} at {url_of(listener)} (Ctrl-C stops it)", flush=True)
        server.run([listener])
