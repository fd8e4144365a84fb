#!/usr/bin/env python3
"""Generates functions, and compares what they print in each way of running them and as Rust.

Each function is one seed. It runs once undisturbed, and then with a panic at each of its first steps.
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from writer import Writer

HERE = Path(__file__).resolve().parent
MODES = {
    "interpret": ["--interpret"],
    "debug": ["--debug"],
    "release": ["--release"],
    "asan": ["--sanitize=address"],
}

Functions = dict[str, list[str]]


def call(*words: object) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [str(word) for word in words], capture_output=True, text=True, timeout=900, check=False
    )


class Trial:
    """Compares one batch of functions."""

    def __init__(self, options: argparse.Namespace, folder: Path, with_rust: bool) -> None:
        self.options, self.folder, self.with_rust = options, folder, with_rust
        self.faults: dict[str, str] = {}
        self.accepted: list[str] = []

    def write(self, functions: Functions, suffix: str) -> tuple[Path, list[str]]:
        """Gives the file, and for each of its lines the function that it is in."""
        lines = (HERE / f"prelude.{suffix}").read_text(encoding="utf-8").splitlines()
        owners = [""] * (len(lines) + 1)
        for name, body in functions.items():
            lines += body
            owners += [name] * len(body)
        lines += ["fn main() {", *(f'    run("{name}", {name});' for name in functions), "}", ""]
        path = self.folder / f"batch.{suffix}"
        path.write_text("\n".join(lines), encoding="utf-8")
        return path, owners + [""] * len(lines)

    def refused_by_tenure(self, functions: Functions) -> dict[str, str] | None:
        """Gives each refused function's first error, or None if no function is to blame."""
        path, owners = self.write(functions, "tn")
        result = call(self.options.tenure, "check", "--check-core", path, "--format", "json")
        refused: dict[str, str] = {}
        for error in map(json.loads, result.stdout.splitlines()):
            if error["severity"] == "error":
                names = [owners[span["line"]] for span in error["spans"] if span["file"].endswith(path.name)]
                refused.setdefault(next(filter(None, names), ""), f"{error['code']}: {error['message']}")
        if result.returncode in (0, 1) and "" not in refused:
            return refused
        self.faults[""] = refused.get("", "crash: " + result.stderr[:300])
        return None

    def refused_by_rust(self, functions: Functions) -> set[str]:
        """Leaves the accepted functions compiled."""
        refused: set[str] = set()
        while True:
            path, owners = self.write(
                {name: body for name, body in functions.items() if name not in refused}, "rs"
            )
            result = call("rustc", "--edition=2024", "--error-format=short", path, "-o", self.folder / "rust")
            found = {owners[int(line)] for line in re.findall(r"batch\.rs:(\d+):\d+: error", result.stderr)}
            if result.returncode == 0:
                return refused
            if not found - {""}:
                sys.exit(result.stderr)
            refused |= found

    def compare(self, functions: Functions) -> None:
        refused: dict[str, str] = {}
        while more := self.refused_by_tenure(
            {name: body for name, body in functions.items() if name not in refused}
        ):
            refused |= more
        if more is None:
            return
        not_rust = self.refused_by_rust(functions) if self.with_rust else set(functions)
        for name, error in refused.items():
            if name not in not_rust:
                self.faults[name] = f"only rustc accepts it: {error}"
        self.accepted = [name for name in functions if name not in refused]
        path, _ = self.write({name: functions[name] for name in self.accepted}, "tn")
        outputs = {
            mode: self.output(mode, self.options.tenure, "run", *MODES[mode], path)
            for mode in self.options.modes
        }
        rust = self.output("rust", self.folder / "rust") if self.with_rust else {}
        if "" not in self.faults:
            for name in self.accepted:
                self.judge(name, {mode: output[name] for mode, output in outputs.items()}, rust.get(name))

    def output(self, mode: str, *command: object) -> dict[str, list[str]]:
        result = call(*command)
        if result.returncode != 0:
            self.faults[""] = f"{mode} failed: {result.stderr[:300]}"
        lines: dict[str, list[str]] = {}
        for line in result.stdout.splitlines():
            lines.setdefault(line.split()[0], []).append(line)
        return lines

    def judge(self, name: str, outputs: dict[str, list[str]], rust: list[str] | None) -> None:
        (first_mode, first), *others = outputs.items()
        if leak := next((line for line in first if not line.endswith("live 0")), None):
            self.faults[name] = f"leak: {leak}"
        for mode, lines in others:
            if lines != first:
                self.faults[name] = f"{first_mode} and {mode} differ:"
        # Rust leaks a value on its way out of a block if a destructor panics then. Tenure destroys it.
        for ours, theirs in zip(first, rust or []):
            if ours != theirs and theirs.endswith("live 0"):
                self.faults.setdefault(name, f"Rust differs:\n  {ours}\n  {theirs}")


def shrink(body: list[str], still_fails: Callable[[list[str]], bool]) -> list[str]:
    """Deletes statements, with all that is inside them, from the end."""
    for start in range(len(body) - 2, 0, -1):
        depth, end = 0, start
        while end < len(body) - 1 and (end == start or depth > 0 or body[end - 1].endswith("else")):
            depth += body[end].count("{") - body[end].count("}")
            end += 1
        if depth == 0 and end > start and still_fails(shorter := body[:start] + body[end:]):
            body = shorter
    return body


def find_faults(
    options: argparse.Namespace, functions: Functions, with_rust: bool
) -> tuple[dict[str, str], list[str]]:
    """Halves a batch that fails as a whole."""
    with tempfile.TemporaryDirectory() as folder:
        trial = Trial(options, Path(folder), with_rust)
        trial.compare(functions)
    names = list(functions)
    if "" not in trial.faults:
        return trial.faults, trial.accepted
    if len(names) == 1:
        return {names[0]: trial.faults[""]}, []
    halves = [find_faults(options, {n: functions[n] for n in names[start::2]}, with_rust) for start in (0, 1)]
    return halves[0][0] | halves[1][0], halves[0][1] + halves[1][1]


def report(options: argparse.Namespace, name: str, body: list[str], fault: str, with_rust: bool) -> None:
    def still_fails(shorter: list[str]) -> bool:
        found = find_faults(options, {name: shorter}, with_rust)[0].get(name, "")
        return found.split(":")[0] == fault.split(":")[0]

    if options.shrink:
        body = shrink(body, still_fails)
        fault = find_faults(options, {name: body}, with_rust)[0][name] + "\n" + "\n".join(body)
    print(f"FAIL {name}: {fault}", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tenure", required=True, type=Path)
    parser.add_argument("--first", type=int, default=0, help="the first seed; odd ones use what Rust lacks")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--batch", type=int, default=50, help="how many functions are compiled together")
    parser.add_argument("--modes", nargs="+", choices=MODES, default=["interpret", "debug", "release"])
    parser.add_argument("--rust", action="store_true", help="also compare with rustc")
    parser.add_argument("--shrink", action="store_true", help="print each failing function, made small")
    options = parser.parse_args()

    seeds = range(options.first, options.first + options.count)
    features: Counter[str] = Counter()
    sizes, failed = [], 0
    for start in range(0, len(seeds), 2 * options.batch):
        for parity in (0, 1):
            writers = {
                f"case{s}": Writer(s, parity == 0)
                for s in seeds[start:][: 2 * options.batch]
                if s % 2 == parity
            }
            functions = {name: writer.function(name) for name, writer in writers.items()}
            with_rust = options.rust and parity == 0
            faults, accepted = find_faults(options, functions, with_rust) if functions else ({}, [])
            for name, fault in faults.items():
                report(options, name, functions[name], fault, with_rust)
            failed += len(faults)
            sizes += [len(functions[name]) for name in accepted]
            features.update(feature for name in accepted for feature in writers[name].features)
    median = statistics.median(sizes or [0])
    print(f"{len(sizes)} of {len(seeds)} accepted, median {median:.0f} lines, {failed} failed")
    print(", ".join(f"{feature} {100 * count // len(sizes)}%" for feature, count in features.most_common()))
    return int(failed > 0 or not sizes)


if __name__ == "__main__":
    sys.exit(main())
