"""What a built program offers to sanitizers, debuggers and the system."""

import re
from pathlib import Path

from harness import HELLO, ROOT, TENURE, ToolTest

DEBUGGED = """
    enum Shape { Dot, Line { length: i64 } }
    struct Item { name: String, shape: Shape }
    fn weigh(item: Item, scale: i64) -> i64 {
        let weight = item.name.len() as i64 * scale;
        weight
    }
    fn main() {
        let numbers = Vec::from([1, 2, 3]);
        let words = Vec::from([String::from("short"), String::from("a text too long to lie in place")]);
        let gone = String::from("moved");
        let item = Item { name: gone, shape: Shape::Line { length: 7 } };
        let count = 1;
        let count = count + 41;
        let weight = weigh(item, count);
        println(f"{weight} {numbers.len()} {words.len()}");
    }
    """

MEGABYTES = """
            fn megabytes() -> usize {
                let pages = std::fs::read_to_string("/proc/self/statm").unwrap();
                pages.split(' ').nth(1).unwrap().parse::<usize>().unwrap() / 256
            }
"""


class OptimisationTest(ToolTest):
    def test_keys_are_found_in_comparisons(self) -> None:
        self.tenure("build", "--emit=llvm", ROOT / "tests/cases/native/sort_keys.tn", "-o", "main.ll")
        bodies = re.findall(r'^define [^\n]*"keys::rank_at.*?^}', self.read("main.ll"), re.MULTILINE | re.DOTALL)
        # One that has found no keys looks at no element. Those are the sorts in `without_keys`.
        self.assertEqual(sorted(" load " in body for body in bodies), [False] * 3 + [True] * 16)


class SanitizerTest(ToolTest):
    def report_of(self, sanitizer: str, source: str, status: int) -> str:
        self.write("main.tn", source)
        return self.tenure("run", f"--sanitize={sanitizer}", "main.tn", status=status).stderr

    def test_use_after_free(self) -> None:
        source = """
            fn main() {
                let list = Vec::from([1, 2, 3]);
                let first = list.as_ptr();
                drop(list);
                println(unsafe { *first });
            }
            """
        self.assertIn("heap-use-after-free", self.report_of("address", source, 1))

    def test_leak(self) -> None:
        source = "fn main() { for i in 0..9 { unsafe { std::mem::forget(Box::new(i)); } } }\n"
        self.assertIn("detected memory leaks", self.report_of("address", source, 1))


class DebuggerTest(ToolTest):
    def gdb(self, *commands: str) -> str:
        self.write("main.tn", DEBUGGED)
        return self.tenure("debug", "main.tn", stdin="\n".join(["set width 0", *commands, ""])).stdout

    def test_locals(self) -> None:
        shown = self.gdb("break main.tn:14", "run", "info locals", "print count")
        self.assertIn("[1, 2, 3]", shown)
        self.assertIn('{String(b"short"), String("a text too long to lie in place")}', shown)
        self.assertIn('item = Item {name: String(b"moved"), shape: Line{length: 7}}', shown)
        self.assertIn("gone = <optimized out>", shown)
        self.assertIn("$1 = 42", shown)

    def test_maps_and_sets(self) -> None:
        self.write("main.tn", """
            struct Pile { elements: Vec<i64>, length: i64 }
            fn main() {
                let hashed = HashMap::from([(String::from("a"), Some(1))]);
                let seen = HashSet::from([7]);
                let ordered: BTreeMap<i64, String> = (0..60).map(|n| (n, f"{n}")).collect();
                let none: BTreeSet<u8> = BTreeSet::new();
                let pile = Pile { elements: Vec::from([1]), length: 2 };
                println(hashed.len());
            }
            """)
        shown = self.tenure("debug", "main.tn", stdin="set width 0\nbreak main.tn:8\nrun\ninfo locals\n").stdout
        self.assertIn('of length 1 = {[String(b"a")] = Some(1)}', shown)
        self.assertRegex(shown, r"seen = HashSet<.*> of length 1 = \{7\}")
        self.assertIn(", ".join(f'[{n}] = String(b"{n}")' for n in range(60)), shown)
        self.assertIn("none = BTreeSet<u8> of length 0", shown)
        self.assertIn("pile = Pile {elements: Vec<i64> [1], length: 2}", shown)

    def test_stepping_and_backtrace(self) -> None:
        shown = self.gdb("break weigh", "run", "backtrace", "next", "print weight")
        self.assertRegex(shown, r"#0  weigh \(item=\.\.\., scale=42\) at main\.tn:4\n#1 .* main \(\) at main\.tn:14")
        self.assertIn("$1 = 210", shown)


class ExecutableTest(ToolTest):
    def test_a_profiler_finds_the_names_of_an_optimised_program(self) -> None:
        self.write("main.tn", """
            struct Counter(usize);
            impl Counter {
                #[inline(never)]
                fn doubled(self) -> usize { self.0 * 2 }
            }
            fn main() { println(Counter(std::env::args().count()).doubled()); }
            """)
        self.tenure("build", "main.tn", "-o", "main")
        self.assertRegex(self.call("nm", "--print-size", "main").stdout, r"\w+ \w+ [tT] Counter::doubled")

    def test_a_build_shows_its_stages_on_a_terminal_and_wipes_them(self) -> None:
        self.write("main.tn", HELLO)
        self.environment["TERM"] = "xterm"
        shown = self.call("script", "--quiet", "--command", f"'{TENURE}' build main.tn", "/dev/null").stdout
        self.assertRegex(shown, r"^(\w[^\n]*…\n\x1b\[K)+$")
        self.assertIn("generating code", shown)
        self.assertEqual(self.tenure("build", "main.tn").stderr, "")

    def test_a_panic_has_a_backtrace_on_request(self) -> None:
        self.write("main.tn", """
            fn inner(list: [i64]) -> i64 { *list.first().unwrap() }
            fn outer() -> i64 { inner(&[]) }
            fn main() { outer(); }
            """)
        self.tenure("build", "--debug", "main.tn", "-o", "main")
        self.environment.pop("TENURE_BACKTRACE", None)
        self.assertEqual(len(self.call("./main", status=101).stderr.splitlines()), 1)
        self.environment["TENURE_BACKTRACE"] = "1"
        frames = self.call("./main", status=101).stderr.splitlines()[1:]
        expected = ["  in inner at main.tn:1", "  in outer at main.tn:2", "  in main at main.tn:3"]
        self.assertEqual([frame.rpartition(":")[0] for frame in frames], expected)

    def test_a_program_in_several_units_runs_and_is_reproducible(self) -> None:
        step = "fn step{0}(x: u64) -> u64 {{ Vec::from([x * 3 + {0}, x]).iter().sum::<u64>() % 1009 }}\n"
        calls = "".join(f"x = step{i}(x);\n" for i in range(300))
        steps = "".join(step.format(i) for i in range(300))
        self.write("main.tn", f"{steps}fn main() {{\nlet mut x = 1;\n{calls}println(x);\n}}\n")
        expected = 1
        for i in range(300):
            expected = (expected * 4 + i) % 1009
        for profile in ("--debug", "--release"):
            for name in ("first", "second"):
                self.tenure("build", profile, "--no-cache", "main.tn", "-o", name)
            self.assertEqual(self.call("./first").stdout, f"{expected}\n")
            self.assertEqual((self.folder / "first").read_bytes(), (self.folder / "second").read_bytes())

    def test_memory_moves_between_sizes_and_goes_back_after_a_peak(self) -> None:
        self.write("main.tn", MEGABYTES + """
            fn main() {
                let blocks: Vec<Vec<u8>> = (0..200_000).map(|_| Vec::filled(1, 1000)).collect();
                println(megabytes());
                drop(blocks);
                println(megabytes());
                let blocks: Vec<Vec<u8>> = (0..100_000).map(|_| Vec::filled(1, 2000)).collect();
                println(megabytes());
            }
            """)
        peak, after, again = map(int, self.tenure("run", "main.tn").stdout.split())
        self.assertGreater(peak, 190)
        self.assertLess(after, 40)
        self.assertLess(again, peak + 20)

    def test_large_blocks_go_back_after_a_peak_though_later_ones_stay(self) -> None:
        self.write("main.tn", MEGABYTES + """
            fn main() {
                let mut blocks: Vec<Vec<u8>> = (0..6000).map(|_| Vec::filled(1, 50_000)).collect();
                println(megabytes());
                let last = blocks.pop();
                drop(blocks);
                println(megabytes());
            }
            """)
        peak, after = map(int, self.tenure("run", "main.tn").stdout.split())
        self.assertGreater(peak, 280)
        self.assertLess(after, 80)

    def test_memory_moves_between_threads(self) -> None:
        self.write("main.tn", """
            fn main() {
                let made: std::sync::Channel<Vec<u8>> = std::sync::Channel::bounded(1000);
                let maker = std::thread::spawn(|| {
                    for turn in 0..400_000 { made.send(Vec::filled(1, 100 + turn / 200)); }
                    made.close();
                });
                while let Some(block) = made.recv() { drop(block); }
                maker.join().unwrap();
                for _ in 0..50 {
                    let work = || (0..10_000).map(|_| Vec::filled(1u8, 1000)).collect::<Vec<Vec<u8>>>();
                    drop(std::thread::spawn(work).join());
                }
                println(std::fs::read_to_string("/proc/self/status").unwrap());
            }
            """)
        status = self.tenure("run", "main.tn").stdout
        # Nearly 1,000 MB are allocated by one thread and freed by another.
        self.assertLess(int(status.split("VmHWM:")[1].split()[0]), 40_000)

    def test_what_sleeping_threads_keep_comes_back_into_use(self) -> None:
        ways = {"channel": "stop.recv();", "sleep": "while !stop.is_closed() { sleep(Duration::from_secs(1)); }",
                "socket": "let _ = listener.accept();"}
        # Each worker makes 10 MB and sleeps. One block in 50 stays, so that no page empties.
        for way, wait in ways.items():
            with self.subTest(way):
                self.write("main.tn", MEGABYTES + """
                    use std::{sync::Channel, thread::{sleep, spawn}, time::Duration};
                    fn main() {
                        let (made, stop) = (Channel::<Vec<Vec<u8>>>::new(), Channel::<()>::new());
                        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
                        let (mut workers, mut kept) = (Vec::new(), Vec::new());
                        for _ in 0..12 {
                            workers.push(spawn(|| {
                                made.send((0..10_000).map(|_| Vec::filled(1, 1000)).collect());
                                WAIT
                            }));
                            kept.extend(made.recv().unwrap().into_iter().step_by(50));
                            sleep(Duration::from_millis(50));
                        }
                        println(megabytes());
                        std::process::exit(0);
                    }
                    """.replace("WAIT", wait))
                self.assertLess(int(self.tenure("run", "main.tn").stdout), 60)

    def test_the_threads_of_a_server_share_their_large_blocks(self) -> None:
        self.write("main.tn", MEGABYTES + """
            fn main() {
                let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
                let (made, stop) = (std::sync::Channel::<Option<Vec<u8>>>::new(), std::sync::Channel::<()>::new());
                let (mut workers, mut kept) = (Vec::new(), Vec::new());
                for _ in 0..6 {
                    workers.push(std::thread::spawn(|| {
                        let mut blocks: Vec<Vec<u8>> = (0..400).map(|_| Vec::filled(1, 50_000)).collect();
                        let last = blocks.pop();
                        drop(blocks);
                        made.send(last);
                        stop.recv();
                    }));
                    kept.push(made.recv());
                }
                println(megabytes());
                stop.close();
            }
            """)
        self.assertLess(int(self.tenure("run", "main.tn").stdout), 35)

    def test_blocks_stay_whole_while_their_pages_change_hands(self) -> None:
        self.write("main.tn", """
            use std::{sync::Locked, thread::{sleep, spawn}, time::Duration};
            fn main() {
                let slots: Vec<Locked<Vec<u8>>> = (0..20_000).map(|_| Locked::new(Vec::new())).collect();
                let work = |mut state: usize| for turn in 0..60_000 {
                    state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
                    let length = (state >> 20) % 600;
                    let fresh = Vec::filled(length as u8, length);
                    let old = std::mem::replace(&mut *slots[(state >> 40) % slots.len()].lock(), fresh);
                    assert(old.iter().all(|byte| *byte == old.len() as u8));
                    if turn % 3000 == 0 { sleep(Duration::from_millis((state >> 50) as u64 % 25)); }
                };
                for round in 0..3 {
                    let mut threads = Vec::new();
                    let work = &work;
                    for number in 0..8 { threads.push(spawn(move || work(round * 8 + number))); }
                }
            }
            """)
        self.tenure("run", "--release", "main.tn")


class ProcessorTest(ToolTest):
    SOURCE = """
        fn main() {
            let mut values: Vec<f32> = (0..1000 + std::env::args().count()).map(|n| n as f32).collect();
            for value in &mut values { *value = (*value * 0.5).floor(); }
            println(values.iter().map(|value| *value as i64).sum::<i64>());
        }
        """

    def functions_with_avx(self, *options: str) -> list[str]:
        self.write("main.tn", self.SOURCE)
        self.tenure("build", *options, "main.tn", "-o", "main")
        self.assertEqual(self.call("./main").stdout, "250000\n")
        functions = self.call("objdump", "-d", "--no-addresses", "--no-show-raw-insn", "main").stdout.split("\n\n")
        return [function.split(">:")[0] for function in functions if "\n\tv" in function]

    def test_only_the_versions_that_are_chosen_at_run_time_need_avx(self) -> None:
        self.assertEqual({name.rsplit(".")[-1] for name in self.functions_with_avx()}, {"wide"})

    def test_a_native_build_has_no_second_versions(self) -> None:
        names = self.functions_with_avx("--cpu=native")
        self.assertEqual(bool(names), "avx" in Path("/proc/cpuinfo").read_text(encoding="utf-8").split())
        self.assertEqual([name for name in names if name.endswith(".wide")], [])
