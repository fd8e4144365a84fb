"""The key-value server in examples/kv, as its clients see it."""

import http.client
import json
import socket
import subprocess
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from harness import ROOT, TENURE, ToolTest

PACKAGE = ROOT / "examples/kv"
HOST = "127.0.0.1"
WORKERS = 2


class Packages(ToolTest):
    def test_pass_their_tests_without_a_warning(self) -> None:
        for package in (PACKAGE, PACKAGE / "http"):
            self.assertEqual(self.tenure("check", package).stderr, "")
            self.tenure("test", package)


class Server(unittest.TestCase):
    program: Path

    @classmethod
    def setUpClass(cls) -> None:
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.program = Path(folder.name) / "kv"
        subprocess.run([TENURE, "build", "--debug", PACKAGE, "-o", cls.program], check=True, timeout=300)

    def start(self, *options: str) -> None:
        server = subprocess.Popen(
            [str(self.program), "--port", "0", "--workers", str(WORKERS), *options],
            stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True,
        )
        self.addCleanup(server.communicate)
        self.addCleanup(server.kill)
        assert server.stdout
        greeting, _, port = server.stdout.readline().rpartition(":")
        self.assertEqual(greeting, f"listening on {HOST}")
        self.port = int(port)

    def connect(self) -> http.client.HTTPConnection:
        return http.client.HTTPConnection(HOST, self.port, timeout=30)

    def ask(self, method: str, target: str, body: bytes | None = None) -> tuple[int, bytes]:
        with closing(self.connect()) as client:
            client.request(method, target, body)
            response = client.getresponse()
            return response.status, response.read()

    def refusal(self, request: bytes) -> tuple[int, str]:
        """The status and the cause with which the server answers, before it hangs up."""
        with socket.create_connection((HOST, self.port), timeout=30) as client, client.makefile("rb") as answer:
            client.sendall(request)
            head, _, body = answer.read().partition(b"\r\n\r\n")
        return int(head.split()[1]), json.loads(body)["error"]

    def test_one_connection_carries_many_requests_and_a_panic(self) -> None:
        self.start("--allow-panic")
        value = bytes(range(256))
        with closing(self.connect()) as client:
            client.request("PUT", "/keys/panic", iter([value[:100], value[100:]]))  # sent in chunks
            self.assertEqual(client.getresponse().read(), b"")
            for method, target, expected in [
                ("POST", "/panic", (500, b'{"error":"the handler failed"}\n')),
                ("HEAD", "/keys/panic", (200, b"")),
                ("GET", "/keys/panic", (200, value)),
                ("DELETE", "/keys/panic", (204, b"")),
            ]:
                client.request(method, target)
                response = client.getresponse()
                self.assertEqual((response.status, response.read()), expected)
            client.request("GET", "/stats")
            counts = json.load(client.getresponse())["http"]
        self.assertEqual(counts, {"connections": 1, "open": 1, "panics": 1, "2xx": 4, "4xx": 0, "5xx": 1})

    def test_broken_requests_are_told_why(self) -> None:
        self.start()
        put = b"PUT /keys/a HTTP/1.1\r\nHost: a\r\n"
        for request, expected in [
            (b"hello\r\n", (400, "the request line must be `METHOD /target HTTP/1.1`")),
            (b"\xff\x00\r\n", (400, "a line is not UTF-8")),
            (put + b"Content-Length: -1\r\n\r\n", (400, '"-1" is not a length')),
            (put + b"Content-Length: 1048577\r\n\r\n", (413, "the body has room for only 1048576 more bytes")),
            (b"GET /" + b"a" * 50_000, (414, "a line is longer than 8192 bytes")),
            (put + b"A: b\r\n" * 64, (431, "there are more than 64 headers")),
        ]:
            self.assertEqual(self.refusal(request), expected)
        self.assertEqual(self.ask("GET", "/keys"), (200, b"[]\n"))
        self.assertEqual(self.ask("POST", "/panic")[0], 404)

    def test_a_stalled_request_times_out(self) -> None:
        self.start("--patience", "300")
        self.assertEqual(self.refusal(b"GET /keys HT"), (408, "the request took too long"))

    def test_more_clients_than_workers_lose_no_update(self) -> None:
        self.start()
        with ThreadPoolExecutor(3 * WORKERS) as clients:
            sums = clients.map(lambda _: int(self.ask("POST", "/keys/n/add")[1]), range(100))
        self.assertEqual(sorted(sums), list(range(1, 101)))

    def test_the_store_keeps_to_its_size(self) -> None:
        self.start("--megabytes", "1", "--shards", "1")
        for key in "abcde":
            self.assertEqual(self.ask("PUT", f"/keys/{key}", bytes(300_000))[0], 201)
        self.assertEqual(json.loads(self.ask("GET", "/keys")[1]), ["c", "d", "e"])
