"""What a program does when its output cannot be written."""

import signal
import subprocess

from harness import TENURE, ToolTest

MODES = ("--debug", "--interpret")
BUFFERED = """
    use std::io::{BufWriter, Write};

    fn main() {
        let mut out = BufWriter::new(std::fs::File::create("/dev/full").unwrap());
        out.write_all("kept in the buffer".as_bytes()).unwrap();
        %s
    }
"""


class LostOutput(ToolTest):
    def test_a_closed_pipe_ends_a_program_quietly(self) -> None:
        file = self.write("main.tn", 'fn main() { loop { println("more"); } }')
        for mode in MODES:
            with self.subTest(mode), subprocess.Popen(
                [TENURE, "run", mode, file], stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=self.environment
            ) as process:
                assert process.stdout is not None and process.stderr is not None
                self.assertEqual(process.stdout.readline(), b"more\n")
                process.stdout.close()
                self.assertEqual(process.stderr.read(), b"")
                self.assertIn(process.wait(), (-signal.SIGPIPE, 128 + signal.SIGPIPE))

    def test_a_full_disk_fails_a_program_that_prints(self) -> None:
        for ending in ("", "std::process::exit(0);"):
            file = self.write("main.tn", f'fn main() {{ print("short"); {ending} }}')
            for mode in MODES:
                with self.subTest(mode=mode, ending=ending):
                    result = self.call("sh", "-c", '"$@" >/dev/full', "sh", TENURE, "run", mode, file, status=101)
                    self.assertIn("No space left", result.stderr)

    def test_a_full_disk_fails_a_program_that_never_flushes(self) -> None:
        result = self.tenure("run", self.write("main.tn", BUFFERED % ""), status=101)
        self.assertIn("buffered output was lost: cannot write `/dev/full`", result.stderr)

    def test_a_program_that_was_told_of_a_full_disk_goes_on(self) -> None:
        result = self.tenure("run", self.write("main.tn", BUFFERED % "println(out.flush().is_err());"))
        self.assertEqual(result.stdout, "true\n")
