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
    ("struct Node(Box<Node>); fn last(inout node: Node) { let mut at = node; at = &mut at.0; }", "start as a view"),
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
