"""Times compilers on the same programs in Tenure and in the peers' languages.

Every run compiles a generated program not seen before (for `edit`, one with a single line changed), so only
a standard library can come from a cache.
"""

import random
import re
import shlex
import shutil
import tempfile
from collections.abc import Iterator, Mapping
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


def write_new_program(path: Path, language: Language, lines: int, seed: int | None = None) -> None:
    path.write_text(generate(language, lines, seed or random.randrange(2, 10**9)), encoding="utf-8")


def change_one_line(path: Path) -> None:
    salt = str(random.randrange(1000, 10**6))
    text = re.sub(r"(salt[: a-z0-9]* = )\d+", r"\g<1>" + salt, path.read_text(encoding="utf-8"), count=1)
    path.write_text(text, encoding="utf-8")


def measure_generated(
    tenure: Path, task: str, languages: Mapping[str, Language], lines: int, rounds: int, label: str = ""
) -> Comparison:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        commands = {}
        for language in (each for each in TASKS[task] if each in languages):
            path = folder / SOURCES[language]
            renew = partial(write_new_program, path, languages[language], lines)
            prepare = partial(change_one_line, path) if task == "edit" else renew
            commands[language] = Command(words_of(tenure, task, language, Path(path.name)), prepare=prepare)
            renew(seed=1)
            output_of(commands[language], folder)
        if task != "check":
            checksums = {name: output_of(Command([f"./{name}.exe"]), folder) for name in commands}
            if len(set(checksums.values())) != 1:
                raise SystemExit(f"the programs disagree: {checksums}")
        return compare(f"{label}{lines:,} lines", commands, folder, rounds)


def measure_twins(tenure: Path, task: str, rounds: int) -> Iterator[Comparison]:
    """The test suite's whole programs, beside their translations into Rust."""
    for twin in sorted(TWINS.glob("*.rs")):
        ours = PROGRAMS / twin.stem
        sources = {"tenure": ours / "main.tn" if ours.is_dir() else ours.with_suffix(".tn"), "rust": twin}
        commands = {language: Command(words_of(tenure, task, language, path)) for language, path in sources.items()}
        with tempfile.TemporaryDirectory() as name:
            yield compare(twin.stem, commands, Path(name), rounds)
