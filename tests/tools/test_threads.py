"""What a case cannot say about threads: planted races, waits for the world, and the size of the heap."""

import os
import subprocess
import time

from harness import ROOT, TENURE, ToolTest

RACE = """
use std::thread;

struct Pointer(*mut i64);
unsafe impl Send for Pointer {}

fn bump(sink pointer: Pointer) { unsafe { *pointer.0 += 1; } }

fn main() {
    let mut count = Box::new(0);
    let raw = &mut *count as *mut i64;
    let theirs = Pointer(raw);
    let worker = thread::spawn(move || bump(theirs));
    FIRST;
    SECOND;
}
"""

READER = """
use std::sync::Channel;
use std::thread;

fn main() {
    let lines: Channel<String> = Channel::new();
    let _reader = thread::spawn(|| {
        let mut line = String::new();
        std::io::stdin().read_line(&mut line).unwrap();
        lines.send(line);
    });
    eprintln("waiting");
    print(lines.recv().unwrap());
}
"""


class Threads(ToolTest):
    def test_a_planted_race_is_reported_and_its_ordered_twin_is_not(self) -> None:
        bump, join = "bump(Pointer(raw))", "drop(worker)"
        self.write("race.tn", RACE.replace("FIRST", bump).replace("SECOND", join))
        self.write("ordered.tn", RACE.replace("FIRST", join).replace("SECOND", bump))
        for flag, status, report in [("--sanitize=thread", 66, "data race"), ("--interpret", 70, "data-race")]:
            self.assertIn(report, self.tenure("run", flag, "race.tn", status=status).stderr)
            self.assertEqual(self.tenure("run", flag, "ordered.tn").stderr, "")

    def test_waiting_for_input_is_no_deadlock(self) -> None:
        for flag in ["--debug", "--interpret"]:
            command = [str(TENURE), "run", flag, str(self.write("main.tn", READER))]
            pipe = subprocess.PIPE
            with subprocess.Popen(command, env=self.environment, stdin=pipe, stdout=pipe, stderr=pipe) as program:
                assert program.stderr is not None
                self.assertEqual(program.stderr.readline(), b"waiting\n")
                time.sleep(0.3)
                self.assertEqual(program.communicate(b"late\n", timeout=60), (b"late\n", b""))

    def test_a_consumer_that_frees_keeps_the_heap_flat(self) -> None:
        self.tenure("build", ROOT / "bench/programs/channel_pipeline.tn", "-o", "pipeline")
        # Two million messages are 128 MB, which would not fit.
        limited = ["sh", "-c", "ulimit -d 65536 && exec ./pipeline 2000000"]
        self.assertIn("2000000 messages", self.call(*limited).stdout)

    def test_word_count_agrees_on_one_core_and_on_all(self) -> None:
        self.tenure("build", ROOT / "examples/word_count.tn", "-o", "word_count")
        self.write("words.txt", "oak, willow; oak\nélan oak willow\n" * 50_000)
        expected = "   150000 oak\n   100000 willow\n    50000 élan\n3 different words\n"
        one_core: tuple[str, ...] = ("taskset", "-c", str(min(os.sched_getaffinity(0))))
        for prefix in ((), one_core):
            self.assertEqual(self.call(*prefix, "./word_count", "words.txt").stdout, expected)
