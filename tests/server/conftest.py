import contextlib
import functools
import http.client
import json
import threading
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

import textwren

SAVED = Path(__file__).parents[1] / "models"
HOSTILE = "<img src=x onerror=alert(1)>"


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Client(NamedTuple):
    port: int

    def send(self, path, body=None, headers=None, method=None):
        """A dict is sent as JSON, bytes as they are, and an iterator in chunks."""
        body = json.dumps(body).encode() if isinstance(body, dict) else body
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)) as connection:
            headers = {"Content-Type": "application/json"} | (headers or {})
            connection.request(method or ("GET" if body is None else "POST"), path, body, headers)
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())


@pytest.fixture(scope="session")
def start():
    """Starts a real server on a free loopback port, and gives a client of it."""
    pytest.importorskip("fastapi", reason="the server extra isn't installed")
    from textwren.server import create_app
    from textwren.server.listening import http_server, open_port

    running = []

    def started(model, **options):
        listener, server = open_port("127.0.0.1", 0), http_server(create_app(model, **options))
        running.append((server, threading.Thread(target=server.run, args=([listener],), daemon=True)))
        running[-1][1].start()
        return Client(listener.getsockname()[1])

    yield started
    for server, _ in running:
        server.should_exit = True
    for _, thread in running:
        thread.join()


@pytest.fixture(scope="session")
def model_file(toy, tmp_path_factory):
    """The path of a saved model, or of one of the kinds that are made here."""
    texts, labels = toy()
    matrix = np.random.default_rng(0).normal(size=(60, 3))

    def multi_label():
        return textwren.Classifier().fit(texts, [[each, HOSTILE] if each == "card" else [each] for each in labels])

    made = {"multi-label": multi_label, "matrix": lambda: textwren.Regressor().fit(matrix, matrix @ [1, 2, 3])}

    @functools.cache
    def path_of(name):
        path = tmp_path_factory.mktemp("served") / "model.wren"
        if name == "vectors":
            (path := path.with_suffix(".vec")).write_text("3 2\ncat 1 0\nkitten 0.8 0.6\nrain 0 1\n")
        elif name in made:
            made[name]().save(path)
        return path if path.exists() else SAVED / f"v1-{name}.wren"

    return path_of


@pytest.fixture(scope="session")
def served(start, model_file):
    return functools.cache(lambda name: start(textwren.load(model_file(name), threads=1)))
