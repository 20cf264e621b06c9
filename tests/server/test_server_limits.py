"""Bad requests, slow requests, and the defaults that keep a local server private."""

import asyncio
import contextlib
import json
import re
import signal
import socket
import subprocess
import sys
import threading
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import pytest

import textwren
from textwren.cli.main import main

pytest.importorskip("fastapi", reason="the server extra isn't installed")
from textwren.server import create_app, guard, workers

HEAD = b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"


@pytest.fixture
def client(served):
    return served("classifier-linear")


@pytest.fixture
def model(model_file):
    return textwren.load(model_file("classifier-linear"))


def first_status(client, data):
    """The status that comes while the request is still unfinished."""
    with socket.create_connection(("127.0.0.1", client.port), timeout=10) as connection:
        connection.sendall(data)
        return int(connection.recv(100).split()[1])


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b"", 400),
        (b'{"text": "a"', 400),
        (b'{"text": "\\ud83d"}', 400),
        (b'{"\\udc00": 1}', 400),
        (b'{"text": "\xff"}', 400),
        (b'{"text": "a", "min_probability": NaN}', 400),
        pytest.param(b"[" * 100_000, 400, id="deep"),
        (b'["a"]', 422),
        (b'{"text": "a", "top": 1' + b"0" * 30 + b"}", 422),
    ],
)
def test_a_bad_body_gets_one_sentence_in_json(client, body, status):
    reply = client.send("/predict", body)
    assert (reply.status, type(reply.json["detail"])) == (status, str)


def test_the_limit_on_bytes_is_exact_with_or_without_chunks(start, model):
    small = start(model, max_bytes=100)
    for size, status in ((100, 200), (101, 413), (3_000_000, 413)):
        body = b'{"text": "a"}'.ljust(size)
        assert small.send("/predict", body).status == status
        assert small.send("/predict", iter([body[:60], body[60:]])).status == status
    assert first_status(small, HEAD + b"Content-Length: 9999999999\r\n\r\n") == 413
    assert first_status(small, HEAD + b"Transfer-Encoding: chunked\r\n\r\nfff\r\n" + b" " * 200) == 413


def test_headers_have_a_limit_that_bodies_do_not_count_towards(client):
    assert first_status(client, (HEAD + b"Filler: ").ljust(65_537, b"a")) == 400
    body = b'{"text": "a"}'.ljust(200_000)
    assert first_status(client, HEAD + b"Content-Length: 200000\r\n\r\n" + body) == 200


def test_an_offer_of_http2_is_passed_over(client):
    offer = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": ""}
    assert client.send("/predict", {"text": "my card"}, offer).json["label"] == "card"


def test_a_stalled_upload_ends(client, monkeypatch):
    monkeypatch.setattr(guard, "UPLOAD_SECONDS", 0.05)
    assert first_status(client, HEAD + b"Content-Length: 50\r\n\r\n{") == 408


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:8000", 200), ("LOCALHOST.", 200), ("127.0.0.1", 200), ("[::1]:8000", 200),
        ("other.example:8000", 403), ("localhost.other.example", 403), ("127.0.0.1.other.example", 403),
    ],
)  # fmt: skip
def test_the_host_header_is_checked(client, host, status):
    assert client.send("/info", headers={"Host": host}).status == status


@pytest.mark.parametrize(
    ("local", "allowed", "status"),
    [("::1", None, 403), ("::ffff:127.0.0.1", None, 403), ("127.0.0.1", "Wren.example", 200), ("192.0.2.1", None, 200)],
)
def test_other_names_pass_when_allowed_or_off_loopback(model, local, allowed, status):
    scope = {"type": "http", "method": "GET", "path": "/health", "query_string": b"", "server": (local, 80)}
    sent = asyncio.Queue()
    app = create_app(model, allow_host=allowed)
    asyncio.run(app(scope | {"headers": [(b"host", b"wren.example:80")]}, None, sent.put))
    assert sent.get_nowait()["status"] == status


def test_other_sites_can_neither_post_nor_read(client):
    origin = {"Origin": "http://other.example", "Access-Control-Request-Method": "POST"}
    replies = [
        client.send("/predict", {"text": "a"}, origin | {"Content-Type": "text/plain"}),
        client.send("/predict", None, origin, "OPTIONS"),
        *(client.send(path, None, origin) for path in ("/", "/info", "/docs", "/redoc")),
    ]
    assert [reply.status for reply in replies] == [415, 405, 200, 200, 404, 404]
    for reply in replies:
        assert "Access-Control-Allow-Origin" not in reply.headers
        assert reply.headers["Content-Security-Policy"].startswith("default-src 'none'")
        assert not re.search("unsafe|http|\\*", reply.headers["Content-Security-Policy"])


def test_slow_requests_block_nobody_and_short_ones_need_no_thread(start, model, monkeypatch):
    results, threads, entered, release = model.results, {}, threading.Semaphore(0), threading.Event()

    def watched(texts, **options):
        threads[texts[0][:5]] = threading.current_thread().name
        if texts[0].startswith("slow"):
            entered.release()
            release.wait(20)
        return results(texts, **options)

    monkeypatch.setattr(workers, "_is_quick", lambda job: "explain" not in job.keywords)
    monkeypatch.setattr(workers, "MOST_WAITING", 2)
    model.results = watched
    client, long = start(model), {"text": "slow " * 1000}
    with ThreadPoolExecutor(2) as pool, contextlib.ExitStack() as stack:
        stack.callback(release.set)
        slow = [pool.submit(client.send, "/predict", long) for _ in range(2)]
        assert entered.acquire(timeout=10) and entered.acquire(timeout=10)
        assert client.send("/health").json == {"status": "ok"}
        assert client.send("/predict", {"text": "short"}).status == 200
        assert client.send("/predict", {"text": "heavy", "explain": True}).status == 200
        assert client.send("/predict", long).status == 503
        assert not any(each.done() for each in slow)
    assert [each.result().status for each in slow] == [200, 200]
    assert [threads[text].startswith("textwren-serve") for text in ("short", "heavy", "slow ")] == [False, True, True]
    assert client.send("/predict", long).status == 200


def test_a_failure_is_logged_without_the_text(start, model, caplog):
    client = start(model)
    model.results = lambda texts: {}[texts[0]]
    assert client.send("/predict", {"text": "my secret"}).status == 500
    assert "KeyError" in caplog.text
    assert "my secret" not in caplog.text


def test_a_port_in_use_is_one_message(model_file, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert main(["serve", str(model_file("classifier-linear")), "--port", str(port)]) == 1
    [message] = capsys.readouterr().err.splitlines()
    assert f"Port {port} is in use" in message


def test_the_command_serves_on_loopback_and_prints_no_text(model_file):
    command = [sys.executable, "-m", "textwren", "serve", model_file("classifier-linear"), "--port", "0", "--quiet"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+/", process.stdout.readline())[0]
            request = urllib.request.Request(
                f"{url}predict?secret", b'{"text": "secret card"}', {"Content-Type": "application/json"}
            )
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
                assert json.load(reply)["label"] == "card"
        finally:
            process.send_signal(signal.SIGINT)
        assert process.stdout.read() == "Interrupted.\n"
