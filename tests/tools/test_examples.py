"""The programs in examples/."""

import shutil
import sys

from harness import ROOT, TENURE, ToolTest

EXAMPLES = ROOT / "examples"
WITH_OUTPUT = [path.with_suffix(".tn") for path in sorted(EXAMPLES.glob("*.out"))]


class Examples(ToolTest):
    def test_all_are_accepted_without_a_warning(self) -> None:
        for example in EXAMPLES.glob("*.tn"):
            self.assertEqual(self.tenure("check", example).stderr, "")

    def test_output(self) -> None:
        for mode in ("debug", "release", "interpret"):
            self.call(sys.executable, ROOT / "tests/run_cases.py", "--tenure", TENURE, "--mode", mode, *WITH_OUTPUT)

    def test_valgrind_finds_nothing(self) -> None:
        for example in WITH_OUTPUT:
            self.tenure("build", "--debug", "--allocator=system", example, "-o", "example")
            self.call("valgrind", "--quiet", "--error-exitcode=1", "--leak-check=full", "./example")

    def test_packages_pass_their_tests(self) -> None:
        shutil.copytree(EXAMPLES, self.folder / "examples")
        for manifest in self.folder.rglob("tenure.toml"):
            self.tenure("test", manifest.parent)
