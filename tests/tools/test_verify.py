"""`tenure verify`. It needs the checker that `./dev proof` builds."""

import shutil

from harness import HELLO, TENURE, ToolTest

OWNERSHIP = "no double free, no leak"
VIEWS = "no view is followed after"


class Verify(ToolTest):
    def verify(self, source: str, status: int = 0) -> tuple[str, str]:
        result = self.tenure("verify", self.write("main.tn", source).name, status=status)
        return result.stdout, result.stderr

    def test_states_the_claim_and_what_it_trusts(self) -> None:
        claim, _ = self.verify(HELLO)
        proved, trusted = claim.split("trusted:\n")
        self.assertIn(OWNERSHIP, proved)
        self.assertIn(VIEWS, proved)
        self.assertIn("no data race", proved)
        self.assertEqual(len(trusted.splitlines()), 2)

    def test_lists_the_c_functions_raw_pointers_and_pools_that_are_reached(self) -> None:
        claim, _ = self.verify("""
            extern "C" {
                fn abs(x: i32) -> i32;
                fn labs(x: i64) -> i64;
            }
            fn peek(at: *const i32) -> i32 { unsafe { *at } }
            fn main() {
                let x = -3i32;
                pool { println(unsafe { abs(peek(&x as *const i32)) }); }
            }
        """)
        self.assertIn("the C function `abs`", claim)
        self.assertIn("the raw pointers that `peek` follows", claim)
        self.assertIn("that nothing outlives its pool", claim)
        self.assertNotIn("labs", claim)

    def test_lists_what_it_trusts_of_locks_only_if_there_are_threads(self) -> None:
        source = """
            use std::sync::Locked;
            use std::thread;
            fn main() {
                let count = Locked::new(1);
                let other = count.clone();
                let job = || other.get();
                println(%s);
            }
        """
        self.assertIn("the library's locks", self.verify(source % "thread::spawn(job).join().unwrap()")[0])
        self.assertNotIn("the library's locks", self.verify(source % "job()")[0])

    def test_finds_a_race_without_the_compilers_help(self) -> None:
        file = self.write("main.tn", """
            use std::thread;
            fn main() {
                let mut count = 0;
                let worker = thread::spawn(|| count += 1);
                count += 1;
                worker.join().unwrap();
            }
        """)
        result = self.tenure("verify", "--despite-views", file, status=1)
        self.assertIn("the proved checker refuses the views", result.stderr)

    def test_does_not_trust_a_claim_that_threads_may_share_an_rc(self) -> None:
        source = """
            struct Smuggled(Rc<i64>);
            unsafe impl Sync for Smuggled {}
            fn count(smuggled: Smuggled) -> i64 { *smuggled.0.clone() }
            %s
            fn main() {
                %s
                println(std::thread::spawn(|| count(ONE)).join().unwrap());
            }
        """
        one = "ONE: Smuggled = Smuggled(Rc::new(1));"
        for program, named in [
            (source % ("", f"let {one}"), "a thread that could share an `Rc`"),
            (source % (f"static {one}", ""), "a global through which threads could share an `Rc`"),
        ]:
            with self.subTest(named):
                self.verify(program.replace("Rc", "Arc"))
                self.assertIn(named, self.verify(program, status=1)[1])

    def test_names_what_is_outside_the_theorem(self) -> None:
        for body, named in [
            ("let shared = Rc::new([1, 2]); let copy = shared.clone(); let all: Rc<[i64]> = shared;",
             "a share that becomes a slice"),
            ("let shared: Rc<Option<&mut i64>> = Rc::new(None); println(shared.clone().is_some());",
             "a share whose type has room for an exclusive view"),
            ("println([1, 2, 3].first_chunk::<2>().is_some());", "a result that views what a raw pointer points to"),
            ('let mut all = Vec::from(["a"]); std::thread::spawn(|| all.push("b")).join().unwrap();',
             "a thread that may change the views"),
            ('let wait = |sink h: std::thread::JoinHandle<&str>| h.join().unwrap().len(); '
             'wait(std::thread::spawn(|| "a"));', "a view in the result of a thread"),
            ('let relay = |sink h: std::thread::JoinHandle<&str>| { let text = h.join().unwrap(); '
             'std::thread::spawn(move || text.len()) }; relay(std::thread::spawn(|| "a")).join().unwrap();',
             "a view in the result of a thread"),
            ("let shared = Rc::new(std::thread::spawn(|| 1));", "a thread's handle in a share"),
            ('let text = String::new(); let mut all = BTreeMap::new(); '
             'all.insert(1, std::thread::spawn(|| text.trim()));', "ones that give views"),
            ("unsafe { std::mem::forget(Box::new(1)); }", "an unsafe change of ownership"),
        ]:
            with self.subTest(named):
                claim, error = self.verify(f"fn main() {{\n{body}\n}}\n", status=1)
                self.assertEqual(claim, "")
                self.assertIn(named, error)
                self.assertIn("main.tn:2:", error)

    def test_the_temporaries_of_a_long_chain_are_not_all_in_use_at_once(self) -> None:
        builder = "struct B(i64); impl B { fn add(inout self) -> &mut B { self.0 += 1; self } }"
        self.assertIn(VIEWS, self.verify(builder + "fn main() { B(0)" + ".add()" * 2000 + "; }")[0])

    def test_refuses_more_views_at_once_than_its_limit(self) -> None:
        def viewing(count: int) -> str:
            made = "".join(f"let a{n} = {n}; let r{n} = &a{n};" for n in range(count))
            return "fn main() { " + made + "".join(f"assert(*r{n} >= 0);" for n in range(count)) + "}"

        self.assertIn(VIEWS, self.verify(viewing(240))[0])
        self.assertIn("so many views in use at once", self.verify(viewing(600), status=1)[1])

    def test_tells_apart_the_halves_of_a_collection(self) -> None:
        self.verify("""
            fn main() {
                let mut rows = Vec::from([Vec::from([1]), Vec::from([2])]);
                let (top, bottom) = rows.split_at_mut(1);
                let first = &top[0][0];
                bottom[0].push(3);
                println(*first);
            }
        """)

    def test_a_callee_may_replace_the_view_that_its_argument_lies_behind(self) -> None:
        self.verify("""
            struct Lexer { rest: &str }
            impl Lexer {
                fn skip(inout self, text: str) -> usize { self.rest = ""; text.len() }
            }
            fn main() {
                let mut lexer = Lexer { rest: "abc" };
                println(lexer.skip(lexer.rest));
            }
        """)

    def test_reading_behind_a_shared_view_in_a_chain_leaves_the_other_fields_alone(self) -> None:
        claim, _ = self.verify("""
            struct Scope { up: Option<&mut Scope>, name: &i64, count: i64 }
            struct Link { to: &mut Scope }
            fn name_of(link: Link) -> i64 { *link.to.name }
            fn main() {
                let mut scope = Scope { up: None, name: &1, count: 0 };
                let mut link = Link { to: &mut scope };
                let count = &mut link.to.count;
                *count += name_of(link);
            }""")
        self.assertIn(VIEWS, claim)

    def test_a_cursor_outlasts_writes_made_through_it(self) -> None:
        self.verify("""
            struct Node { children: Vec<Node>, names: Vec<String> }
            fn main() {
                let mut root = Node { children: Vec::new(), names: Vec::new() };
                let mut at = &mut root;
                for depth in 0..3 {
                    at.children.push(Node { children: Vec::new(), names: Vec::new() });
                    at.names.push(f"{depth}");
                    at = &mut at.children[0];
                }
                println(root.names.len());
            }
        """)

    def test_a_bad_index_faults_before_the_read_ends_a_view(self) -> None:
        self.verify("""
            fn main() {
                let (mut rows, mut spare) = ([("a", 1)], ("b", 2));
                let index = std::env::args().count() - 1;
                let mut at = &mut rows[0];
                defer at.1 += 1;
                let first = rows[index];
                at = &mut spare;
                println(first.0);
            }
        """)

    def test_finds_dangling_views_without_the_compilers_help(self) -> None:
        helpers = """
            struct Keeper { kept: &str }
            impl Drop for Keeper { fn drop(inout self) { println(self.kept); } }
            trait Grows { fn grow(inout self); }
            impl Grows for Vec<i64> { fn grow(inout self) { self.push(2); } }
            fn keep(inout all: Vec<&str>, one: str) { all.push(one); }
            fn clear(inout slots: Vec<Option<String>>) -> bool { slots[0] = None; false }
            fn grow_then_read(inout v: Vec<i64>, x: &i64) -> i64 { v.push(1); *x }
            fn keep_then_panic(inout keeper: Keeper, text: str) { keeper.kept = text; panic("no"); }
        """
        numbers = "let mut v = Vec::from([1]);"
        for body in [
            numbers + "let x = &v[0]; v.pop(); println(*x);",
            numbers + "let all = &v[..]; v.reserve(9); println(all.len());",
            numbers + "let x = &v[0]; let moved = v; println(*x);",
            numbers + "let x = &v[0]; let any: &mut dyn Grows = &mut v; any.grow(); println(*x);",
            numbers + "let x = &v[0]; let mut grow = || v.push(2); grow(); println(*x);",
            numbers + "let x = &v[0]; grow_then_read(&mut v, x);",
            numbers + "let x = &mut v[0]; println(v[0]); *x = 2;",
            numbers + "for x in &v { v.push(*x); }",
            'let mut s = String::from("a"); s.push_str(&s);',
            'let mut all = Vec::new(); { let s = String::from("a"); keep(&mut all, &s); } println(all[0]);',
            'let mut k = Keeper { kept: "" }; let s = String::from("a"); k.kept = &s;',
            'let mut k = Keeper { kept: "" }; let s = String::from("a"); keep_then_panic(&mut k, &s);',
            'let mut v = Vec::from([Some(String::from("a"))]);'
            "match v[0] { Some(_) if clear(&mut v) => {} Some(text) => println(text), None => {} }",
        ]:
            with self.subTest(body):
                file = self.write("main.tn", f"{helpers}fn main() {{ {body} }}")
                result = self.tenure("verify", "--despite-views", file, status=1)
                self.assertRegex(result.stderr, "the proved checker refuses the (views|use of a variant)")

    def test_a_refused_program_gets_its_errors(self) -> None:
        claim, error = self.verify("fn main() { let a = Box::new(1); drop(a); drop(a); }", status=1)
        self.assertEqual(claim, "")
        self.assertIn("use-after-move", error)

    def test_says_when_the_checker_is_missing(self) -> None:
        alone = shutil.copy(TENURE, self.folder)
        self.environment["PATH"] = str(self.folder)
        result = self.call(alone, "verify", self.write("main.tn", HELLO), status=2)
        self.assertIn("./dev proof", result.stderr)

    def test_says_how_the_checker_failed(self) -> None:
        alone = shutil.copy(TENURE, self.folder)
        for script, said in [("kill -KILL $$", "did not run to an end: Killed"), ("exit 2", "the same version")]:
            with self.subTest(script):
                self.write("tenure-verify", f"#!/bin/sh\n{script}\n").chmod(0o755)
                self.assertIn(said, self.call(alone, "verify", self.write("main.tn", HELLO), status=2).stderr)
