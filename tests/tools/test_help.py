"""`tenure help`. The examples that it shows are tested with the other docs."""

import re

from harness import ROOT, ToolTest

LAYERS = ("syntax", "sema", "moves", "lower", "ownership", "driver")


class Help(ToolTest):
    def test_example_and_cure(self) -> None:
        text = self.tenure("help", "view-ended").stdout
        self.assertRegex(text, r"(?s)^A view is used.*\n    fn main.*//~ view-ended.*keep a copy.*\n    fn main")
        self.assertNotIn("view-escapes", text)

    def test_unknown_code(self) -> None:
        self.assertIn("`no-such-thing`", self.tenure("help", "no-such-thing", status=2).stderr)

    def test_every_code_is_explained(self) -> None:
        sources = [path for layer in LAYERS for path in (ROOT / "src" / layer).rglob("*.cpp")]
        text = "".join(path.read_text(encoding="utf-8") for path in sources)
        codes = set(re.findall(r'\b(?:error|warning|fail|refuse)\(\s*"([a-z-]+)",', text))
        self.assertIn("view-ended", codes)
        self.assertEqual(codes - set(self.tenure("help").stdout.split()), set())

    def test_a_command_is_explained_too(self) -> None:
        self.assertEqual(self.tenure("help", "build").stdout, self.tenure("build", "--help").stdout)
        self.assertIn("no command `biuld`", self.tenure("biuld", status=2).stderr)
