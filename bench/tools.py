#!/usr/bin/env python3
"""Measures the language server's delay, and the memory of examples/kv under load, which needs wrk."""

import argparse
import json
import random
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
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
  if kind <= 40 then return wrk.format("PUT", key .. "?ttl_ms=30000", nil, string.rep("x", math.random(LARGEST))) end
  if kind <= 45 then return wrk.format("POST", key .. "/add") end
  return wrk.format(kind <= 50 and "DELETE" or "GET", key)
end
"""
BROKEN = [b"hello\r\n", b"\xff\x00\r\n", b"GET /keys HT", b"GET /" + b"a" * 20_000,
          b"PUT /keys/a HTTP/1.1\r\nHost: a\r\nContent-Length: 900000\r\n\r\ncut short"]

# Each is put at the start of a function, and taken out again. It brings that many errors.
EDITS = {
    "a harmless statement": ("let _ = 1;\n", 0),
    "a syntax error": ("let = ;\n", 1),
    "a type error": ("let _: bool = 1;\n", 1),
    "a view error": ("{ let mut a = String::new(); let b = &a; a.push('x'); println(b); }\n", 1),
}


class Editor:
    def __init__(self, server: subprocess.Popen[bytes], source: Path) -> None:
        self.requests, self.answers = cast(IO[bytes], server.stdin), cast(IO[bytes], server.stdout)
        self.document = {"uri": source.as_uri()}
        self.send(id=1, method="initialize", params={"capabilities": {}})
        self.receive()
        self.send(method="textDocument/didOpen", params={"textDocument": {**self.document, "text": source.read_text()}})
        self.receive()

    def send(self, **message: Any) -> None:
        content = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.requests.write(b"Content-Length: %d\r\n\r\n%s" % (len(content), content))
        self.requests.flush()

    def receive(self) -> Any:
        length = int(self.answers.readline().removeprefix(b"Content-Length:"))
        self.answers.readline()
        return json.loads(self.answers.read(length))

    def edit(self, line: int, removed_lines: int, text: str, errors: int) -> tuple[float, float]:
        """Gives the time until the right diagnostics show, and until the whole program has been checked."""
        place = {"start": {"line": line, "character": 0}, "end": {"line": line + removed_lines, "character": 0}}
        start = time.perf_counter()
        self.send(method="textDocument/didChange",
                  params={"textDocument": self.document, "contentChanges": [{"range": place, "text": text}]})
        shown, last = 0.0, self.receive()
        # The server answers this only once it has checked everything.
        self.send(id=2, method="textDocument/codeAction", params={"textDocument": self.document, "range": place})
        while "id" not in last:
            shown, count = time.perf_counter() - start, len(last["params"]["diagnostics"])
            last = self.receive()
        assert count == errors, (line, text)
        return shown, time.perf_counter() - start


def time_editor(tenure: Path, source: Path, root: Path, rounds: int) -> None:
    lines = source.read_text(encoding="utf-8").split("\n")
    heads = [number for number, line in enumerate(lines) if re.match(r" *(pub )?fn .*{$", line)]
    at_top = [number + 1 for number, line in enumerate(lines) if line == "}"]
    choose = random.Random(1).choice
    times = defaultdict(list)
    with subprocess.Popen([tenure, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        editor = Editor(server, source)
        for turn in range(1, rounds + 1):
            edits = [(name, choose(heads) + 1, *edit) for name, edit in EDITS.items()]
            for name, line, text, errors in [*edits, ("a new function", choose(at_top), f"fn new_{turn}() {{}}\n", 0)]:
                for label, edit in ((name, (0, text, errors)), (f"removing {name}", (1, "", 0))):
                    shown, whole = editor.edit(line, *edit)
                    times[label].append(shown)
                    if errors == 0:
                        times["the whole program"].append(whole)
                    # The server frees its last analysis meanwhile.
                    time.sleep(whole / 3)
            start = time.perf_counter()
            subprocess.run([tenure, "check", root], check=True)
            times["tenure check"].append(time.perf_counter() - start)
            if turn % max(1, rounds // 5) == 0:
                print(f"the server holds {megabytes_of(server.pid):.1f} MB after {10 * turn} edits")
    for name, each in times.items():
        print(f"{name:32} best {min(each) * 1e3:6.1f} ms, median {median(each) * 1e3:6.1f} ms")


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


def weigh_server(tenure: Path, folder: Path, seconds: int, largest: int) -> None:
    program, script = folder / "kv", folder / "load.lua"
    subprocess.run([tenure, "build", ROOT / "examples/kv", "-o", program], check=True)
    script.write_text(LOAD.replace("LARGEST", str(largest)), encoding="utf-8")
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
    parser.add_argument("--rounds", type=int, default=20, help="of ten edits")
    parser.add_argument("--lines", type=int, default=10_000, help="of the program that is generated and edited")
    parser.add_argument("--edit", type=Path, nargs=2, metavar=("FILE", "ROOT"), help="a file of another program")
    parser.add_argument("--seconds", type=int, default=60, help="of load")
    parser.add_argument("--largest", type=int, default=2000, help="of the values that are stored, in bytes")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.what == "editor":
            generated = Path(folder) / "main.tn"
            generated.write_text(generate.generate(generate.LANGUAGES["tenure"], options.lines, 1), encoding="utf-8")
            source, root = options.edit or (generated, generated)
            time_editor(options.tenure, source.resolve(), root, options.rounds)
        else:
            weigh_server(options.tenure, Path(folder), options.seconds, options.largest)


if __name__ == "__main__":
    main()
