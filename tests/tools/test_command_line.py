"""Exit statuses, bad input, and files as people save them."""

import os
import pty
import signal
import subprocess
from typing import Any

from harness import HELLO, TENURE, ToolTest, dedent


def place(error: dict[str, Any]) -> tuple[int, int]:
    return error["spans"][0]["line"], error["spans"][0]["column"]


class Calls(ToolTest):
    def test_help_and_version(self) -> None:
        self.assertIn("check", self.tenure("--help").stdout)
        self.assertRegex(self.tenure("--version").stdout, r"^tenure \d+\.\d+\.\d+\n$")

    def test_wrong_calls_exit_with_2(self) -> None:
        self.write("main.tn", HELLO)
        for call in ("", "fly", "check main.tn --fast", "build main.tn --debug --release -o out",
                     "run main.tn --sanitize=hands", "check main.tn -- extra"):
            with self.subTest(call):
                self.assertNotEqual(self.tenure(*call.split(), status=2).stderr, "")

    def test_run_passes_arguments_and_status_on(self) -> None:
        self.write("main.tn", """
            fn main() {
                for argument in std::env::args().skip(1) { println(argument); }
                std::process::exit(7);
            }""")
        for mode in ("--debug", "--interpret"):
            result = self.tenure("run", mode, "main.tn", "--", "--release", "[a,b]", "", "--", status=7)
            self.assertEqual(result.stdout, "--release\n[a,b]\n\n--\n")

    def test_run_leaves_no_file_behind(self) -> None:
        self.environment["TMPDIR"] = str(self.folder)
        self.tenure("run", "--no-cache", self.write("main.tn", HELLO))
        self.assertEqual(os.listdir(self.folder), ["main.tn"])

    def test_a_failed_build_leaves_the_output_as_it_was(self) -> None:
        self.write("out", "earlier")
        unlinkable = 'extern "C" { fn nowhere_to_be_found(); }\nfn main() { unsafe { nowhere_to_be_found() } }'
        for source in ("fn main() { 1 + }", "fn main() { let x: bool = 1; }", unlinkable):
            self.tenure("build", self.write("main.tn", source), "-o", "out", status=1)
            self.assertEqual(self.read("out"), "earlier")

    def test_the_output_cannot_be_a_source(self) -> None:
        self.write("main.tn", HELLO)
        self.tenure("build", "main.tn", "-o", "./main.tn", status=2)
        self.assertEqual(self.read("main.tn"), HELLO)

    def test_builds_are_reproducible(self) -> None:
        for folder in ("here", "there"):
            self.write(f"{folder}/main.tn", HELLO)
            self.tenure("build", "--no-cache", "main.tn", "-o", "out", within=folder)
        self.assertEqual((self.folder / "here/out").read_bytes(), (self.folder / "there/out").read_bytes())

    def test_only_building_needs_main(self) -> None:
        self.tenure("check", self.write("part.tn", "pub fn helper() {}"))
        self.assertIn("no `main`", self.tenure("run", "part.tn", status=1).stderr)

    def test_a_crash_says_what_was_being_done(self) -> None:
        os.mkfifo(self.folder / "slow.tn")
        with subprocess.Popen([TENURE, "check", self.folder / "slow.tn"], stderr=subprocess.PIPE) as compiler:
            # This returns once the compiler is reading.
            with open(self.folder / "slow.tn", "wb"):
                compiler.send_signal(signal.SIGSEGV)
                report = compiler.communicate()[1]
        self.assertEqual(compiler.returncode, 70)
        self.assertRegex(report, rb"internal error: .*\n  while loading modules")

    def test_a_full_disk_is_an_error(self) -> None:
        with open("/dev/full", "w", encoding="utf-8") as full:
            call = [TENURE, "core", self.write("main.tn", HELLO)]
            result = subprocess.run(call, stdout=full, stderr=subprocess.PIPE, check=False)  # type: ignore
        self.assertEqual(result.returncode, 1)
        self.assertIn(b"No space left", result.stderr)


class Messages(ToolTest):
    def test_missing_file(self) -> None:
        self.assertIn("cannot read `absent.tn`: No such file", self.tenure("check", "absent.tn", status=2).stderr)

    def test_not_utf8(self) -> None:
        [error] = self.errors(b'fn main() {\n    println("caf\xe9");\n}\n')
        self.assertIn("not UTF-8: it has the byte 0xE9", error["message"])
        self.assertEqual(place(error), (2, 17))

    def test_utf16(self) -> None:
        for encoding in ("utf-16", "utf-16-le", "utf-16-be"):
            [error] = self.errors(HELLO.encode(encoding))
            self.assertIn("UTF-16", error["message"])

    def test_lookalikes_are_named(self) -> None:
        for line, name in (("println(\u201chi\u201d);", "curly quote"), ("let\u00a0x = 1;", "no-break space")):
            [error] = self.errors(f"fn main() {{\n    {line}\n}}")
            self.assertIn(name, error["message"])

    def test_type_error(self) -> None:
        [error] = self.errors('fn main() {\n    let größe: bool = "日本";\n}')
        self.assertIn("bool", error["message"])
        self.assertEqual(place(error), (2, 23))

    def test_excerpt_lines_up_under_tabs_and_wide_characters(self) -> None:
        self.write("main.tn", 'fn main() {\n\tprintln("日本", (1 + 2;\n}\n')
        self.assertEqual(self.tenure("check", "main.tn", status=1).stderr, dedent("""
            error[syntax]: expected `)`, found `;`
             --> main.tn:2:22
              |
            2 |     println("日本", (1 + 2;
              |                     - this is still open
              |                           ^ expected `)`

            """))

    def test_source_text_cannot_drive_the_terminal(self) -> None:
        self.write("main.tn", 'fn main() { "\x1b[2J" + ; }')
        self.assertNotIn("\x1b", self.tenure("check", "main.tn", status=1).stderr)

    def test_colour_on_a_terminal(self) -> None:
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        subprocess.run([TENURE, "check", self.write("main.tn", "fn")], stderr=terminal,
                       env={"TERM": "xterm"}, check=False)
        shown = b""
        while b"syntax" not in shown:
            shown += os.read(screen, 4096)
        self.assertIn(b"\x1b[1;31merror[syntax", shown)

    def test_fixes_turn_rust_into_tenure(self) -> None:
        source = dedent("""
            struct Name<'a> { text: &'a str }
            impl<'a> Name<'a> {
                fn show(&self, count: &mut i64) {
                    count += 1;
                    println!("{} {:>3} {count}", self.text, vec![7; 2].len())
                }
            }
            fn main() {
                let mut count = 0
                Name { text: "a" }.show(&mut count);
            }
            """)
        for _ in range(2):
            lines = source.splitlines(keepends=True)
            fixes = [fix for error in self.errors(source) for fix in error["fixes"]]
            for fix in sorted(fixes, key=lambda fix: -int(fix["column"])):
                line = lines[fix["line"] - 1]
                lines[fix["line"] - 1] = (
                    line[:fix["column"] - 1] + fix["replacement"] + line[fix["end_column"] - 1:]
                )
            source = "".join(lines)
        self.assertEqual(self.tenure("run", self.write("main.tn", source)).stdout, "a   2 1\n")


class SavedFiles(ToolTest):
    SOURCE = 'fn main() {\n\t// A comment.\n\tprint("a\nb\\\n  c");\n\tprint(r"\n");\n\tprint(f"{1}\n");\n}\n'

    def test_they_mean_the_same(self) -> None:
        variants = {
            "plain.tn": self.SOURCE,
            "crlf.tn": self.SOURCE.replace("\n", "\r\n"),
            "cr.tn": self.SOURCE.replace("\n", "\r"),
            "marked.tn": "\ufeff" + self.SOURCE,
            "unended.tn": self.SOURCE + "// no line break",
            "script": "#!/usr/bin/env -S tenure run\n" + self.SOURCE,
            "my files/café au lait.tn": self.SOURCE,
        }
        for name, source in variants.items():
            with self.subTest(name):
                self.assertEqual(self.tenure("run", self.write(name, source.encode())).stdout, "a\nbc\n1\n")

    def test_a_pipe_is_read_to_its_end(self) -> None:
        self.assertEqual(self.tenure("run", "/dev/stdin", stdin=HELLO).stdout, "hello\n")


class Limits(ToolTest):
    def test_deep_nesting_is_refused(self) -> None:
        for opener in ("(", "[", "{", "-", "&", "|| ", "if a {", "x = ", "f::<", "return ", "fn f() {"):
            with self.subTest(opener):
                errors = self.errors("fn main() { " + opener * 100_000)
                self.assertEqual(len(errors), 1)

    def test_long_chains(self) -> None:
        def program(links: int) -> str:
            return "fn main() { let x = 1; println(x" + " + x" * links + "); }"

        self.assertEqual(self.tenure("run", self.write("main.tn", program(10_000))).stdout, "10001\n")
        self.assertEqual([error["code"] for error in self.errors(program(60_000))], ["limit"])

    def test_a_huge_file_is_refused_unread(self) -> None:
        os.truncate(self.write("huge.tn", ""), 1 << 40)
        self.assertIn("256 MiB", self.tenure("check", "huge.tn", status=2).stderr)
