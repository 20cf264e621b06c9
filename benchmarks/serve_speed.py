"""Requests a second, latency and memory of `textwren serve`, with the clients on the same machine."""

import argparse
import asyncio
import csv
import json
import re
import subprocess
import sysconfig
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import psutil
from tables import print_conditions, print_table
from timing import THREADS
from whole_process import run_textwren

TICKETS = Path(__file__).resolve().parents[1] / "examples" / "tickets.csv"


class Client(asyncio.Protocol):
    """One kept-alive connection, which sends its next request when the last is answered."""

    def __init__(self, load):
        self.load, self.received, self.done = load, b"", asyncio.get_running_loop().create_future()

    def connection_made(self, transport):
        self.transport = transport
        self.ask()

    def ask(self):
        self.asked = perf_counter()
        if self.asked > self.load.end:
            self.done.set_result(None)
            return self.transport.close()
        self.load.sent += 1
        self.transport.write(self.load.requests[self.load.sent % len(self.load.requests)])

    def data_received(self, data):
        self.received += data
        head, gap, body = self.received.partition(b"\r\n\r\n")
        if gap and len(body) == int(re.search(rb"content-length: (\d+)", head)[1]):
            if head.startswith(b"HTTP/1.1 200"):
                self.load.latencies.append(perf_counter() - self.asked)
            self.received = b""
            self.ask()

    def connection_lost(self, error):
        if not self.done.done():
            self.done.set_result(None)


class Load:
    """Any request that isn't answered with 200 is an error, a lost or stuck one included."""

    def __init__(self, requests, seconds):
        self.requests, self.end, self.sent, self.latencies = requests, perf_counter() + seconds, 0, []

    async def run(self, port, clients):
        loop = asyncio.get_running_loop()
        opened = [await loop.create_connection(lambda: Client(self), "127.0.0.1", port) for _ in range(clients)]
        await asyncio.wait([client.done for _, client in opened], timeout=self.end - perf_counter() + 30)


def measure(server, port, requests, clients, seconds):
    asyncio.run(Load(requests, 1).run(port, clients))  # so that the first reading includes the connections' buffers
    before, worked = server.memory_info().rss, sum(server.cpu_times()[:2])
    start, load = perf_counter(), Load(requests, seconds)
    asyncio.run(load.run(port, clients))
    rate, (median, slow) = len(load.latencies) / (perf_counter() - start), np.quantile(load.latencies, [0.5, 0.99])
    return {
        "Seconds": f"{seconds:g}",
        "Requests a second": f"{rate:,.0f}",
        "Median, ms": 1000 * median,
        "99th percentile, ms": 1000 * slow,
        "Server's CPU a request, ms": 1000 * (sum(server.cpu_times()[:2]) - worked) / load.sent,
        "Errors": str(load.sent - len(load.latencies)),
        "MB before": before / 1e6,
        "MB after": server.memory_info().rss / 1e6,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60, help="how long the clients run (default: %(default)s)")
    parser.add_argument("--clients", type=int, default=64, help="connections at once (default: %(default)s)")
    parser.add_argument("--model", help="a model of single texts (default: a linear classifier of the example tickets)")
    arguments = parser.parse_args()

    print_conditions("fastapi", "uvicorn")
    with TICKETS.open(encoding="utf-8", newline="") as file:
        bodies = [json.dumps({"text": row["text"]}).encode() for row in csv.DictReader(file)]
    head = b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"
    requests = [head % len(body) + body for body in bodies]
    with TemporaryDirectory() as folder:
        model = arguments.model or f"{folder}/tickets.wren"
        if not arguments.model:
            run_textwren("train", "classifier", TICKETS, "-o", model, "--threads", THREADS)
        command = [Path(sysconfig.get_path("scripts")) / "textwren", "serve", model, "--port=0", f"--threads={THREADS}"]
        with psutil.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                port = int(re.search(r":(\d+)/", server.stdout.readline())[1])
                runs = {1: arguments.seconds / 6, arguments.clients: arguments.seconds}
                rows = {str(count): measure(server, port, requests, count, seconds) for count, seconds in runs.items()}
            finally:
                server.terminate()
    note = "One example ticket a request, on kept-alive connections. The clients share the server's cores."
    print_table("Serving", rows, "{:.2f}", note, corner="Clients")


if __name__ == "__main__":
    main()
