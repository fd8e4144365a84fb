"""`tenure lsp`, through the bare protocol and through Neovim."""

import json
import random
import subprocess
from pathlib import Path
from typing import IO, Any, cast
from urllib.parse import unquote

from harness import ROOT, TENURE, ToolTest, dedent

SHAPES = """
    /// A place on the plane.
    pub struct Point { pub x: i64, pub label: String, secret: i64 }

    pub trait Named { fn name(self) -> &str; }

    impl Named for Point { fn name(self) -> &str { &self.label } }

    impl Point {
        pub fn at(x: i64) -> Point { Point { x, label: String::new(), secret: 0 } }
        /// Moves it right.
        pub fn shift(inout self) { self.x += 1; }
    }
    """
MAIN = """
    use shapes::{Named, Point};

    fn main() {
        let mut point = Point::at(1);
        let other = 2;
        point.shift();
        println(f"😀 {point.name()} {point.x}");
    }
    """


class Session(ToolTest):
    def setUp(self) -> None:
        super().setUp()
        self.server = subprocess.Popen([TENURE, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                       env=self.environment)
        self.enterContext(self.server)
        self.texts: dict[str, str] = {}
        self.shown: dict[str, list[tuple[int, str]]] = {}
        self.request("initialize", {"capabilities": {}})
        self.write("shapes.tn", SHAPES)
        self.write("main.tn", MAIN)
        self.open("main.tn")

    def send_bytes(self, content: bytes) -> None:
        pipe = cast(IO[bytes], self.server.stdin)
        pipe.write(b"Content-Length: %d\r\n\r\n%s" % (len(content), content))
        pipe.flush()

    def send(self, **message: Any) -> None:
        self.send_bytes(json.dumps({"jsonrpc": "2.0", **message}).encode())

    def receive(self) -> Any:
        pipe = cast(IO[bytes], self.server.stdout)
        length = int(pipe.readline().removeprefix(b"Content-Length:"))
        pipe.readline()
        return json.loads(pipe.read(length))

    def request(self, method: str, params: Any) -> Any:
        self.send(id=1, method=method, params=params)
        while "id" not in (answer := self.receive()):
            pass
        return answer.get("result", answer.get("error"))

    def uri(self, name: str) -> str:
        return (self.folder / name).as_uri()

    def open(self, name: str, text: str | None = None) -> None:
        self.texts[name] = self.read(name) if text is None else text
        document = {"uri": self.uri(name), "text": self.texts[name]}
        self.send(method="textDocument/didOpen", params={"textDocument": document})

    def position(self, name: str, text: str) -> dict[str, int]:
        """Where `text` starts, or where the `^` in it is."""
        source = self.texts[name]
        lines = source[:source.index(text.replace("^", "")) + max(text.find("^"), 0)].split("\n")
        return {"line": len(lines) - 1, "character": len(lines[-1].encode("utf-16-le")) // 2}

    def ask(self, method: str, at: str = "", name: str = "main.tn", **more: Any) -> Any:
        params = {"textDocument": {"uri": self.uri(name)}, "position": self.position(name, at), **more}
        return self.request(f"textDocument/{method}", params)

    def diagnostics(self, name: str) -> Any:
        """The next ones for that file that follow all that was sent."""
        while (params := self.receive()["params"])["uri"] != self.uri(name):
            pass
        return params["diagnostics"]

    def renamed(self, at: str, new_name: str) -> dict[str, str]:
        texts = {}
        for uri, edits in self.ask("rename", at, newName=new_name)["changes"].items():
            lines = [line.encode("utf-16-le") for line in self.read(Path(uri).name).split("\n")]
            for edit in reversed(edits):
                start, end = edit["range"]["start"], edit["range"]["end"]
                line = lines[start["line"]]
                new = edit["newText"].encode("utf-16-le")
                lines[start["line"]] = line[:2 * start["character"]] + new + line[2 * end["character"]:]
            texts[Path(uri).name] = "\n".join(line.decode("utf-16-le") for line in lines)
        return texts

    def completions(self, line: str) -> set[str]:
        self.open("main.tn", dedent(MAIN).replace("point.shift();", line.replace("^", "")))
        return {item["label"] for item in self.ask("completion", line)}

    def test_an_edit_shows_its_error_in_another_file(self) -> None:
        self.assertEqual(self.diagnostics("main.tn"), [])
        self.open("shapes.tn", dedent(SHAPES).replace("fn shift", "fn slide"))
        [error] = self.diagnostics("main.tn")
        self.assertEqual((error["code"], error["range"]["start"]), ("unknown-name", self.position("main.tn", "shift")))
        self.send(method="textDocument/didClose", params={"textDocument": {"uri": self.uri("shapes.tn")}})
        self.assertEqual(self.diagnostics("main.tn"), [])

    def published(self, name: str, text: str) -> list[dict[str, list[tuple[int, str]]]]:
        """What the editor shows, by file, after each message that follows an edit."""
        self.open(name, text)
        self.send(id=1, method="textDocument/codeAction", params={"textDocument": {"uri": self.uri(name)}})
        states = []
        while "id" not in (message := self.receive()):
            found = [(each["range"]["start"]["line"] + 1, each["code"]) for each in message["params"]["diagnostics"]]
            self.shown[Path(message["params"]["uri"]).name] = found
            states.append({file: found for file, found in self.shown.items() if found})
        return states

    def test_an_edited_function_is_told_of_first_and_its_callers_follow(self) -> None:
        source = dedent("""
            fn pick(a: str, b: str) -> &str { a }
            fn main() {
                let kept = { let brief = String::new(); pick("a", brief) };
                println(kept);
            }
            fn other() { let _: bool = 1; }
            """)
        self.assertEqual(self.published("main.tn", source)[-1], {"main.tn": [(6, "type-mismatch")]})
        # Nothing is said early of an edit that changes a summary, unless there is news.
        [state] = self.published("main.tn", source.replace("{ a }", "{ b }"))
        self.assertEqual([code for _, code in state["main.tn"]], ["view-ended", "type-mismatch"])
        early, late = self.published("main.tn", source.replace("{ a }", "{\n -a; b }"))
        self.assertEqual([line for line, _ in early["main.tn"]], [2, 5, 7])
        self.assertEqual([line for line, _ in late["main.tn"]], [2, 7])

    def test_after_any_edit_it_ends_by_saying_what_check_does(self) -> None:
        chance = random.Random(1)
        cases = sorted((ROOT / "tests/cases/refused").glob("*.tn"))
        for path in [*sorted((ROOT / "examples").glob("*.tn")), *chance.sample(cases, min(30, len(cases)))]:
            lines = path.read_text(encoding="utf-8").split("\n")
            for lost in (len(lines), *chance.sample(range(len(lines)), 3), len(lines)):
                text = "\n".join(lines[:lost] + lines[lost + 1:])
                self.write("main.tn", text.encode())
                check = subprocess.run([TENURE, "check", "--format", "json", "main.tn"], cwd=self.folder,
                                       capture_output=True, check=False)
                expected = [(each["spans"][0]["line"], each["code"])
                            for each in map(json.loads, check.stdout.splitlines())]
                self.assertEqual(self.published("main.tn", text)[-1].get("main.tn", []), expected, (path, lost))

    def test_columns_on_a_long_line(self) -> None:
        self.open("main.tn", f'// é\nfn main() {{ let text = "{"é😀a" * 500}"; missing(); }}')
        while not (found := self.diagnostics("main.tn")):
            pass
        self.assertEqual(found[0]["range"]["start"], self.position("main.tn", "missing"))
        [error] = self.errors(self.texts["main.tn"])
        self.assertEqual(error["spans"][0]["column"], self.texts["main.tn"].split("\n")[1].index("missing") + 1)

    def test_places_are_the_editors_after_a_byte_order_mark_or_a_lone_cr(self) -> None:
        self.published("main.tn", "\ufefffn main() { one();\r two();\n}\n")
        place = dict.fromkeys(("start", "end"), {"line": 1, "character": 0})
        self.send(method="textDocument/didChange", params={
            "textDocument": {"uri": self.uri("main.tn")}, "contentChanges": [{"range": place, "text": "  "}]})
        self.assertEqual([each["range"]["start"] for each in self.diagnostics("main.tn")],
                         [{"line": 0, "character": 13}, {"line": 1, "character": 3}])

    def test_a_burst_of_edits_ends_with_the_last(self) -> None:
        for turn in range(200):
            self.open("main.tn", dedent(MAIN).replace("2;", f"unknown{turn};"))
        self.assertEqual(self.published("main.tn", dedent(MAIN))[-1], {})

    def test_hover(self) -> None:
        def hover(at: str) -> str:
            return str(self.ask("hover", at)["contents"]["value"])

        self.assertIn("other: i64", hover("other"))
        self.assertIn("x: i64", hover("point.^x"))
        self.assertRegex(hover("Point::at"), r"(?s)pub struct Point.*A place on the plane")
        self.assertRegex(hover("shift"), r"(?s)pub fn shift\(inout self\).*Moves it right.*changes `self.x`")

    def test_hover_in_broken_code(self) -> None:
        self.open("main.tn", dedent(MAIN).replace("let other = 2;", "let other = (2 +;") + "struct {")
        self.assertIn("point: Point", self.ask("hover", "point.shift")["contents"]["value"])

    def test_definition(self) -> None:
        found = self.ask("definition", "shift")
        self.open("shapes.tn")
        self.assertEqual(found["uri"], self.uri("shapes.tn"))
        self.assertEqual(found["range"]["start"], self.position("shapes.tn", "shift"))

    def test_definition_in_the_library(self) -> None:
        found = self.ask("definition", "println")
        lines = Path(unquote(found["uri"].removeprefix("file://"))).read_text(encoding="utf-8").split("\n")
        self.assertIn("fn println", lines[found["range"]["start"]["line"]])

    def test_references(self) -> None:
        found = self.ask("references", "point =", context={"includeDeclaration": False})
        uses = [self.position("main.tn", text) for text in ("point.shift", "point.name", "point.x")]
        self.assertEqual([each["range"]["start"] for each in found], uses)

    def test_renaming_a_field_writes_out_the_shorthand(self) -> None:
        texts = self.renamed("point.^x", "east")
        self.assertIn("{point.east}", texts["main.tn"])
        self.assertIn("pub fn at(x: i64) -> Point { Point { east: x,", texts["shapes.tn"])

    def test_renaming_a_method_renames_its_impls(self) -> None:
        self.assertEqual(self.renamed("name()", "title")["shapes.tn"].count("fn title"), 2)

    def test_renaming_a_type(self) -> None:
        self.assertNotIn("Point", "".join(self.renamed("Point::at", "Spot").values()))

    def test_renaming_reaches_contracts_and_bindings(self) -> None:
        self.write("main.tn", """
            struct Book { title: String }
            trait Source { type Piece; }
            fn name(book: Book, other: dyn Source<Piece = u8>) -> &str from book.title { &book.title }
            """)
        self.open("main.tn")
        self.assertIn("from work.title { &work.title }", self.renamed("book:", "work")["main.tn"])
        self.assertIn("from book.label { &book.label }", self.renamed("title:", "label")["main.tn"])
        self.assertIn("Source<Part = u8>", self.renamed("Piece;", "Part")["main.tn"])

    def test_renamings_that_are_refused(self) -> None:
        for at, name in (("other", "point"), ("other", "fn"), ("other", "a b"), ("println", "say")):
            self.assertIn("message", self.ask("rename", at, newName=name))

    def test_completion(self) -> None:
        members = self.completions("let unfinished = point.^")
        self.assertLessEqual({"x", "label", "shift", "name"}, members)
        self.assertFalse({"secret", "at"} & members)
        self.assertLessEqual({"push_str", "trim"}, self.completions("point.label.tr^();"))
        self.assertIn("at", self.completions("Point::^;"))
        self.assertIn("swap", self.completions("std::mem::^;"))
        self.assertLessEqual({"other", "Point", "println", "while"}, self.completions("ot^;"))

    def test_completion_follows_bounds_and_blanket_impls(self) -> None:
        self.assertLessEqual({"to_string", "pow", "unbounded_shl"}, self.completions("other.^;"))
        self.assertNotIn("powi", self.completions("other.^;"))
        self.assertNotIn("to_string", self.completions("point.^;"))
        members = self.completions("fn inner<T: Named + Iterator>(item: T) { item.^; }")
        self.assertLessEqual({"name", "next", "into_iter"}, members)
        self.assertNotIn("clone", members)

    def test_symbols(self) -> None:
        self.open("shapes.tn")
        symbols = self.ask("documentSymbol", name="shapes.tn")
        self.assertEqual([(each["name"], len(each["children"])) for each in symbols],
                         [("Point", 3), ("Named", 1), ("impl Named for Point", 1), ("impl Point", 2)])

    def test_hints_show_drops(self) -> None:
        whole = {"start": {"line": 0, "character": 0}, "end": {"line": 99, "character": 0}}
        [hint] = self.ask("inlayHint", range=whole)
        self.assertEqual((hint["label"], hint["position"]["line"]), ("drops point", 7))

    def test_bad_messages_are_answered(self) -> None:
        self.diagnostics("main.tn")
        self.send_bytes(b"{")
        self.assertEqual(self.receive()["error"]["code"], -32700)
        self.assertEqual(self.request("unheard/of", [])["code"], -32601)
        self.assertIsNone(self.request("textDocument/hover", {"textDocument": 3}))
        self.assertIsNone(self.ask("hover", position={"line": 1000, "character": -5}))
        self.assertIsNone(self.request("shutdown", None))
        self.send(method="exit")
        self.assertEqual(self.server.wait(), 0)

    def test_every_prefix_of_a_program_is_survived(self) -> None:
        source = dedent(SHAPES) + dedent(MAIN).split("\n", 1)[1]
        for end in range(0, len(source), 7):
            self.open("main.tn", source[:end])
            self.assertIsInstance(self.ask("completion", position={"line": 99, "character": 0}), list)


class Neovim(ToolTest):
    def test_fix_rename_and_format(self) -> None:
        self.write("main.tn", 'fn main(){\nlet count=1;\nprintln(f"😀é {counts}");\n}\n')
        self.environment["HOME"] = str(self.folder)
        self.call("nvim", "--headless", "-n", "-i", "NONE", "--cmd", f"let g:tenure_path = '{TENURE}'",
                  "-u", ROOT / "editors/neovim/tenure.lua", "-S", ROOT / "tests/tools/editor_session.lua")
        self.assertEqual(self.read("main.tn"), 'fn main() {\n    let größe = 1;\n    println(f"😀é {größe}");\n}\n')
