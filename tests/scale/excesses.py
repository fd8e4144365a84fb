"""Programs past a limit of docs/limits.md, or whose plain reading would take exponential time."""

from shapes import each


def in_main(body: str, items: str = "") -> str:
    return f"{items}\nfn main() {{ {body} }}\n"


def nest(left: str, middle: str, right: str, depth: int = 5000) -> str:
    return left * depth + middle + right * depth


PAIRS = "struct S0(u8, u8);\n" + each(70, "struct S@(S$, S$);")

# Each with the code of its first error. An empty code means that it is accepted.
EXCESSES: dict[str, tuple[str, str]] = {
    "parentheses": (in_main(f"let x = {nest('(', '1', ')')};"), "limit"),
    "blocks": (in_main(nest("{", "", "}")), "limit"),
    "negations": (in_main(f"let x = {nest('!', 'true', '')};"), "limit"),
    "types": (f"fn f(x: {nest('Option<', 'i64', '>')}) {{}}", "limit"),
    "patterns": (in_main(f"let {nest('(', 'x', ',)')} = 1;"), "limit"),
    "closures": (in_main(f"let f = {nest('|| ', '1', '')};"), "limit"),
    "f_strings": (in_main("let s = " + nest('f"{', "1", '}"', 100) + ";"), "syntax"),
    "chain": (in_main("let x = " + each(60_000, "1", " + ") + ";"), "limit"),
    "closure_parameters": (in_main("let f = |" + each(31, "a$: i64,") + "| 1;"), "limit"),
    "defers": (in_main(nest("defer { ", "println();", " }", 7)), "defer-limit"),
    "alternatives": (
        in_main("let (" + each(13, "(Ok(a$) | Err(a$)),") + ") = (" + each(13, "Ok::<i64, i64>(1),") + ");"),
        "pattern-limit",
    ),
    "growing_instances": (in_main("f(1);", "fn f<T>(sink x: T) { f(Some(x)); }"), "instance-limit"),
    "forking_instances": (
        in_main("f(1);", "fn f<T: Copy>(x: T) { f(Some(x)); f((x, 1)); f([x]); }"),
        "instance-limit",
    ),
    "counting_instances": (
        in_main("f::<i64>();", "struct A<T>(T); struct B<T>(T);\nfn f<T>() { f::<A<T>>(); f::<B<T>>(); }"),
        "instance-limit",
    ),
    "growing_type": (
        in_main("let x: T<i64> = T::Leaf;", "enum T<A> { Leaf, Node(Box<T<(A, A)>>) }"),
        "instance-limit",
    ),
    "forking_type": (
        in_main("let x: T<i64> = T::Leaf;", "enum T<A> { Leaf, Node(Box<T<(A,)>>, Box<T<[A; 1]>>) }"),
        "instance-limit",
    ),
    "huge_array": (in_main("let x = [0u64; 1 << 60]; println(x[1]);"), "limit"),
    "huge_struct": (in_main("println(std::mem::size_of::<S70>());", PAIRS), "limit"),
    "doubling_values": (in_main("let a0 = 1;" + each(70, "let a@ = (a$, a$);")), "limit"),
    "doubling_aliases": ("type T0 = u8;" + each(70, "type T@ = (T$, T$);") + "fn f(x: T70) {}", "limit"),
    "doubling_views": (
        "struct S0(&i64);" + each(20, "struct S@(S$, S$);") + "fn f(sink x: S20) -> S20 { x }",
        "",
    ),
    "doubling_owners": ("struct S0(String);" + each(20, "struct S@(S$, S$);") + "fn f(sink x: S20) {}", ""),
    "doubling_bounds": (
        "trait T0 {}"
        + each(40, "trait A$: T$ {} trait B$: T$ {} trait T@: A$ + B$ {}")
        + "fn f<X: T40>(x: X) {}",
        "",
    ),
    "endless_goal": (
        in_main("f(1);", "trait T {} impl<X> T for X where Option<X>: T {} fn f<X: T>(x: X) {}"),
        "missing-impl",
    ),
    "long_alias_chain": ("type T0 = u8;" + each(20_000, "type T@ = T$;") + "fn f(x: T20000) {}", ""),
    "long_struct_chain": (
        "struct S0(u8);" + each(20_000, "struct S@(Box<S$>);") + "fn f(sink x: S20000) {}",
        "",
    ),
    "long_const_chain": (
        in_main("println(C5000);", "const C0: i64 = 0;" + each(5000, "const C@: i64 = C$ + 1;")),
        "",
    ),
    "moves_from_a_long_array": ("fn f(sink a: [String; 10_000_000]) { let [first, ..] = a; }", "limit"),
    "endless_const": (in_main("println(C);", "const C: i64 = { loop {} };"), "const-failed"),
    "recursive_const": (
        in_main("println(C);", "fn f() -> i64 { f() + 1 } const C: i64 = f();"),
        "const-failed",
    ),
    "greedy_const": (
        in_main("println(C);", "const C: usize = Vec::filled(1u8, 1 << 40).len();"),
        "const-failed",
    ),
    "many_errors": (in_main(each(20_000, "let s$ = String::new(); drop(s$); drop(s$);")), "use-after-move"),
}
