#!/usr/bin/env python3
"""Generates programs, and compares what they print in each way of running them and as Rust.

Each program is one seed. It runs once undisturbed, and then with a panic at each of its steps.
"""

import argparse
import statistics
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from model import spelled
from trial import MODES, Batch, BatchFault, Trial
from values import Program
from writer import write_program


def shrink(lines: list[str], still_fails: Callable[[list[str]], bool]) -> list[str]:
    """Deletes statements and functions, with all that is inside them, from the end."""
    for start in range(len(lines) - 2, -1, -1):
        depth, end = 0, start
        while end < len(lines) and (end == start or depth > 0 or lines[end - 1].endswith("else")):
            depth += lines[end].count("{") - lines[end].count("}")
            end += 1
        if depth == 0 and end > start and still_fails(shorter := lines[:start] + lines[end:]):
            lines = shorter
    return lines


class Campaign:
    def __init__(self, trial: Trial, shrinks: bool) -> None:
        self.trial, self.shrinks = trial, shrinks
        self.sizes: list[int] = []
        self.features: Counter[str] = Counter()
        self.failed = 0

    def find_faults(self, batch: Batch, with_rust: bool, repairs: bool) -> tuple[dict[str, str], set[str]]:
        """Also gives the accepted programs. It halves a batch that fails as a whole."""
        try:
            refused = self.trial.refused(batch, repairs)
            return self.trial.faults(batch, refused, with_rust), batch.keys() - refused.keys()
        except BatchFault as fault:
            programs = list(batch.items())
            if len(programs) == 1:
                return {programs[0][0]: str(fault)}, set()
            first, second = (self.find_faults(dict(programs[half::2]), with_rust, repairs) for half in (0, 1))
            return (first[0] | second[0]) or {programs[0][0]: f"its batch fails: {fault}"}, first[1] | second[1]

    def report(self, name: str, lines: list[str], fault: str, with_rust: bool) -> None:
        def fault_of(shorter: list[str]) -> str:
            return self.find_faults({name: shorter}, with_rust, repairs=False)[0].get(name, "")

        if self.shrinks:
            kind = fault.split(":")[0]
            lines = shrink(lines, lambda shorter: fault_of(shorter).split(":")[0] == kind)
            fault = "\n".join([fault_of(lines) or fault, *lines])
        print(spelled(f"FAIL {name}: {fault}", is_rust=False), flush=True)
        self.failed += 1

    def compare(self, batch: Batch, with_rust: bool, repairs: bool) -> set[str]:
        faults, accepted = self.find_faults(batch, with_rust, repairs)
        for name, fault in faults.items():
            self.report(name, batch[name], fault, with_rust)
        return accepted

    def run(self, programs: list[Program], with_rust: bool) -> None:
        batch = {program.name: list(program.lines) for program in programs}
        accepted = self.compare(batch, with_rust, repairs=True)
        just_refused: Batch = {}
        for program in (program for program in programs if program.name in accepted):
            lines = batch[program.name]
            self.sizes.append(len(lines) - lines.count(""))
            self.features.update(program.features.keys())
            if with_rust and "" in lines:
                probe = program.random.choice([index for index, line in enumerate(lines) if not line])
                just_refused[program.name] = [*lines[:probe], program.lines[probe], *lines[probe + 1:]]
        # One statement past what Tenure accepts, Rust must refuse too.
        if just_refused:
            self.compare(just_refused, with_rust, repairs=False)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tenure", required=True, type=lambda path: Path(path).resolve())
    parser.add_argument("--first", type=int, default=0, help="the first seed; odd ones use what Rust lacks")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--batch", type=int, default=40, help="how many programs are compiled together")
    parser.add_argument("--modes", nargs="+", choices=MODES, default=["interpret", "debug", "release"])
    parser.add_argument("--rust", action="store_true", help="also compare with rustc")
    parser.add_argument("--verify", action="store_true", help="also require that the proved checker accepts them")
    parser.add_argument("--shrink", action="store_true", help="print each failing program, made small")
    options = parser.parse_args()

    seeds = range(options.first, options.first + options.count)
    with tempfile.TemporaryDirectory() as folder:
        campaign = Campaign(Trial(options.tenure, options.modes, options.verify, Path(folder)), options.shrink)
        for start in range(0, len(seeds), 2 * options.batch):
            programs = [write_program(seed) for seed in seeds[start:][: 2 * options.batch]]
            for is_rust_too in (True, False):
                if alike := [program for program in programs if program.is_rust_too == is_rust_too]:
                    campaign.run(alike, options.rust and is_rust_too)
    sizes = campaign.sizes
    median = statistics.median(sizes or [0])
    print(f"{len(sizes)} of {len(seeds)} accepted, median {median:.0f} lines, {campaign.failed} failed")
    if options.rust:
        print(f"as Rust too, {campaign.trial.both_ran} ran and {campaign.trial.both_refused} were refused")
    if options.verify:
        print(f"{campaign.trial.proved} were proved")
    print(", ".join(f"{name} {100 * count // len(sizes)}%" for name, count in campaign.features.most_common()))
    return int(campaign.failed > 0 or not sizes)


if __name__ == "__main__":
    sys.exit(main())
