"""A quick share of what docs/generated-tests.md describes."""

import sys

from harness import ROOT, TENURE, ToolTest


class Generated(ToolTest):
    def test_source_programs(self) -> None:
        script = ROOT / "tests/generate/source/compare.py"
        self.call(sys.executable, "-B", script, "--tenure", TENURE, "--count", "24", "--rust", "--verify")

    def test_loops(self) -> None:
        self.call(sys.executable, "-B", ROOT / "tests/generate/loops.py", "--tenure", TENURE, "--count", "4")

    def test_n0_programs(self) -> None:
        script = ROOT / "tests/generate/n0/against_model.py"
        self.call(sys.executable, "-B", script, "--tenure", TENURE, "--count", "60")
