"""Times commands against each other, taking turns so that machine noise hits all alike."""

import subprocess
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Command:
    words: list[str]
    env: Mapping[str, str] | None = None
    prepare: Callable[[], object] = field(default=lambda: None)  # Runs untimed before each run.


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float  # The peak of resident memory.


@dataclass(frozen=True)
class Comparison:
    """One task, done by Tenure and by its peers."""

    name: str
    costs: Mapping[str, Cost]

    def speed_up(self, peer: str) -> float:
        return self.costs[peer].seconds / self.costs["tenure"].seconds

    def peers(self) -> list[str]:
        return [name for name in self.costs if name != "tenure"]

    def __str__(self) -> str:
        ours = self.costs["tenure"]
        theirs = (f"{self.speed_up(peer):6.2f}x {peer} ({self.costs[peer].megabytes:.0f} MB)" for peer in self.peers())
        return f"{self.name:28}{ours.seconds:8.3f} s {ours.megabytes:5.0f} MB " + " ".join(theirs)


def output_of(command: Command, cwd: Path) -> str:
    result = subprocess.run(command.words, cwd=cwd, env=command.env, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise SystemExit(f"{' '.join(command.words)} exited with {result.returncode}: {result.stderr[:300]!r}")
    return result.stdout


def peak_megabytes(command: Command, cwd: Path) -> float:
    # A child of Python would inherit Python's own peak, so GNU time stands between them.
    report = cwd / "peak.txt"
    command.prepare()
    output_of(Command(["/usr/bin/time", "-f", "%M", "-o", str(report), *command.words], command.env), cwd)
    return int(report.read_text(encoding="utf-8")) / 1024


def compare(name: str, commands: Mapping[str, Command], cwd: Path, rounds: int) -> Comparison:
    """Takes each command's best wall time."""
    peaks = {language: peak_megabytes(command, cwd) for language, command in commands.items()}
    best = dict.fromkeys(commands, float("inf"))
    for _ in range(rounds):
        for language, command in commands.items():
            command.prepare()
            start = time.perf_counter()
            output_of(command, cwd)
            best[language] = min(best[language], time.perf_counter() - start)
    return Comparison(name, {language: Cost(best[language], peaks[language]) for language in commands})
