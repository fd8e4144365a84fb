"""Very large programs work, and those past a limit are refused, under caps on time and memory."""

import json
import sys

from harness import ROOT, TENURE, ToolTest

sys.path.append(str(ROOT / "tests/scale"))
from excesses import EXCESSES  # noqa: E402
from shapes import SHAPES  # noqa: E402

CAPPED = ("prlimit", "--cpu=60", f"--data={4 << 30}", TENURE)


class Limits(ToolTest):
    def test_large_programs_run(self) -> None:
        for name, (size, shape) in SHAPES.items():
            with self.subTest(name):
                program = shape(size)
                result = self.call(*CAPPED, "run", "--interpret", program.write(self.folder))
                self.assertEqual(result.stdout, f"{program.printed}\n")

    def test_excesses(self) -> None:
        for name, (source, code) in EXCESSES.items():
            with self.subTest(name):
                file = self.write("main.tn", source)
                result = self.call(*CAPPED, "check", "--format", "json", file, status=1 if code else 0)
                self.assertEqual(json.loads(result.stdout.partition("\n")[0] or "{}").get("code", ""), code)
