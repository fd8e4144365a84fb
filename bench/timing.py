"""Times commands against each other, taking turns so that machine noise hits all alike."""

import subprocess
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

# Noise matters most to short runs, which get more rounds. A long one is a single sample.
SHORT_S = 0.1
LONG_S = 5.0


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


def seconds_of(command: Command, cwd: Path) -> float:
    command.prepare()
    start = time.perf_counter()
    output_of(command, cwd)
    return time.perf_counter() - start


def first_cost(command: Command, cwd: Path) -> Cost:
    # A child of Python would inherit Python's own peak, so GNU time stands between them.
    report = cwd / "peak.txt"
    seconds = seconds_of(replace(command, words=["/usr/bin/time", "-f", "%M", "-o", str(report), *command.words]), cwd)
    return Cost(seconds, int(report.read_text(encoding="utf-8")) / 1024)


def compare(
    name: str, commands: Mapping[str, Command], cwd: Path, rounds: int, verify: Callable[[], object] = lambda: None
) -> Comparison:
    """Takes each command's best wall time. `verify` is called once each has run once."""
    costs = {language: first_cost(command, cwd) for language, command in commands.items()}
    verify()
    if max(cost.seconds for cost in costs.values()) < SHORT_S:
        rounds *= 5
    for _ in range(rounds):
        for language, command in commands.items():
            if (cost := costs[language]).seconds < LONG_S:
                costs[language] = replace(cost, seconds=min(cost.seconds, seconds_of(command, cwd)))
    return Comparison(name, costs)
