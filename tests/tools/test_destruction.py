"""What `#[nll_drop]` leaves alone, and what valgrind sees of the examples."""

import re
import subprocess
from pathlib import Path

from harness import ROOT, ToolTest

PROGRAM = """
struct Noisy { name: String }
impl Drop for Noisy { fn drop(inout self) { println(self.name); } }
fn other(sink given: Noisy) {
    let local = Noisy { name: "local".to_string() };
    println(given.name);
    println("after");
}
ATTRIBUTE fn marked() {
    let early = Noisy { name: "early".to_string() };
    other(Noisy { name: early.name.clone() });
    println("after");
}
fn main() {
    marked();
}
"""


class Destruction(ToolTest):
    def functions(self, attribute: str) -> tuple[dict[str, str], dict[str, str]]:
        """The Core and the machine code of each function, by name."""
        self.write("main.tn", PROGRAM.replace("ATTRIBUTE", attribute))
        text = self.tenure("core", "main.tn").stdout
        core = re.findall(r"^fn (\S+?)(\(.*?)^}", text, re.MULTILINE | re.DOTALL)
        self.tenure("build", "--debug", "main.tn", "-o", "main")
        listing = self.call("objdump", "-d", "--no-addresses", "--no-show-raw-insn", "main").stdout
        # A longer function moves what lies after it.
        listing = re.sub(r"-?0x\w+\(%rip\)|#.*", "", listing)
        listing = re.sub(r"^<(other|marked)\.\d+>", r"<\1>", listing, flags=re.MULTILINE)
        return dict(core), dict(re.findall(r"^<(.+?)>:\n(.*?)\n\n", listing, re.MULTILINE | re.DOTALL))

    def test_attribute_changes_only_its_function(self) -> None:
        for plain, marked in zip(self.functions(" " * len("#[nll_drop]")), self.functions("#[nll_drop]")):
            self.assertEqual(plain.keys(), marked.keys())
            self.assertIn("other", plain)
            self.assertEqual([name for name in plain if plain[name] != marked[name]], ["marked"])

    def test_valgrind_finds_nothing(self) -> None:
        pools = [ROOT / f"tests/cases/pools/{name}.tn" for name in ("nested_pools", "error_carried_out")]
        for example in sorted([*ROOT.glob("examples/*.tn"), *ROOT.glob("examples/*/main.tn"), *pools]):
            with self.subTest(example.relative_to(ROOT)):
                self.tenure("build", "--debug", "--allocator=system", example, "-o", "example")
                self.assertEqual(self.valgrind_log(example), "")

    def valgrind_log(self, source: Path) -> str:
        """Runs `./example` with the arguments and the input that its source names, however it ends."""
        marked = re.search(r"^//! args: (.*)", source.read_text(encoding="utf-8"), re.MULTILINE)
        given = source.with_suffix(".in")
        checks = ["--quiet", "--log-file=log", "--leak-check=full", "--show-leak-kinds=definite,indirect"]
        subprocess.run(
            ["valgrind", *checks, "./example", *(marked[1].split() if marked else [])], cwd=self.folder,
            input=given.read_bytes() if given.exists() else b"", capture_output=True, timeout=300,
            check=False,
        )
        return self.read("log")
