"""Calls between Tenure and C agree with clang on the System V ABI, and a library comes with its header."""

import shutil
from dataclasses import dataclass

from harness import ToolTest

CLANG = shutil.which("clang-22") or "clang"
C_TYPES = {
    "i8": "int8_t", "u8": "uint8_t", "i16": "int16_t", "i32": "int32_t", "i64": "int64_t",
    "i128": "__int128", "f32": "float", "f64": "double",
}
# Each class of struct: one or two words of either kind, mixed within a word, and too large for registers.
STRUCTS = [
    "i8", "u8 u8 u8", "f32", "f32 f32", "f32 i32", "f32 f32 f32", "f64 f64", "f64 i8", "i16 f64", "i64 i64",
    "i32 f32 f32", "i8 i16 i32 f32", "i128", "i64 i64 i64", "f64 f64 f64 f64", "i8 i128",
]
# What comes before the struct, so that it finds all, one or none of the registers free.
LEADS = ["", "i8 i16 i32 i64 i64", " ".join(["f64"] * 7), " ".join(["i64"] * 6 + ["f32"] * 8)]


@dataclass
class Shape:
    """A function that takes `lead`, a struct and a number, and gives the struct with the sum of the others
    added to each field. It is written in both languages."""

    name: str
    fields: list[str]
    lead: list[str]

    def in_c(self) -> str:
        members = "".join(f"{C_TYPES[kind]} f{i}; " for i, kind in enumerate(self.fields))
        params = "".join(f"{C_TYPES[kind]} a{i}, " for i, kind in enumerate(self.lead))
        total = " + ".join(["last", *(f"a{i}" for i in range(len(self.lead)))])
        adds = "".join(f"s.f{i} += {total}; " for i in range(len(self.fields)))
        passed = "".join(f"a{i}, " for i in range(len(self.lead)))
        head = f"({params}{self.name} s, int8_t last)"
        return (
            f"typedef struct {{ {members}}} {self.name};\n{self.name} tenure_{self.name}{head};\n"
            f"{self.name} c_{self.name}{head} {{ {adds}return tenure_{self.name}({passed}s, last); }}\n"
        )

    def in_tenure(self) -> str:
        members = "".join(f"f{i}: {kind}, " for i, kind in enumerate(self.fields))
        params = "".join(f"a{i}: {kind}, " for i, kind in enumerate(self.lead))
        total = " + ".join(["last", *(f"a{i} as i8" for i in range(len(self.lead)))])
        sums = "".join(f"f{i}: s.f{i} + ({total}) as {kind}, " for i, kind in enumerate(self.fields))
        head = f"({params}s: {self.name}, last: i8) -> {self.name}"
        return (
            f"#[repr(C)]\n#[derive(Clone, Copy)]\npub struct {self.name} {{ {members}}}\n"
            f'#[link(name = "peer")]\nextern "C" {{ fn c_{self.name}{head}; }}\n'
            f'pub extern "C" fn tenure_{self.name}{head} {{ {self.name} {{ {sums}}} }}\n'
        )

    def check(self) -> str:
        """Tenure calls C, which calls Tenure, so each field gains the sum twice."""
        lead = "".join(f"{i % 3} as {kind}, " for i, kind in enumerate(self.lead))
        fields = "".join(f"f{i}: {20 + i} as {kind}, " for i, kind in enumerate(self.fields))
        shown = " ".join(f"{{s.f{i}}}" for i in range(len(self.fields)))
        call = f"c_{self.name}({lead}{self.name} {{ {fields}}}, 5)"
        return f'let s = unsafe {{ {call} }};\nprintln(f"{self.name} {shown}");\n'

    def expected(self) -> str:
        total = 5 + sum(i % 3 for i in range(len(self.lead)))
        return " ".join([self.name, *(str(20 + i + 2 * total) for i in range(len(self.fields)))]) + "\n"


class CAbiTest(ToolTest):
    def test_structs_go_both_ways_by_value(self) -> None:
        shapes = [
            Shape(f"S{i}x{j}", fields.split(), lead.split())
            for i, fields in enumerate(STRUCTS) for j, lead in enumerate(LEADS)
        ]
        self.write("peer.c", "#include <stdint.h>\n" + "".join(shape.in_c() for shape in shapes))
        items = "".join(shape.in_tenure() for shape in shapes)
        checks = "".join(shape.check() for shape in shapes)
        self.write("main.tn", f"{items}fn main() {{\n{checks}}}\n")
        self.call(CLANG, "-O1", "-fPIC", "-c", "peer.c")
        self.call("ar", "rc", "libpeer.a", "peer.o")
        for profile in ("--debug", "--release"):
            printed = self.tenure("run", profile, "-L", ".", "main.tn").stdout
            self.assertEqual(printed, "".join(shape.expected() for shape in shapes))

    def test_callbacks_and_variadic_calls(self) -> None:
        self.write("main.tn", """
            extern "C" {
                fn qsort(base: *mut i32, count: usize, size: usize,
                         order: extern "C" fn(*const i32, *const i32) -> i32);
                fn printf(format: *const u8, ...) -> i32;
            }
            extern "C" fn descending(a: *const i32, b: *const i32) -> i32 { unsafe { *b - *a } }
            fn main() {
                let mut list: [i32; 3] = [2, 9, 4];
                unsafe {
                    qsort(list.as_mut_ptr(), 3, 4, descending);
                    printf("%d %d %.1f\\n\\0".as_ptr(), list[0], list[2], 2.5);
                }
            }
            """)
        self.assertEqual(self.tenure("run", "main.tn").stdout, "9 2 2.5\n")

    def test_c_links_a_library_by_its_header_and_no_panic_reaches_it(self) -> None:
        self.write("shapes.tn", """
            #[repr(C)]
            #[derive(Clone, Copy)]
            pub struct Point { x: f32, y: i32 }
            static NAMES: Vec<String> = Vec::from([String::from("a name too long to lie in place")]);
            pub extern "C" fn stretch(inout point: Point, by: Point, name: usize) -> usize {
                point.x *= by.x;
                point.y *= by.y;
                NAMES[name].len()
            }
            """)
        self.write("main.c", """
            #include <stdio.h>
            #include "libshapes.h"
            int main(int count, char **) {
                Point point = {1.5f, 2};
                size_t length = stretch(&point, (Point){2, 4}, count - 1);
                printf("%g %d %zu\\n", point.x, point.y, length);
            }
            """)
        self.tenure("build", "--emit=staticlib", "shapes.tn", "-o", "libshapes.a")
        self.call(CLANG, "-std=c23", "-Wall", "-Werror", "main.c", "libshapes.a", "-lm", "-o", "main")
        self.assertEqual(self.call("./main").stdout, "3 8 31\n")
        self.assertIn("cannot unwind into C", self.call("./main", "more", status=101).stderr)

    def test_a_missing_function_is_named(self) -> None:
        self.write("main.tn", 'extern "C" { fn nowhere(); }\nfn main() { unsafe { nowhere(); } }\n')
        self.assertIn("undefined symbol: nowhere", self.tenure("run", "main.tn", status=1).stderr)
