"""Reusing object code between builds."""

import shutil
import subprocess
import time
from pathlib import Path

from harness import HELLO, TENURE, ToolTest

MODULES = ["first", "second", "third", "fourth"]
STEP = """
pub fn step{0}(x: u64) -> u64 {{
    let pair = Vec::from([x * 3 + {0}, x]);
    pair.iter().sum::<u64>() % 1009
}}
"""
STEPS = 400


class CacheTest(ToolTest):
    def setUp(self) -> None:
        super().setUp()
        self.cache = self.folder / ".cache/tenure"
        calls = "".join(f"    x = step{i}(x);\n" for i in range(STEPS))
        steps = "".join(STEP.format(i) for i in range(STEPS))
        for module in MODULES:
            self.write(f"{module}.tn", f"{steps}pub fn run(sink x: u64) -> u64 {{\n{calls}    x\n}}\n")
        chain = "".join(f"    x = {module}::run(x);\n" for module in MODULES)
        self.write("main.tn", f"fn main() {{\n    let mut x = 1;\n{chain}    println(x);\n}}\n")

    def edit(self, name: str, old: str, new: str) -> None:
        self.assertIn(old, self.read(name))
        self.write(name, self.read(name).replace(old, new, 1).encode())

    def entries(self) -> list[Path]:
        return sorted(self.cache.glob("*/*"))

    def build(self, *options: str, compiler: Path = TENURE) -> int:
        """Builds with the cache, which must make no difference. Gives how many units were compiled."""
        words = [compiler, "build", *(options or ["--debug"]), "main.tn", "-o"]
        self.call(*words, "cold", "--no-cache")
        self.call("strace", "-f", "-o", "calls", "-e", "trace=openat", *words, "warm")
        self.assertEqual((self.folder / "warm").read_bytes(), (self.folder / "cold").read_bytes())
        return sum(str(self.cache) in line and "O_CREAT" in line for line in self.read("calls").splitlines())

    def test_an_edit_compiles_only_the_units_near_it(self) -> None:
        units = self.build()
        self.assertGreater(units, 5)
        self.assertEqual(self.build(), 0)
        before = self.call("./warm").stdout

        self.edit("third.tn", "x * 3 + 70,", "x * 5 + 70,")
        self.assertEqual(self.build(), 1)
        self.assertNotEqual(self.call("./warm").stdout, before)

        # New lines, a new type, new functions and new instances, in the file whose code comes first.
        added = "struct Tag(u8);\nfn count() -> u64 {\n    Vec::from([Tag(1)]).into_iter().count() as u64\n}\n"
        self.edit("first.tn", "pub fn step0(", added + "pub fn step0(")
        self.edit("first.tn", "x * 3 + 0,", "x * 3 + count(),")
        self.assertLessEqual(self.build(), units // 2)

    def test_a_change_reaches_the_units_that_depend_on_it(self) -> None:
        self.edit("main.tn", "fn main", "pub const FACTOR: u64 = 3;\npub struct Pair(pub u32, pub u64);\nfn main")
        self.edit("fourth.tn", "x * 3 + 70,", "x * crate::FACTOR + size_of::<crate::Pair>() as u64,")
        outputs = set()
        for old, new in [("= 3;", "= 3;"), ("= 3;", "= 4;"), ("pub u32,", "pub u32, pub u64,")]:
            self.edit("main.tn", old, new)
            self.build()
            outputs.add(self.call("./warm").stdout)
        self.assertEqual(len(outputs), 3)

    def test_a_panic_names_its_place_after_lines_have_moved(self) -> None:
        self.edit("second.tn", "% 1009", "% (x - x)")
        for line in (3, 4):
            self.assertIn(f"second.tn:{line}:", self.tenure("run", "main.tn", status=101).stderr)
            self.edit("second.tn", "pub fn step0", "\npub fn step0")

    def test_other_options_and_another_compiler_share_nothing_wrongly(self) -> None:
        self.write("main.tn", "fn main() { println(Box::new(std::env::args().count())); }")
        for options in ("--debug", "--release", "--release -g", "--release --cpu=native",
                        "--release --allocator=system", "--debug --sanitize=address"):
            self.assertGreater(self.build(*options.split()), 0, options)
            self.assertEqual(self.build(*options.split()), 0, options)
        self.assertGreater(self.build(compiler=Path(shutil.copy(TENURE, self.folder))), 0)

    def test_damaged_entries_are_made_again(self) -> None:
        self.build()
        empty, short, flipped, swapped, intact = self.entries()[:5]
        empty.write_bytes(b"")
        short.write_bytes(short.read_bytes()[:-100])
        content = bytearray(flipped.read_bytes())
        content[200] ^= 1
        flipped.write_bytes(content)
        swapped.write_bytes(intact.read_bytes())
        self.assertEqual(self.build(), 4)
        self.assertEqual(self.build(), 0)

    def test_concurrent_and_killed_builds_leave_it_sound(self) -> None:
        words: list[str | Path] = [TENURE, "build", "--debug", "main.tn", "-o"]
        builds = [subprocess.Popen([*words, f"out{i}"], cwd=self.folder, env=self.environment) for i in range(6)]
        while not self.entries() and builds[0].poll() is None:
            time.sleep(0.001)
        for build in builds[:3]:
            build.kill()
        self.assertEqual([build.wait() for build in builds][3:], [0, 0, 0])
        self.build()
        for i in range(3, 6):
            self.assertEqual((self.folder / f"out{i}").read_bytes(), (self.folder / "cold").read_bytes())

    def test_old_entries_make_room(self) -> None:
        self.write("main.tn", HELLO)
        for count, size in [(200, 1), (40, 1 << 20)]:
            shutil.rmtree(self.cache, ignore_errors=True)
            for shard in "0123456789abcdef":
                for i in range(count):
                    with self.write(f".cache/tenure/{shard}/old{i}", b"").open("wb") as file:
                        file.truncate(size)
            self.build()
            (new,) = (entry for entry in self.entries() if not entry.name.startswith("old"))
            sizes = [entry.stat().st_size for entry in new.parent.iterdir()]
            self.assertEqual(len(sizes), 128 if size == 1 else 32)
            self.assertLessEqual(sum(sizes), 32 << 20)

    def test_a_build_does_not_need_it(self) -> None:
        self.tenure("build", "--debug", "--no-cache", "main.tn")
        self.assertFalse(self.cache.exists())
        self.write(".cache", "not a folder")
        self.assertEqual(self.build(), 0)
