#!/usr/bin/env python3
"""Measures what pools gain and cost, and that long loops hold a flat heap. Run it on an idle machine."""

import argparse
import sys
import tempfile
from pathlib import Path

sys.dont_write_bytecode = True
from timing import Command, compare, output_of, first_cost  # noqa: E402

PROGRAMS = Path(__file__).parent / "pools"


def build(tenure: Path, folder: Path, name: str, source: str) -> str:
    (folder / f"{name}.tn").write_text(source, encoding="utf-8")
    output_of(Command([str(tenure), "build", "--release", f"{name}.tn", "-o", name]), folder)
    return f"./{name}"


def time_trees(tenure: Path, folder: Path, rounds: int, walks: bool) -> None:
    pooled = (PROGRAMS / "trees.tn").read_text(encoding="utf-8")
    if not walks:
        pooled = pooled.replace("+= count(tree)", "+= height(tree)")
    plain = pooled.replace("pool {", "{")
    # Only a program that has a pool somewhere tests for one when it allocates.
    beside = plain.replace("println(nodes);", "pool { println(nodes); }")
    sources = {"tenure": pooled, "no pool": plain, "a pool elsewhere": beside}
    programs = {name: build(tenure, folder, name.replace(" ", "_"), text) for name, text in sources.items()}
    for depth in (6, 12, 18):
        commands = {name: Command([program, str(depth)]) for name, program in programs.items()}
        if len({output_of(command, folder) for command in commands.values()}) != 1:
            raise SystemExit("the outputs differ")
        print(compare(f"depth {depth}, {'walked' if walks else 'not walked'}", commands, folder, rounds), flush=True)


def weigh_loops(tenure: Path, folder: Path) -> None:
    for name in ("many_lines", "many_pools"):
        program = build(tenure, folder, name, (PROGRAMS / f"{name}.tn").read_text(encoding="utf-8"))
        few, many = (first_cost(Command([program, str(turns)]), folder).megabytes for turns in (1_000, 10_000_000))
        print(f"{name:28}{few:.1f} MB for a thousand turns, {many:.1f} MB for ten million", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tenure", type=Path, default=Path(__file__).parents[1] / "build/bin/tenure")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        for walks in (False, True):
            time_trees(options.tenure.resolve(), Path(name), options.rounds, walks)
        weigh_loops(options.tenure.resolve(), Path(name))


if __name__ == "__main__":
    main()
