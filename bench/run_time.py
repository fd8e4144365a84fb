"""Times the programs of the suite, compiled by Tenure and by rustc.

`rust` is cargo's release default. `tuned` adds fat LTO and one codegen unit, and preloads mimalloc.
"""

import json
import os
import re
import tempfile
from collections.abc import Iterator
from ctypes.util import find_library
from dataclasses import dataclass
from pathlib import Path

from timing import Command, Comparison, compare, output_of

SUITE = Path(__file__).parent / "programs"
RUSTC = ["rustc", "--edition", "2024"]


@dataclass(frozen=True)
class Program:
    name: str
    kind: str
    size: int
    debug_size: int  # Unoptimised code gets less to do.
    output: str


def suite() -> list[Program]:
    return [Program(**entry) for entry in json.loads((SUITE / "suite.json").read_text(encoding="utf-8"))]


def builds_of(tenure: Path, program: Program, debug: bool) -> dict[str, list[str]]:
    ours, theirs = (str(SUITE / f"{program.name}.{suffix}") for suffix in ("tn", "rs"))
    if debug:
        return {"tenure": [str(tenure), "build", "--debug", ours], "rust": [*RUSTC, "-g", theirs]}
    optimised = [*RUSTC, "-C", "opt-level=3", theirs]
    return {
        "tenure": [str(tenure), "build", "--release", ours],
        "rust": optimised,
        "tuned": [*optimised, "-C", "lto=fat", "-C", "codegen-units=1"],
    }


def environment_of(language: str) -> dict[str, str] | None:
    if language != "tuned":
        return None
    library = find_library("mimalloc")
    if library is None:
        raise SystemExit("mimalloc is not installed (Debian: libmimalloc2.0)")
    return {**os.environ, "LD_PRELOAD": library}


def measure(tenure: Path, programs: list[Program], debug: bool, rounds: int) -> Iterator[Comparison]:
    for program in programs:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            size = str(program.debug_size if debug else program.size)
            commands = {}
            for language, words in builds_of(tenure, program, debug).items():
                output_of(Command([*words, "-o", language]), folder)
                commands[language] = Command([f"./{language}", size], environment_of(language))
            outputs = {output_of(command, folder) for command in commands.values()}
            if len(outputs if debug else outputs | {program.output}) != 1:
                raise SystemExit(f"{program.name}: the outputs differ")
            yield compare(program.name, commands, folder, rounds)


def measure_library(tenure: Path, only: list[str] | None, rounds: int) -> Iterator[Comparison]:
    """One program in each language does every kind of library work; its argument says which."""
    ours, theirs = (SUITE.parent / "library" / f"operations.{suffix}" for suffix in ("tn", "rs"))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        output_of(Command([str(tenure), "build", "--release", str(ours), "-o", "tenure"]), folder)
        output_of(Command([*RUSTC, "-C", "opt-level=3", str(theirs), "-o", "rust"]), folder)
        for operation in only or re.findall(r'"(\w+)" =>', ours.read_text(encoding="utf-8")):
            commands = {language: Command([f"./{language}", operation]) for language in ("tenure", "rust")}
            if len({output_of(command, folder) for command in commands.values()}) != 1:
                raise SystemExit(f"{operation}: the outputs differ")
            yield compare(operation, commands, folder, rounds)
