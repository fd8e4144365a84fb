"""What someone who writes Rust is told to write instead."""

from harness import ToolTest

ADVICE = [
    ("use std::cell::RefCell;", "`std::sync::Shared`"),
    ("use std::sync::mpsc;", "`std::sync::Channel`"),
    ("use std::sync::atomic::AtomicUsize;", "`std::sync::Atomic<T>`"),
    ("let lock: std::sync::Mutex<i64>;", "`Locked<T>`"),
    ("std::sync::Mutex::new(1);", "`Locked<T>`"),
    ("std::sync::Locked::new(1).lock().unwrap();", "never poisoned"),
    ("Rc::get_mut(&mut Rc::new(1));", "frozen"),
    ("fn show() -> std::fmt::Result { todo() }", "`fmt` cannot fail"),
    ("struct Node { parent: Weak<Node> }", "`Weak<Rc<Node>>`"),
    ('println("{}", 1);', "f-string"),
    ("[2.0, 1.0].sort();", "`total_cmp`"),
    ("let mut count = 0; count++;", "`+= 1`"),
    ("[1].iter().filter(|n| **n > 0);", "one `*` fewer"),
    ("struct Node(Box<Node>); fn last(inout node: Node) { let mut at = node; at = &mut at.0; }", "starts as a view"),
    ('std::io::stdout().write_all("a");', "`.as_bytes()`"),
    ('let failed: Result<(), String> = Err("no");', "`.to_string()`"),
    ("let all: Vec<i64> = (0..3).map(|n| n);", "`.collect()`"),
    ("let all: Vec<i64> = [1].iter().collect();", "`.copied()`"),
    ("let first: Option<String> = [String::new()].first();", "`.cloned()`"),
    ("fn sign(n: i64) -> i64 { if n > 0 { return 1; } }", "add an `else`"),
    ("fn save() -> Result<(), Error> { println(1); }", "`Ok(())`"),
    ("let mut n = 1; if n = 2 {}", "`==`"),
    ('String::new().push("a");', "`push_str`"),
    ("fn later(n: i64) -> impl Fn() -> i64 { || n }", "write `move`"),
    ("fn same(n: i64) -> &i64 { &n }", "declare it as a view"),
    ("fn twice(step: impl FnMut()) { step(); }", "`sink step`"),
    ("fn reset(inout items: Vec<u8>) { *items = Vec::new(); }", "without the `*`"),
    ('fn shout(inout text: String) { *text += "!"; }', "without the `*`"),
    ("let name = String::new(); let size = move || name.len(); println(name);", "the closure took it"),
    ("let sum = 1.5 + 2;", "with a point"),
    ("for n in 3 {}", "`0..n`"),
    ('Some("a").len();', "`.unwrap()`"),
    ('std::sync::Locked::new("a").len();', "`.lock()`"),
    ("Locked::new(1);", "`use std::sync::Locked;`"),
    ("thread::yield_now();", "`use std::thread;`"),
    ("let graph: Arena<i64>;", "`use std::arena::Arena;`"),
    ("use std::collection::HashMap;", "`collections`"),
    ("struct Point { x: i64 } impl Point { fn get(self) -> i64 { x } }", "`self.x`"),
    ("struct Point; impl Point { fn new() {} fn renew() { new(); } }", "`Self::new`"),
    ("let limit = 1; fn inner() -> i64 { limit }", "a closure can"),
    ("let sum: i64 = [1].iter().map(|n| { n * 2; }).sum();", "`;`"),
    ("fn one() { 1 }", "`-> T`"),
    ('"a".chars().len();', "`.count()`"),
    ("Vec::from([1]).size();", "`len()`"),
    ("struct Bare; Vec::from([Bare]).clone().iter().cloned();", "`#[derive(Clone)]`"),
    ('fn read() -> Result<i64, String> { Ok("1".parse::<i64>()?) }', "`.map_err(…)`"),
    ("fn double<T: std::ops::Add>(x: T) -> T { x + x }", "`Add<Output = T>`"),
    ("struct Pair<T>(T); impl Pair<T> {}", "`impl<T>`"),
    ("enum Shape { Dot(i64) } let dot = Dot(1);", "`Shape::Dot`"),
    ("enum Shape { Dot(i64) } Shape::Dot(1) is Shape::Dot;", "`Shape::Dot(..)`"),
    ("struct Lock; impl Drop for Lock { fn drop(self) {} }", "write the same"),
    ("fn size(name: Option<String>) -> usize { name.unwrap().len() }", "`.as_ref()`"),
    ("std::thread::spawn(|| 1);", "`join` it later"),
    ("fn bump(count: inout i64) {}", "before a parameter's name"),
    ("let mut n = 1; std::mem::take(inout n);", "passes `&mut x`"),
    ("if true and false {}", "`&&`"),
    ("let n = true ? 1 : 2;", "`if a { b } else { c }`"),
]


class Advice(ToolTest):
    def test_each_habit_has_its_cure(self) -> None:
        for statements, cure in ADVICE:
            with self.subTest(statements):
                self.assertIn(cure, self.errors(f"fn main() {{ {statements} }}")[0]["help"])

    def test_an_alignment_is_accepted_with_a_warning(self) -> None:
        self.write("main.tn", "#[repr(align(64))] struct Line(u64); fn main() { println(align_of::<Line>()); }")
        result = self.tenure("run", "main.tn")
        self.assertEqual(result.stdout, "8\n")
        self.assertIn("warning[bad-attribute]: `repr(align)` has no effect", result.stderr)
