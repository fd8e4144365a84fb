"""What the tests of the commands share. TENURE in the environment names the compiler."""

import json
import os
import subprocess
import tempfile
import textwrap
import unittest
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
TENURE = Path(os.environ.get("TENURE", ROOT / "build/bin/tenure")).resolve()
HELLO = 'fn main() {\n    println("hello");\n}\n'

Result = subprocess.CompletedProcess[str]


class ToolTest(unittest.TestCase):
    """Each test works in an empty folder of its own."""

    maxDiff = None

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name).resolve()
        self.environment = dict(os.environ, XDG_CACHE_HOME=str(self.folder / ".cache"))

    def write(self, name: str, content: str | bytes) -> Path:
        """Text loses the indentation that it has in the test."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else dedent(content).encode())
        return path

    def read(self, name: str) -> str:
        return (self.folder / name).read_bytes().decode()

    def call(self, *words: str | Path, status: int = 0, within: str = "", stdin: str = "") -> Result:
        """Runs a command, which must exit with `status`."""
        result = subprocess.run(
            words, cwd=self.folder / within, env=self.environment, input=stdin, capture_output=True,
            encoding="utf-8", errors="replace", timeout=300, check=False,
        )
        self.assertEqual(result.returncode, status, f"{words}\n{result.stdout}{result.stderr}")
        return result

    def tenure(self, *words: str | Path, status: int = 0, within: str = "", stdin: str = "") -> Result:
        return self.call(TENURE, *words, status=status, within=within, stdin=stdin)

    def browse(self, url: str) -> str:
        """The page as a browser has it once its scripts have run."""
        as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
        self.environment["HOME"] = str(self.folder)
        return self.call(
            "chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
            "--disable-background-networking", "--disable-component-update", *as_root,
            f"--user-data-dir={self.folder}/profile", "--dump-dom", url,
        ).stdout

    def errors(self, source: str | bytes) -> list[dict[str, Any]]:
        """The diagnostics of a program that must be refused."""
        result = self.tenure("check", "--format", "json", self.write("main.tn", source).name, status=1)
        return [json.loads(line) for line in result.stdout.splitlines()]


def dedent(text: str) -> str:
    return textwrap.dedent(text).removeprefix("\n")
