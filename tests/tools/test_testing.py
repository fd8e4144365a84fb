"""`tenure test`."""

from harness import ToolTest


class Testing(ToolTest):
    def verdicts(self, *words: str, status: int) -> list[str]:
        lines = self.tenure("test", "main.tn", *words, status=status).stdout.splitlines()
        return [line for line in lines if not line.startswith(" ")]

    def test_verdicts(self) -> None:
        self.write("main.tn", """
            use parts::inner as _;
            #[test] fn passes() { println("quiet"); }
            #[test] fn panics() { assert(1 > 2); }
            #[test] fn errs() -> Result<(), Error> { Err(Error::new("no")) }
            #[test] #[should_panic] fn panics_as_it_should() { panic("boom"); }
            #[test] #[should_panic] fn does_not_panic() {}
            #[test] #[should_panic(expected = "boom")] fn says_so() { panic("a boom"); }
            #[test] #[should_panic(expected = "boom")] fn says_else() { println("boom"); panic("bang"); }
            #[test] #[ignore] fn slow() { panic("ran"); }""")
        self.write("parts/inner.tn", "#[test] fn private() {}")
        self.assertEqual(self.verdicts(status=1), [
            "ok    passes",
            "FAIL  panics: it panicked",
            "FAIL  errs: it exited with 1",
            "ok    panics_as_it_should",
            "FAIL  does_not_panic: it did not panic",
            "ok    says_so",
            "FAIL  says_else: its panic does not say `boom`",
            "ok    parts::inner::private",
            "4 passed, 4 failed, 1 skipped",
        ])
        self.assertEqual(self.verdicts("inner::", status=0)[-1], "1 passed, 0 failed, 8 skipped")
        self.assertEqual(self.verdicts("slow", "--include-ignored", status=1)[0], "FAIL  slow: it panicked")
        self.verdicts("misspelt", status=1)

    def test_a_failure_shows_both_values_and_its_output(self) -> None:
        self.write("main.tn", """
            #[test] fn quiet() { println("unseen"); }
            #[test] fn sums() { println("adding"); assert_eq(20 + 21, 42); }""")
        output = self.tenure("test", "main.tn", status=1).stdout
        self.assertRegex(output, r"(?s)adding.*main\.tn:2:.*41.*42")
        self.assertNotIn("unseen", output)

    def test_a_leak_fails(self) -> None:
        self.write("main.tn", """
            #[test] fn keeps() { let boxed = Box::new(1); }
            #[test] fn leaks() { for n in 0..10 { unsafe { std::mem::forget(Box::new(n)); } } }""")
        self.assertEqual(self.verdicts(status=1)[:2], ["ok    keeps", "FAIL  leaks: it leaked"])

    def test_tests_run_side_by_side(self) -> None:
        self.write("main.tn", """
            fn meet(mine: str, other: str) {
                std::fs::write(mine, "").unwrap();
                while std::fs::read(other).is_err() {}
            }
            #[test] fn first() { meet("a", "b"); }
            #[test] fn second() { meet("b", "a"); }""")
        self.assertEqual(self.verdicts("--jobs", "2", status=0)[-1], "2 passed, 0 failed, 0 skipped")

    def test_what_cannot_be_a_test(self) -> None:
        errors = self.errors("#[test] fn takes(n: i64) {}\n#[test] fn gives() -> i64 { 1 }")
        self.assertEqual([error["code"] for error in errors], ["bad-test", "bad-test"])

    def test_a_test_that_takes_long_is_named(self) -> None:
        self.write("main.tn", "#[test] fn slow() { std::thread::sleep(std::time::Duration::from_secs(7)); }")
        self.assertEqual(self.tenure("test", "main.tn").stderr, "still running: slow\n")
