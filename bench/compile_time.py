"""Times compilers on the same programs in Tenure and in the peers' languages.

Every run compiles a generated program not seen before (for `edit`, one with a single line changed), so only
a standard library can come from a peer's cache. Tenure starts with an empty one, except for `edit`.
"""

import itertools
import os
import random
import re
import shlex
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

from generate import Language, generate
from timing import Command, Comparison, compare, output_of

TWINS = Path(__file__).parent / "twins"
PROGRAMS = Path(__file__).parent.parent / "tests" / "cases" / "programs"
SOURCES = {"tenure": "p.tn", "rust": "p.rs", "go": "p.go", "zig": "p.zig"}
RUSTC = "rustc --edition 2024 -A warnings"
DEBUG = {
    "tenure": "tenure build --debug {} -o tenure.exe",
    "rust": RUSTC + " -g {} -o rust.exe",
    "go": "go build -gcflags='-N -l' -o go.exe {}",
    "zig": "zig build-exe {} -femit-bin=zig.exe",
}
TASKS = {
    "check": {"tenure": "tenure check {}", "rust": RUSTC + " --emit=metadata {}"},
    "debug": DEBUG,
    "edit": {**DEBUG, "rust": DEBUG["rust"] + " -C incremental=incremental"},
    "release": {"tenure": "tenure build --release {} -o tenure.exe", "rust": RUSTC + " -C opt-level=3 {} -o rust.exe"},
}


def words_of(tenure: Path, task: str, language: str, source: Path) -> list[str]:
    program, *rest = shlex.split(TASKS[task][language].format(shlex.quote(str(source))))
    found = str(tenure) if program == "tenure" else shutil.which(program)
    if found is None:
        raise SystemExit(f"{program} is not on PATH")
    return [found, *rest]


def tenure_command(words: list[str], folder: Path, prepare: Callable[[], object], keeps_cache: bool) -> Command:
    cache = folder / "cache"

    def prepare_cache() -> None:
        prepare()
        if not keeps_cache:
            shutil.rmtree(cache, ignore_errors=True)

    return Command(words, {**os.environ, "XDG_CACHE_HOME": str(cache)}, prepare_cache)


def command_for(
    tenure: Path, task: str, language: str, source: Path, folder: Path, prepare: Callable[[], object] = lambda: None
) -> Command:
    words = words_of(tenure, task, language, source)
    if language == "tenure":
        return tenure_command(words, folder, prepare, keeps_cache=task == "edit")
    return Command(words, prepare=prepare)


def write_new_program(path: Path, language: Language, lines: int, seeds: Iterator[int]) -> None:
    path.write_text(generate(language, lines, next(seeds)), encoding="utf-8")


def change_one_line(path: Path, seeds: Iterator[int]) -> None:
    text = re.sub(r"(salt[: a-z0-9]* = )\d+", rf"\g<1>{next(seeds)}", path.read_text(encoding="utf-8"), count=1)
    path.write_text(text, encoding="utf-8")


def measure_generated(
    tenure: Path, task: str, languages: Mapping[str, Language], lines: int, rounds: int, label: str = ""
) -> Comparison:
    first_seed = random.randrange(1000, 10**6)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        commands = {}
        for language in (each for each in TASKS[task] if each in languages):
            path = folder / SOURCES[language]
            seeds = itertools.count(first_seed)
            renew = partial(write_new_program, path, languages[language], lines, seeds)
            prepare = partial(change_one_line, path, seeds) if task == "edit" else renew
            commands[language] = command_for(tenure, task, language, Path(path.name), folder, prepare)
            # An untimed build fills the caches.
            write_new_program(path, languages[language], lines if task == "edit" else min(lines, 1000), seeds)
            output_of(commands[language], folder)

        def verify() -> None:
            built = [] if task == "check" else commands
            checksums = {name: output_of(Command([f"./{name}.exe"]), folder) for name in built}
            if len(set(checksums.values())) > 1:
                raise SystemExit(f"the programs disagree: {checksums}")

        return compare(f"{label}{lines:,} lines", commands, folder, rounds, verify)


def measure_twins(tenure: Path, task: str, rounds: int) -> Iterator[Comparison]:
    """The test suite's whole programs, beside their translations into Rust."""
    for twin in sorted(TWINS.glob("*.rs")):
        ours = PROGRAMS / twin.stem
        sources = {"tenure": ours / "main.tn" if ours.is_dir() else ours.with_suffix(".tn"), "rust": twin}
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            commands = {each: command_for(tenure, task, each, path, folder) for each, path in sources.items()}
            yield compare(twin.stem, commands, folder, rounds)
