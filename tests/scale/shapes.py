"""Programs that are very large in one way. Each shape gives the files for a size, and what they print."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Program:
    main: str
    printed: int
    modules: dict[str, str] | None = None

    def write(self, folder: Path) -> Path:
        for name, text in {"main": self.main, **(self.modules or {})}.items():
            (folder / f"{name}.tn").write_text(text, encoding="utf-8")
        return folder / "main.tn"


def each(count: int, line: str, between: str = "\n") -> str:
    """Repeats `line`, with `$` as its number and `@` as the next."""
    return between.join(line.replace("$", str(i)).replace("@", str(i + 1)) for i in range(count))


def in_main(body: str, items: str = "") -> str:
    return f"{items}\nfn main() {{\nlet mut sum = 0;\n{body}\nprintln(sum);\n}}\n"


def total(count: int) -> int:
    return count * (count - 1) // 2


TEXTS = 'fn text() -> String { String::from("x") }\nfn eat(sink s: String) -> i64 { s.len() as i64 }\n'
GUARDS = "struct Guard { n: i64 }\nimpl Drop for Guard { fn drop(inout self) { assert(self.n >= 0); } }\n"

# The size is the one that docs/limits.md promises.
SHAPES: dict[str, tuple[int, Callable[[int], Program]]] = {
    "statements": (50_000, lambda n: Program(in_main(each(n, "sum += $;")), total(n))),
    "calls": (50_000, lambda n: Program(in_main(each(n, "sum += eat(text());"), TEXTS), n)),
    "owners": (
        10_000,
        lambda n: Program(in_main(each(n, "let s$ = text();") + each(n, "sum += eat(s$);"), TEXTS), n),
    ),
    "maybe_moved": (
        10_000,
        lambda n: Program(
            in_main(each(n, "let s$ = text();") + each(n, "if sum >= $ { sum += eat(s$); }"), TEXTS), n
        ),
    ),
    "early_returns": (
        10_000,
        lambda n: Program(
            in_main(each(n, "let g$ = Guard { n: $ }; if sum < 0 { return; } sum += g$.n;"), GUARDS), total(n)
        ),
    ),
    "views": (
        10_000,
        lambda n: Program(in_main(each(n, "let a$ = $; let r$ = &a$;") + each(n, "sum += *r$;")), total(n)),
    ),
    "view_chain": (
        10_000,
        lambda n: Program(in_main("let r0 = &mut sum;" + each(n, "let r@ = &mut *r$; *r@ += 1;")), n),
    ),
    "builder_chain": (
        10_000,
        lambda n: Program(
            in_main(
                "let mut b = B(0); b" + each(n, ".add(1)") + "; sum = b.0;",
                "struct B(i64); impl B { fn add(inout self, n: i64) -> &mut B { self.0 += n; self } }",
            ),
            n,
        ),
    ),
    "gathered_views": (
        10_000,
        lambda n: Program(
            in_main(
                each(n, "let a$ = $;") + "let mut all = Vec::new();" + each(n, "all.push(&a$);")
                + "for a in all { sum += *a; }"
            ),
            total(n),
        ),
    ),
    "loops": (10_000, lambda n: Program(in_main(each(n, "for i in 0..2 { sum += i; }")), n)),
    "loops_with_views": (
        5_000,
        lambda n: Program(
            in_main(
                "let t = text(); let mut all = Vec::new();"
                + each(n, "for _ in 0..1 { sum += t.trim().len() as i64; } "
                          "if let Some(s) = t.get(..) { all.push(s); }"),
                TEXTS,
            ),
            n,
        ),
    ),
    "closures": (10_000, lambda n: Program(in_main(each(n, "let f$ = |x: i64| x + sum; sum = f$(1);")), n)),
    "else_ifs": (
        10_000,
        lambda n: Program(in_main(f"let x = {n - 1};" + each(n, "if x == $ { sum = @; }", " else ")), n),
    ),
    "operands": (10_000, lambda n: Program(in_main("let x = 1; sum = " + each(n, "x", " + ") + ";"), n)),
    "method_chain": (10_000, lambda n: Program(in_main("sum = 0i64" + each(n, ".wrapping_add(1)") + ";"), n)),
    "integer_arms": (
        10_000,
        lambda n: Program(in_main(f"sum = match sum + {n - 1} {{" + each(n, "$ => @,") + "_ => 0 };"), n),
    ),
    "string_arms": (
        10_000,
        lambda n: Program(in_main(f'sum = match "k{n - 1}" {{' + each(n, '"k$" => @,') + "_ => 0 };"), n),
    ),
    "variant_arms": (
        10_000,
        lambda n: Program(
            in_main(
                "sum = match E::V1(text()) {" + each(n, "E::V$(s) => eat(s) + $,") + "};",
                TEXTS + "enum E {" + each(n, "V$(String),") + "}",
            ),
            2,
        ),
    ),
    "guarded_arms": (
        10_000,
        lambda n: Program(
            in_main(
                f"sum = match E::V{n // 2 - 1}(1) {{"
                + each(n // 2, "E::V$(k) => k + $, _ if sum == @ => 0,")
                + "_ => 0 };",
                "enum E {" + each(n // 2, "V$(i64),") + "}",
            ),
            n // 2,
        ),
    ),
    "derived_variants": (
        10_000,
        lambda n: Program(
            in_main(
                "if E::V1(1) == E::V1(1) && E::V1(1) != E::V2(1) { sum = 1; }",
                "#[derive(PartialEq)] enum E {" + each(n, "V$(i64),") + "}",
            ),
            1,
        ),
    ),
    "generic_cycle": (
        5_000,
        lambda n: Program(
            in_main(
                f"sum = f0(7, {n});",
                each(n, "fn f$<T: Copy>(x: T, n: i64) -> T { if n == 0 { x } else { f@(x, n - 1) } }")
                + f"fn f{n}<T: Copy>(x: T, n: i64) -> T {{ f0(x, n) }}",
            ),
            7,
        ),
    ),
    "call_cycle": (
        5_000,
        lambda n: Program(
            in_main(
                f'sum = f0("ab", {n}).len() as i64;',
                each(n, "fn f$(s: str, n: i64) -> &str { if n == 0 { s } else { f@(s, n - 1) } }")
                + f"fn f{n}(s: str, n: i64) -> &str {{ f0(s, n) }}",
            ),
            2,
        ),
    ),
    "view_fields": (
        2_000,
        lambda n: Program(
            in_main(
                "let x = 1; let wide = make(&x);" + each(n, "sum += *wide.f$;"),
                "struct Wide {"
                + each(n, "f$: &i64,")
                + "}\nfn make(x: &i64) -> Wide { Wide {"
                + each(n, "f$: x,")
                + "} }",
            ),
            n,
        ),
    ),
    "table": (
        100_000,
        lambda n: Program(
            in_main("for x in &TABLE { sum += *x; }", f"const TABLE: [i64; {n}] = [" + each(n, "$,") + "];"),
            total(n),
        ),
    ),
    "constants": (
        10_000,
        lambda n: Program(in_main(each(n, "sum += C$;"), each(n, "const C$: i64 = $ * 1;")), total(n)),
    ),
    "impls": (
        5_000,
        lambda n: Program(
            in_main(
                each(n, "sum += ask(S$);"),
                "trait T { fn n(self) -> i64; }\nfn ask<X: T>(x: X) -> i64 { x.n() }\n"
                + each(n, "struct S$; impl T for S$ { fn n(self) -> i64 { $ } }"),
            ),
            total(n),
        ),
    ),
    "dyn_members": (
        5_000,
        lambda n: Program(
            in_main(
                each(n, "sum += ask(S$);"),
                "trait T { fn n(self) -> i64; }\nfn ask(x: dyn T) -> i64 { x.n() }\n"
                + each(n, "struct S$; impl T for S$ { fn n(self) -> i64 { $ } }"),
            ),
            total(n),
        ),
    ),
    "modules": (
        1_000,
        lambda n: Program(
            in_main(each(n, "sum += m$::f();")),
            total(n),
            {f"m{i}": f"pub fn f() -> i64 {{ {i} }}\n" for i in range(n)},
        ),
    ),
}
