"""Every `tenure` block of the docs is a whole file that does what the page says."""

import re
import sys

from harness import ROOT, TENURE, ToolTest

EXAMPLE = re.compile(r"^```tenure\n(.*?)^```\n(?:\n?```output\n(.*?)^```\n)?", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!\w+:)([^)#]+)[^)]*\)")
PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/**/*.md"))]


class Docs(ToolTest):
    def test_examples(self) -> None:
        for page in PAGES:
            text = page.read_text(encoding="utf-8")
            for found in EXAMPLE.finditer(text):
                source, output = found.groups()
                line = text.count("\n", 0, found.start()) + 1
                with self.subTest(f"{page.name}:{line}"):
                    file = self.write(f"{page.stem}_{line}.tn", source)
                    if output is None and "//~" not in source:
                        self.tenure("check", file)
                        continue
                    file.with_suffix(".out").write_text(output or "", encoding="utf-8")
                    self.call(sys.executable, ROOT / "tests/run_cases.py", "--tenure", TENURE, file)

    def test_links(self) -> None:
        for page in PAGES:
            prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
            for target in LINK.findall(prose):
                self.assertTrue((page.parent / target).exists(), f"{page.name} links to {target}")
