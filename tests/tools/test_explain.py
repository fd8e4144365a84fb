"""`tenure explain`, as text and as a page."""

import re

from harness import ToolTest, dedent

LEXER = """
    struct Lexer { rest: &str, count: i64 }

    impl Lexer {
        fn word(inout self, inout seen: Vec<&str>) -> &str {
            let (word, rest) = self.rest.split_at(1);
            self.rest = rest;
            self.count += 1;
            seen.push(word);
            word
        }
    }

    fn spend(sink text: String) { println(text); }

    fn main() {
        let text = String::from("ab");
        let other = String::from("<script>");
        if text.len() > 1 { spend(other); }
        println(Lexer { rest: &text, count: 0 }.word(&mut Vec::new()));
    }
"""

REFUSED = """
    fn main() {
        let mut names = Vec::from([String::from("ada")]);
        let first = &names[0];
        names.clear();
        println(first);
    }
"""


class ExplainTest(ToolTest):
    def explain(self, source: str, *options: str, status: int = 0) -> str:
        return self.tenure("explain", self.write("main.tn", source).name, *options, status=status).stdout

    def test_a_summary_is_in_plain_words(self) -> None:
        self.assertEqual(self.explain(LEXER, "--fn", "word"), dedent("""
            fn Lexer::word  (main.tn:4)
              reads `*self.rest`
              changes `seen`, `self.count`, `self.rest`
              `seen[..]` may view `*self.rest`
              the result may view `*self.rest`
        """))

    def test_moves_and_drops_are_by_line(self) -> None:
        self.assertEqual(self.explain(LEXER, "--fn", "main"), dedent("""
            fn main  (main.tn:15)
              touches nothing of its caller's
              line 18: `other` is moved
              line 20: `other` is destroyed if it has not been moved; `text` is destroyed
        """))

    def test_a_pool_says_what_runs_on_the_heap(self) -> None:
        text = self.explain("""
            fn main() {
                let mut names = Vec::new();
                pool {
                    let name = String::from("ada");
                    names.push(name.clone());
                }
            }
        """)
        self.assertEqual(re.findall(r"line (\d+): runs on the heap, as (.*)", text),
                         [("5", "it may store memory outside the pool")])

    def test_an_unknown_function_is_a_wrong_call(self) -> None:
        result = self.tenure("explain", self.write("main.tn", LEXER).name, "--fn", "nothing", status=2)
        self.assertIn("no function is named `nothing`", result.stderr)

    def test_the_page_stands_alone_and_source_stays_text(self) -> None:
        self.explain(LEXER, "--html", "-o", "out.html")
        page = self.read("out.html")
        self.assertIn("&lt;script&gt;", page)
        self.assertNotRegex(page, r"<script|<link|src=|url\(")

    def test_a_browser_shows_the_conflict(self) -> None:
        self.explain(REFUSED, "--html", "-o", "out.html", status=1)
        page = self.browse((self.folder / "out.html").as_uri())
        lanes = re.findall(r"<span>(.*?)</span>", page)
        self.assertEqual(lanes, ["names", "first → names[..]", "view-ended"])
        self.assertEqual(re.findall(r'<tr class="blamed"><td class="number">(\d+)', page), ["3", "4", "5"])
