#!/usr/bin/env python3
"""Compares debug and release builds of random loops, whose checks a release build tries to prove needless.

The data are of every magnitude and the slices of many lengths, so each proof both holds and fails. What a loop
returns, the panic that ends it and what it has stored by then must be the same.
"""

import argparse
import random
import subprocess
import sys
import tempfile
from pathlib import Path

TYPES = ["u8", "i16", "i32", "i32", "u32", "i64", "i64", "u64"]
LOOPS_PER_PROGRAM = 12

DRIVER = """
fn draw(inout state: u64, bits: u64) -> i64 {
    state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
    (state ^ state >> 29) as i64 >> 63 - bits
}

fn run<T: std::num::Integer + Debug, S: Debug>(
    name: str, work: impl Fn(inout [T], [T], usize, usize, T) -> S,
) {
    let mut state: u64 = 1;
    for round in 0..400u64 {
        let bits = round / 2 % (8 * size_of::<T>() as u64);
        let is_signed = round % 2 == 0 && !(0 as T) < 0;
        let mut number = |bits: u64| {
            let value = draw(&mut state, bits);
            if is_signed || value >= 0 { value as T } else { !value as T }
        };
        let mut a: Vec<T> = (0..200).map(|_| number(bits)).collect();
        let mut b: Vec<T> = (0..190 + round % 13).map(|_| number(bits * (round % 3) / 2)).collect();
        if round % 5 == 0 { b[round as usize % 190] = number(8 * size_of::<T>() as u64 - 1); }
        let (n, m, k) = (20 + round as usize * 7 % 190, round as usize % 11, number(round % 7));
        let result = recover(|| work(&mut a, b, n, m, k)).map_err(|panic| panic.to_string());
        let digest = a.iter().fold(0u64, |sum, item| sum.wrapping_mul(31).wrapping_add(*item as u64));
        println(f"{name} {round}: {result:?} {digest}");
    }
}
"""


class Loop:
    def __init__(self, rng: random.Random) -> None:
        self.pick = rng.choice
        self.element = self.pick(TYPES)
        self.total = self.pick([self.element, "i64", "u64"])

    def index(self) -> str:
        return self.pick(["i"] * 12 + ["i + 1", "i - 1", "i + m", "i - m", "n - i", "m", "i / 2", "i * m", "2 * i"])

    def value(self, kind: str, depth: int) -> str:
        if depth == 0:
            leaf = self.pick([f"a[{self.index()}]", f"b[{self.index()}]"] * 3 + ["k", "i"])
            return f"({leaf} as {kind})"
        left, right = self.value(kind, depth - 1), self.value(kind, self.pick(range(depth)))
        return "({})".format(self.pick([
            f"{left} + {right}", f"{left} + {right}", f"{left} - {right}", f"{left} * {right}", f"{left} * 3",
            f"{left} * 2", f"{left}.abs()" if kind[0] == "i" else left,
            f"{left} + 100", f"{left} - 1", f"{left} / 4", f"{left} >> 2", f"{left} << 3", f"{left} ^ {right}",
            f"{left}.max({right})", f"{left}.wrapping_add({right})",
            f"{self.value(self.pick(TYPES), depth - 1)} as {kind}",
        ]))

    def statement(self) -> str:
        depth = self.pick([0, 1, 1, 2])
        plain = self.pick([
            f"total += {self.value(self.total, depth)};", f"total -= {self.value(self.total, depth)};",
            f"total += {self.value(self.total, depth)};", "total += 1;",
            f"a[{self.index()}] = {self.value(self.element, depth)};", f"a[i] += {self.value(self.element, depth)};",
        ])
        test = f"{self.value(self.element, 0)} > k"
        return self.pick([plain] * 5 + [f"if {test} {{ {plain} }}", f"if {test} {{ {plain} }} else {{ total += 2; }}"])

    def text(self, name: str) -> str:
        body = " ".join(self.statement() for _ in range(self.pick([1, 1, 2])))
        loop = self.pick([
            f"for i in m..n {{ {body} }}", f"for i in 1..=n {{ {body} }}", f"for i in (m..n).rev() {{ {body} }}",
            f"for i in (m..=n).rev() {{ {body} }}", f"let mut i = m; while i < n {{ {body} i += 1; }}",
            f"for (i, _) in b.iter().enumerate().take(n) {{ {body} }}",
            f"for (i, _) in (m..n).zip(b) {{ {body} }}",
        ])
        kind = self.element
        return (f"fn {name}(inout a: [{kind}], b: [{kind}], n: usize, m: usize, k: {kind}) -> {self.total} {{\n"
                f"    let mut total = b[0] as {self.total} / 2;\n    {loop}\n    total\n}}\n")


def program(seed: int) -> str:
    rng = random.Random(seed)
    names = [f"loop_{number}" for number in range(LOOPS_PER_PROGRAM)]
    calls = "".join(f'    run("{name}", {name});\n' for name in names)
    return "".join(Loop(rng).text(name) for name in names) + DRIVER + f"fn main() {{\n{calls}}}\n"


def first_difference(tenure: str, source: Path) -> str | None:
    def lines(mode: str) -> list[str]:
        return subprocess.check_output([tenure, "run", mode, source], text=True).splitlines()

    pairs = zip(lines("--debug"), lines("--release"), strict=True)
    return next((f"debug:   {debug}\nrelease: {release}" for debug, release in pairs if debug != release), None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tenure", required=True)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100, help="how many programs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / "main.tn"
        for seed in range(arguments.first, arguments.first + arguments.count):
            source.write_text(program(seed), encoding="utf-8")
            if difference := first_difference(arguments.tenure, source):
                sys.exit(f"{program(seed)}\nseed {seed}\n{difference}")


if __name__ == "__main__":
    main()
