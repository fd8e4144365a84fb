#!/usr/bin/env python3
"""Runs the cases of cases/stress at full size, many times over. As ordinary cases they are short."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

CASES = Path(__file__).resolve().parent / "cases" / "stress"
TIME_LIMIT_S = 120


def fault_in_run(command: list[str], expected: bytes) -> str | None:
    try:
        result = subprocess.run(command, capture_output=True, timeout=TIME_LIMIT_S, check=False)
    except subprocess.TimeoutExpired:
        return f"still running after {TIME_LIMIT_S} s"
    if result.returncode != 0 or result.stdout != expected:
        return f"status {result.returncode}: {(result.stdout + result.stderr).decode(errors='replace')}"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tenure", default="build/bin/tenure")
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--operations", type=int, default=1_000_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for case in sorted(CASES.glob("*.tn")):
            program = str(Path(folder) / case.stem)
            subprocess.run([options.tenure, "build", "--release", str(case), "-o", program], check=True)
            for run in range(1, options.runs + 1):
                fault = fault_in_run([program, str(options.operations)], case.with_suffix(".out").read_bytes())
                if fault is not None:
                    print(f"{case.stem}, run {run}: {fault}")
                    return 1
            print(f"{case.stem}: {options.runs} runs passed", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
