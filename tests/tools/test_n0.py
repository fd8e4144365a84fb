"""The `n0` commands."""

import json
import re
import sys

from harness import ROOT, TENURE, ToolTest

PAGE = (ROOT / "docs/n0.md").read_text(encoding="utf-8")
EXAMPLE, SESSION = re.findall(r"^```(?:n0|console)\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)


class N0(ToolTest):
    def pack(self, text: str) -> str:
        self.tenure("n0", "pack", self.write("program.txt", text), "-o", "program.n0")
        return "program.n0"

    def test_cases(self) -> None:
        self.call(sys.executable, ROOT / "tests/n0/check", "--tenure", TENURE)

    def test_documented_example(self) -> None:
        file = self.pack(EXAMPLE)
        self.assertEqual(self.tenure("n0", "show", file).stdout, EXAMPLE)
        answer = self.tenure("n0", "run", file, "--steps", "13").stdout
        self.assertEqual(answer, SESSION.split("--steps 13\n")[1])

    def test_documented_refusal(self) -> None:
        result = self.tenure("n0", "verify", self.pack(EXAMPLE.replace("load(v2)", "load(v0)")), status=1)
        self.assertIn(f"`{result.stderr.split('program.n0: ')[1].strip()}`", " ".join(PAGE.split()))

    def test_unhandled_operation(self) -> None:
        signature = "op7(I64, Bool) -> I64"
        body = f"let v0: I64 = perform {signature} with (-4, true) return v0"
        file = self.pack(f"profile P1V3 entry f0 fn f0() effects [Operation {signature}] -> I64 {{ {body} }}")
        answer = json.loads(self.tenure("n0", "run", file, "--format", "json", status=3).stdout)
        del answer["sha256"]
        self.assertEqual(
            answer, {"outcome": "unhandled", "operation": 7, "arguments": [-4, True], "steps": 2}
        )

    def test_wrong_calls(self) -> None:
        file = self.pack(EXAMPLE)
        for words, cause in [
            (["missing.n0"], "cannot read `missing.n0`"),
            ([file, "--args", "[1]"], "the entry takes a list of 0"),
            ([file, "--args", "[" * 50_000], "nested deeper"),
            ([file, "--hash", ""], "64 hexadecimal digits"),
            ([file, "--steps", "-1"], "--steps"),
            ([file, "--depth", str(2**32)], "--depth"),
        ]:
            self.assertIn(cause, self.tenure("n0", "run", *words, status=2).stderr)

    def test_bad_text_leaves_the_output(self) -> None:
        before = self.tenure("n0", "verify", self.pack(EXAMPLE)).stdout
        bad = self.write("bad.txt", EXAMPLE.replace("call f1", "call 1"))
        result = self.tenure("n0", "pack", bad, "-o", "program.n0", status=1)
        self.assertIn("expected a function, such as `f0`", result.stderr)
        self.assertIn("bad.txt:7:", result.stderr)
        self.assertEqual(self.tenure("n0", "verify", "program.n0").stdout, before)
