"""Compiles and runs a batch of generated programs as one file."""

import json
import re
import subprocess
import sys
from pathlib import Path

from model import spelled
from statements import PROBE

HERE = Path(__file__).resolve().parent
MODES = {
    "interpret": ["--interpret"],
    "debug": ["--debug"],
    "release": ["--release"],
    "asan": ["--sanitize=address"],
}
# The lines of each program, by the name of its first function.
Batch = dict[str, list[str]]


class BatchFault(Exception):
    """No one program is known to be to blame."""


def call(*words: object) -> subprocess.CompletedProcess[str]:
    return subprocess.run([str(word) for word in words], capture_output=True, text=True, timeout=900, check=False)


def without(batch: Batch, names: set[str]) -> Batch:
    return {name: lines for name, lines in batch.items() if name not in names}


def output(mode: str, *command: object) -> Batch:
    result = call(*command)
    if result.returncode != 0:
        raise BatchFault(f"{mode} failed: {result.stderr[:2000]}")
    printed: Batch = {}
    for line in result.stdout.splitlines():
        printed.setdefault(line.split()[0], []).append(line)
    return printed


def difference(outputs: dict[str, list[str]], rust: list[str]) -> str:
    (first_mode, first), *others = outputs.items()
    if leak := next((line for line in first if not line.endswith("live 0")), None):
        return f"leak: {leak}"
    for mode, lines in others:
        if lines != first:
            return f"{first_mode} and {mode} differ:"
    for ours, theirs in zip(first, rust):
        # Rust leaks a value on its way out of a block if a destructor panics then. Tenure destroys it.
        if ours != theirs and theirs.endswith("live 0"):
            return f"Rust differs:\n  {ours}\n  {theirs}"
    return ""


class Trial:
    def __init__(self, tenure: Path, modes: list[str], verifies: bool, folder: Path) -> None:
        self.tenure, self.modes, self.verifies, self.folder = tenure, modes, verifies, folder
        # For each line of the last file written, its program and its position there.
        self.origins: dict[int, tuple[str, int]] = {}
        # How many programs both languages have run, and how many both have refused.
        self.both_ran = self.both_refused = 0
        self.proved = 0

    def write(self, batch: Batch, suffix: str) -> Path:
        lines = (HERE / f"prelude.{suffix}").read_text(encoding="utf-8").splitlines()
        self.origins = {}
        for name, body in batch.items():
            self.origins.update({len(lines) + 1 + index: (name, index) for index in range(len(body))})
            lines += body
        lines += ["fn main() {", *(f'    run("{name}", {name});' for name in batch), "}", ""]
        path = self.folder / f"batch.{suffix}"
        path.write_text(spelled("\n".join(lines), is_rust=suffix == "rs"), encoding="utf-8")
        return path

    def errors(self, batch: Batch) -> list[tuple[str, int, str]]:
        """Gives the program, the line in it and the message of each."""
        path = self.write(batch, "tn")
        result = call(self.tenure, "check", "--check-core", path, "--format", "json")
        if result.returncode not in (0, 1):
            raise BatchFault(f"crash: {result.stderr[:2000]}")
        errors = []
        for error in map(json.loads, result.stdout.splitlines()):
            lines = [span["line"] for span in error["spans"] if span["file"].endswith(path.name)]
            origins = [self.origins[line] for line in lines if line in self.origins]
            if error["severity"] == "error" and error["spans"]:
                if not origins:
                    raise BatchFault(f"refused in the prelude: {error}")
                errors.append((*origins[0], f"{error['code']}: {error['message']}"))
        return errors

    def refused(self, batch: Batch, repairs: bool = False) -> dict[str, str]:
        """Gives each refused program's first error. To repair is to blank the probes that are refused."""
        refused: dict[str, str] = {}
        repaired: Batch = {}
        # What passes alone may still be refused among the others, whose types join its `dyn`s.
        while errors := (repaired and self.errors(repaired)) or self.errors(without(batch, set(refused))):
            probes = [(name, line) for name, line, _ in errors if repairs and batch[name][line].endswith(PROBE)]
            for name, line in probes:
                batch[name][line] = ""
            repaired = {name: batch[name] for name, _ in probes}
            for name, line, message in errors:
                if name not in repaired:
                    refused.setdefault(name, f"{message}\n{batch[name][line]}")
        return refused

    def refused_by_rust(self, batch: Batch, builds: bool) -> set[str]:
        refused: set[str] = set()
        while True:
            path = self.write(without(batch, refused), "rs")
            emit = f"--emit={'link' if builds else 'metadata'}={self.folder / 'rust'}"
            result = call("rustc", "--edition=2024", "--error-format=short", emit, path, "--out-dir", self.folder)
            if result.returncode == 0:
                return refused
            lines = map(int, re.findall(r"batch\.rs:(\d+):\d+: error", result.stderr))
            found = {self.origins[line][0] for line in lines if line in self.origins}
            if not found:
                sys.exit(result.stderr)
            refused |= found

    def objection(self, name: str, lines: list[str]) -> str:
        """The proved checker's. It is given one program at a time, since one may be outside the theorem."""
        result = call(self.tenure, "verify", self.write({name: lines}, "tn"))
        self.proved += result.returncode == 0
        is_settled = result.returncode == 0 or "the proof does not cover" in result.stderr
        return "" if is_settled else f"not proved: {result.stderr}"

    def faults(self, batch: Batch, refused: dict[str, str], with_rust: bool) -> dict[str, str]:
        accepted = without(batch, set(refused))
        not_rust = self.refused_by_rust(batch, builds=bool(accepted)) if with_rust else set(batch)
        faults = {name: f"only rustc accepts it: {refused[name]}" for name in refused.keys() - not_rust}
        self.both_ran += len(accepted.keys() - not_rust)
        self.both_refused += len(refused.keys() & not_rust) if with_rust else 0
        if accepted:
            path = self.write(accepted, "tn")
            outputs = {mode: output(mode, self.tenure, "run", *MODES[mode], path) for mode in self.modes}
            rust = output("rust", self.folder / "rust") if with_rust else {}
            for name in accepted:
                fault = difference({mode: outputs[mode][name] for mode in outputs}, rust.get(name, []))
                if fault := fault or (self.objection(name, accepted[name]) if self.verifies else ""):
                    faults[name] = fault
        return faults
