"""The size of Core grows no faster than the source, and limits are reported."""

from collections.abc import Callable

from harness import ToolTest

PRELUDE = """
struct D { n: i64 }
impl Drop for D { fn drop(inout self) { println(self.n); } }
fn d(n: i64) -> D { D { n } }
fn peek(value: D) -> D { d(value.n) }
fn maybe(n: i64) -> Option<i64> { Some(n) }
fn eat(sink value: D) {}
"""


def lines(count: int, line: str) -> str:
    """`#` stands for the line's number."""
    return "\n".join(line.replace("#", str(number)) for number in range(count))


SHAPES: dict[str, Callable[[int], str]] = {
    "locals": lambda n: f"fn f() {{ {lines(n, 'let v# = d(#);')} }}",
    "early exits": lambda n: f"fn f() -> Option<i64> {{ {lines(n, 'let v# = d(maybe(#)?);')} None }}",
    "moves in order": lambda n: f"fn f() {{ {lines(n, 'let v# = d(#);')} {lines(n, 'eat(v#);')} }}",
    "conditional moves": lambda n: f"fn f(x: i64) {{ {lines(n, 'let v# = d(#); if x == # { eat(v#); }')} }}",
    "defers": lambda n: f"fn f(x: i64) {{ {lines(n, 'defer println(#); if x == # { return; }')} }}",
    "breaks": lambda n: f"fn f(x: i64) {{ loop {{ {lines(n, 'let v# = d(#); if x == # { break; }')} }} }}",
    "exits past nodrop": lambda n: (
        "fn f(x: i64) { let h = nodrop d(0); defer eat(h);"
        f"{lines(n, 'let v# = d(#); if x == # { return; }')} }}"
    ),
    "half-built array": lambda n: f"fn f() {{ let all = [{lines(n, 'peek(d(#)),')}]; }}",
    "number arms": lambda n: f"fn f(x: i64) -> i64 {{ match x {{ {lines(n, '# => #,')} _ => 0 }} }}",
    "text arms": lambda n: "fn f(x: str) -> i64 { match x { " + lines(n, '"w#" => #,') + " _ => 0 } }",
    "crossed arms": lambda n: (
        "fn f(x: (i64, i64)) -> i64 { match x {"
        f"{lines(n, '(#, _) if x.1 > 0 => 1, (_, #) => 2,')} _ => 0 }} }}"
    ),
    "variants": lambda n: (
        f"enum E {{ {lines(n, 'V#(D),')} }}"
        f"fn f(sink e: E) {{ match e {{ {lines(n, 'E::V#(v) => eat(v),')} }} }}"
    ),
    "guarded variants": lambda n: (
        f"enum E {{ {lines(n, 'V#(i64),')} }}"
        f"fn f(e: E, x: i64) -> i64 {{ match e {{ {lines(n, 'E::V#(v) if v > 0 => 1,')} _ => 0 }} }}"
    ),
    "last uses": lambda n: f"#[nll_drop] fn f() {{ {lines(n, 'let v# = d(#);')} {lines(n, 'peek(v#);')} }}",
    "pooled": lambda n: (
        "fn f(inout out: Vec<String>) { pool { " + lines(n, 'let v# = f"#"; out.push(v#.clone());') + " } }"
    ),
}


class Lowering(ToolTest):
    def core_size(self, source: str) -> int:
        return len(self.tenure("core", self.write("main.tn", PRELUDE + source)).stdout.split())

    def test_core_is_linear(self) -> None:
        for name, shape in SHAPES.items():
            with self.subTest(name):
                small, medium, large = (self.core_size(shape(count)) for count in (150, 300, 600))
                self.assertLessEqual(large - medium, 2.05 * (medium - small))

    def assert_refused(self, code: str, source: str) -> None:
        self.assertEqual([error["code"] for error in self.errors(source)], [code])

    def test_nested_defers_have_a_limit(self) -> None:
        self.assert_refused("defer-limit", f"fn main() {{ {'defer { println(1); ' * 30} {'}' * 30} }}")

    def test_alternatives_that_bind_have_a_limit(self) -> None:
        types, patterns = lines(20, "Result<i64, i64>,"), lines(20, "Ok(v#) | Err(v#),")
        self.assert_refused("pattern-limit", f"fn f(x: ({types})) {{ let ({patterns}) = x; }}")

    def test_statements_in_pools_have_a_limit(self) -> None:
        self.assert_refused("pool-limit", f"fn main() {{ pool {{ {'();' * 70_000} }} }}")
