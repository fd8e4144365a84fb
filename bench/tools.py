#!/usr/bin/env python3
"""Measures the language server's delay, and the memory of examples/kv under load, which needs wrk."""

import argparse
import json
import re
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import IO, Any, cast
from urllib.request import urlopen

sys.dont_write_bytecode = True
import generate  # noqa: E402

ROOT = Path(__file__).parent.parent
HOST = "127.0.0.1"

# One request in 50 panics, and the keys are many more than the store has room for.
LOAD = """
request = function()
  local kind, key = math.random(100), "/keys/" .. math.random(100000)
  if kind <= 2 then return wrk.format("POST", "/panic") end
  if kind <= 40 then return wrk.format("PUT", key .. "?ttl_ms=30000", nil, string.rep("x", math.random(2000))) end
  if kind <= 45 then return wrk.format("POST", key .. "/add") end
  return wrk.format(kind <= 50 and "DELETE" or "GET", key)
end
"""
BROKEN = [b"hello\r\n", b"\xff\x00\r\n", b"GET /keys HT", b"GET /" + b"a" * 20_000,
          b"PUT /keys/a HTTP/1.1\r\nHost: a\r\nContent-Length: 900000\r\n\r\ncut short"]


def delay_of(server: subprocess.Popen[bytes], **message: Any) -> tuple[float, Any]:
    """Sends a message, and waits for the server's next."""
    requests, answers = cast(IO[bytes], server.stdin), cast(IO[bytes], server.stdout)
    content = json.dumps({"jsonrpc": "2.0", **message}).encode()
    start = time.perf_counter()
    requests.write(b"Content-Length: %d\r\n\r\n%s" % (len(content), content))
    requests.flush()
    length = int(answers.readline().removeprefix(b"Content-Length:"))
    answers.readline()
    answer = json.loads(answers.read(length))
    return time.perf_counter() - start, answer


def time_editor(tenure: Path, folder: Path, rounds: int) -> None:
    source = folder / "main.tn"
    source.write_text(generate.generate(generate.LANGUAGES["tenure"], 10_000, 1), encoding="utf-8")
    document = {"uri": source.as_uri(), "text": source.read_text(encoding="utf-8")}
    at_start = dict.fromkeys(("start", "end"), {"line": 0, "character": 0})
    edits, checks = [], []
    with subprocess.Popen([tenure, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        delay_of(server, id=1, method="initialize", params={"capabilities": {}})
        delay_of(server, method="textDocument/didOpen", params={"textDocument": document})
        for turn in range(rounds):
            change = {"range": at_start, "text": f"fn added_{turn}() {{}}\n"}
            params = {"textDocument": {"uri": document["uri"]}, "contentChanges": [change]}
            delay, answer = delay_of(server, method="textDocument/didChange", params=params)
            assert answer["params"]["diagnostics"] == []
            edits.append(delay)
            start = time.perf_counter()
            subprocess.run([tenure, "check", source], check=True)
            checks.append(time.perf_counter() - start)
        print(f"the server holds {megabytes_of(server.pid):.0f} MB after {rounds} edits")
    for name, times in (("diagnostics after an edit", edits), ("check", checks)):
        print(f"{name:26} best {min(times) * 1e3:.1f} ms, median {median(times) * 1e3:.1f} ms")


def megabytes_of(process: int) -> float:
    status = Path(f"/proc/{process}/status").read_text(encoding="utf-8")
    return int(re.findall(r"VmRSS:\s*(\d+)", status)[0]) / 1024


def send_broken_requests(port: int, seconds: float) -> int:
    count, end = 0, time.monotonic() + seconds
    while time.monotonic() < end:
        with socket.create_connection((HOST, port), timeout=30) as client:
            client.sendall(BROKEN[count % len(BROKEN)])
        count += 1
        time.sleep(0.005)
    return count


def weigh_server(tenure: Path, folder: Path, seconds: int) -> None:
    program, script = folder / "kv", folder / "load.lua"
    subprocess.run([tenure, "build", ROOT / "examples/kv", "-o", program], check=True)
    script.write_text(LOAD, encoding="utf-8")
    words = [str(program), "--port", "0", "--megabytes", "16", "--allow-panic"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            port = int(cast(IO[bytes], server.stdout).readline().rpartition(b":")[2])
            address = f"http://{HOST}:{port}"
            with subprocess.Popen(["wrk", "-t1", "-c8", f"-d{seconds}s", "-s", script, address]):
                for part in range(1, 11):
                    broken = send_broken_requests(port, seconds / 10)
                    with urlopen(f"{address}/stats") as stats:
                        counts = json.load(stats)
                    print(f"{part * seconds // 10:4} s {megabytes_of(server.pid):6.1f} MB resident,",
                          f"{counts['store']['bytes'] / 2**20:.1f} MB stored, {counts['http']['panics']} panics,",
                          f"{broken} broken requests", flush=True)
        finally:
            server.kill()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["editor", "kv"])
    parser.add_argument("--tenure", type=Path, default=ROOT / "build/bin/tenure")
    parser.add_argument("--rounds", type=int, default=50, help="of editing")
    parser.add_argument("--seconds", type=int, default=60, help="of load")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.what == "editor":
            time_editor(options.tenure, Path(folder), options.rounds)
        else:
            weigh_server(options.tenure, Path(folder), options.seconds)


if __name__ == "__main__":
    main()
