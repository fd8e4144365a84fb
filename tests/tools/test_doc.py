"""`tenure doc`."""

import re
from itertools import pairwise

from harness import ROOT, ToolTest


class Doc(ToolTest):
    def document(self) -> None:
        self.write("tenure.toml", '[package]\nname = "geo"\n')
        self.write("src/lib.tn", """
            //! Plane geometry.
            pub use shapes::Point;
            /// Gives a Vec<Point> of *one*. <script>alert(1)</script> [Click](javascript:alert(2))
            ///
            /// | Name | Means |
            /// |---|---|
            /// | [`Point`] | <b>a</b> [place](shapes::Point::x), [`Point::shift()`], [Point::hidden], `[Point]` |
            pub fn origin() -> Point { todo() }
            fn internal() {}""")
        self.write("src/shapes.tn", """
            /// A place.
            #[derive(Clone)]
            pub struct Point {
                /// Eastwards.
                pub x: i64,
                hidden: i64,
            }
            impl Point {
                /// Moves it right.
                pub fn shift(inout self) { self.x += 1; }
                fn internal(self) {}
            }""")
        self.assertEqual(self.tenure("doc").stdout, "build/doc/geo/index.html\n")

    def test_pages(self) -> None:
        self.document()
        root, shapes = self.read("build/doc/geo/geo.module.html"), self.read("build/doc/geo/geo.shapes.module.html")
        self.assertIn('-&gt; <a href="geo.shapes.module.html#Point">Point</a>', root)
        for text in ("Eastwards", "derives Clone", "Moves it right", "changes <code>self.x</code>"):
            self.assertIn(text, shapes)
        self.assertNotRegex(root + shapes, "internal|hidden: ")

    def test_comments_stay_text(self) -> None:
        self.document()
        root = self.read("build/doc/geo/geo.module.html")
        self.assertIn("Vec&lt;Point&gt; of <em>one</em>. &lt;script&gt;", root)
        self.assertNotIn("javascript:", root)

    def test_tables_and_links(self) -> None:
        self.document()
        link = '<a href="geo.shapes.module.html#Point'
        self.assertIn(f'<td>{link}"><code>Point</code></a></td>\n<td>&lt;b&gt;a&lt;/b&gt; {link}::x">place</a>, '
                      f'{link}::shift"><code>Point::shift()</code></a>, [Point::hidden], <code>[Point]</code></td>',
                      self.read("build/doc/geo/geo.module.html"))

    def test_search_in_a_browser(self) -> None:
        self.document()
        page = self.browse((self.folder / "build/doc/geo/index.html").as_uri() + "?search=shift")
        self.assertIn('#Point::shift">geo::shapes::Point::shift</a></dt><dd>Moves it right</dd>', page)

    def test_every_public_item_of_the_library_has_a_comment(self) -> None:
        public = re.compile(r"\s*pub (unsafe )?(fn|struct|enum|trait|type|const|newtype|static) ")
        for file in (ROOT / "std").rglob("*.tn"):
            lines = [line.strip() for line in file.read_text(encoding="utf-8").splitlines()]
            pairs = pairwise(line for line in lines if not line.startswith("#["))
            self.assertEqual([line for above, line in pairs if public.match(line) and above[:3] != "///"], [], file)

    def test_the_library_has_no_broken_link(self) -> None:
        self.tenure("doc", "--std", "-o", "site")
        pages = {path.name: path.read_text(encoding="utf-8") for path in self.folder.glob("site/*")}
        self.assertIn('id="Vec::push"', pages["std.vec.module.html"])
        links = {link for text in pages.values() for link in re.findall(r'<a href="([^"#]+)#([^"]+)"', text)}
        self.assertEqual([link for link in links if f'id="{link[1]}"' not in pages[link[0]]], [])
