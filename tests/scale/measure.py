#!/usr/bin/env python3
"""Times a command of the compiler on each shape, at a quarter of its size and at all of it."""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from shapes import SHAPES, Program

# Linear cost grows 4 times and quadratic cost 16 times.
WORST_GROWTH = 8
SHORTEST_TELLING_SECONDS = 0.2


def measure(command: list[str], program: Program, seconds: int) -> tuple[float, int, str]:
    """Gives processor seconds, peak megabytes, and what went wrong."""

    def limit() -> None:
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
        resource.setrlimit(resource.RLIMIT_DATA, (6 << 30, 6 << 30))

    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as output:
        words = [*command, str(program.write(Path(folder)))]
        with subprocess.Popen(words, stdout=output, stderr=output, preexec_fn=limit) as process:
            _, status, usage = os.wait4(process.pid, 0)
        output.seek(0)
        printed = output.read()
    is_right = status == 0 and printed == (f"{program.printed}\n" if "run" in command else "")
    fault = "" if is_right else f"status {status}: {printed[:200]!r}"
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss >> 10, fault


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=list(SHAPES))
    parser.add_argument("--tenure", required=True)
    parser.add_argument("--command", default="check", help="such as `run --debug`")
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size")
    parser.add_argument("--seconds", type=int, default=60, help="the most processor time for one run")
    options = parser.parse_args()

    failed = False
    print("| Shape | Size | Seconds | Peak MB | Growth from a quarter |\n|---|---|---|---|---|")
    for name in options.shapes:
        size, shape = int(SHAPES[name][0] * options.scale), SHAPES[name][1]
        command = [options.tenure, *options.command.split()]
        before, _, _ = measure(command, shape(size // 4), options.seconds)
        seconds, peak, fault = measure(command, shape(size), options.seconds)
        if seconds > max(before * WORST_GROWTH, SHORTEST_TELLING_SECONDS):
            fault = fault or "not linear"
        failed |= bool(fault)
        print(
            f"| `{name}` | {size:,} | {seconds:.2f} | {peak} | {seconds / before:.1f}x | {fault}".rstrip(),
            flush=True,
        )
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
