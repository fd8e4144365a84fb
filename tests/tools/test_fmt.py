"""`tenure fmt`. Each formatting/NAME.tn is to become formatting/NAME.formatted."""

import shutil
from pathlib import Path

from harness import HELLO, ROOT, ToolTest

UGLY = 'fn main( ){\nprintln( "hello" ) ;}'


class Formatting(ToolTest):
    def test_samples(self) -> None:
        for sample in Path(__file__).parent.glob("formatting/*.tn"):
            with self.subTest(sample.name):
                expected = sample.with_suffix(".formatted").read_text(encoding="utf-8")
                for source in (sample.read_text(encoding="utf-8"), expected):
                    self.assertEqual(self.tenure("fmt", "-", stdin=source).stdout, expected)

    def test_every_case_settles_in_one_pass(self) -> None:
        for expected_output in (ROOT / "tests/cases").glob("*/*.out"):
            case = expected_output.with_suffix(".tn")
            shutil.copyfile(case, self.folder / f"{case.parent.name}_{case.name}")
        self.tenure("fmt")
        self.tenure("fmt", "--check")

    def test_check_changes_nothing(self) -> None:
        self.write("src/ugly.tn", UGLY)
        self.write("src/fine.tn", HELLO)
        self.write(".hidden/ugly.tn", UGLY)
        self.assertEqual(self.tenure("fmt", "--check", status=1).stdout, "src/ugly.tn:1: not formatted\n")
        self.assertEqual(self.read("src/ugly.tn"), UGLY)

    def test_a_file_that_does_not_parse_is_untouched(self) -> None:
        broken = {"syntax.tn": b"fn main( ){ 1 + }", "habit.tn": b"fn f( x : &mut i64){}", "latin.tn": b"// \xe9"}
        for name, content in broken.items():
            self.write(name, content)
        self.write("ugly.tn", UGLY)
        self.tenure("fmt", status=1)
        self.assertEqual({name: (self.folder / name).read_bytes() for name in broken}, broken)
        self.assertEqual(self.read("ugly.tn"), HELLO)

    def test_a_script_stays_one(self) -> None:
        script = self.write("script", f"#!/bin/tenure run\r\n{UGLY}\r\n".encode())
        script.chmod(0o750)
        (self.folder / "link").symlink_to("script")
        self.tenure("fmt", "link")
        self.assertEqual(self.read("script"), "#!/bin/tenure run\n" + HELLO)
        self.assertEqual(script.stat().st_mode & 0o777, 0o750)
