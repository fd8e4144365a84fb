"""`tenure new`, manifests, dependencies and the lock file."""

import os
import shutil

from harness import HELLO, TENURE, ToolTest


class PackageTest(ToolTest):
    def package(self, name: str, dependencies: str = "", **sources: str) -> None:
        self.write(f"{name}/tenure.toml", f'[package]\nname = "{name}"\n[dependencies]\n{dependencies}\n')
        for module, text in sources.items():
            self.write(f"{name}/src/{module}.tn", text)


class New(ToolTest):
    def test_a_new_package_works_with_no_arguments(self) -> None:
        self.tenure("new", "app")
        self.tenure("check", within="app")
        self.tenure("fmt", "--check", within="app")
        self.assertEqual(self.tenure("run", within="app/src").stdout, "Hello, world!\n")
        self.assertIn("1 passed", self.tenure("test", within="app").stdout)
        self.tenure("build", "app")
        self.assertEqual(self.call(self.folder / "app/build/app").stdout, "Hello, world!\n")

    def test_a_new_library_has_tests(self) -> None:
        self.tenure("new", "--lib", "part")
        self.assertIn("1 passed", self.tenure("test", "part").stdout)

    def test_a_dash_in_the_folder_is_an_underscore_in_the_name(self) -> None:
        self.tenure("new", "my-app")
        self.assertIn('name = "my_app"', self.read("my-app/tenure.toml"))

    def test_it_overwrites_nothing(self) -> None:
        self.write("app/tenure.toml", "mine")
        self.tenure("new", "app", status=2)
        self.assertEqual(self.read("app/tenure.toml"), "mine")

    def test_bad_names(self) -> None:
        for name in ("std", "fn", "9lives", "my app", 'a"b'):
            self.assertIn("a package's name", self.tenure("new", name, status=2).stderr)
        self.assertEqual(os.listdir(self.folder), [])


class Paths(PackageTest):
    def setUp(self) -> None:
        super().setUp()
        self.package("base", lib="pub const SEED: i64 = 20;")
        self.package(
            "shapes", 'base = { path = "../base" }',
            lib="pub use util::twice;\npub(crate) fn one() -> i64 { 1 }\n#[test] fn fails() { panic(1); }",
            util="pub fn twice() -> i64 { (base::SEED + crate::one()) * 2 }",
        )

    def app(self, main: str) -> None:
        self.package("app", 'shapes = { path = "../shapes" }', main=main, util="pub fn own() -> i64 { 7 }")

    def test_each_package_has_its_own_modules(self) -> None:
        self.app('fn main() { println(f"{shapes::twice()} {shapes::util::twice()} {util::own()}"); }')
        self.assertEqual(self.tenure("run", within="app").stdout, "42 42 7\n")
        self.assertEqual(self.tenure("test", within="app").stdout, "0 passed, 0 failed, 0 skipped\n")

    def test_only_public_items_of_direct_dependencies_are_visible(self) -> None:
        for call, code in (("shapes::one()", "private"), ("base::SEED", "unknown-name")):
            self.app(f"fn main() {{ println({call}); }}")
            self.assertIn(f"error[{code}]", self.tenure("check", "app", status=1).stderr)

    def test_a_package_knows_its_own_library_by_name(self) -> None:
        self.write("shapes/examples/demo.tn", "fn main() { println(shapes::twice() + base::SEED); }")
        self.assertEqual(self.tenure("run", "shapes/examples/demo.tn").stdout, "62\n")

    def test_one_name_for_two_packages(self) -> None:
        self.package("other", lib="")
        self.package("app", 'shapes = { path = "../shapes" }\nbase = { path = "../other" }', main=HELLO)
        self.assertIn("two dependencies are named `base`", self.tenure("check", "app", status=2).stderr)

    def test_explain_leaves_out_the_dependencies_unless_asked(self) -> None:
        self.app("fn main() { println(shapes::twice() + util::own()); }")
        shown = self.tenure("explain", "app").stdout
        self.assertEqual(("own" in shown, "twice" in shown), (True, False))
        self.assertIn("twice", self.tenure("explain", "app", "--fn", "twice").stdout)

    def test_no_output_replaces_an_input(self) -> None:
        self.app("fn main() { println(shapes::twice()); }")
        for words in (["explain", "-o"], ["explain", "--html", "-o"], ["build", "-o"], ["build", "--depfile"]):
            for name in ("app/src/main.tn", "base/tenure.toml"):
                self.assertIn("own files", self.tenure(*words, name, "app", status=2).stderr)
        self.assertIn("same file", self.tenure("build", "app", "-o", "x", "--depfile", "x", status=2).stderr)

    def test_a_depfile_that_make_would_misread_is_refused(self) -> None:
        for name in ("a=b.tn", "a;b.tn", "a\nb.tn"):
            self.write(name, HELLO)
            self.assertIn("cannot name", self.tenure("build", name, "-o", "x", "--depfile", "d", status=2).stderr)

    def test_a_library_of_c_in_a_given_folder_is_found_and_tracked(self) -> None:
        self.write("c/seven.c", "int seven(void) { return 7; }")
        self.call("cc", "-shared", "-fPIC", "c/seven.c", "-o", "c/libseven.so")
        self.write("main.tn", '#[link(name = "seven")] extern "C" { fn seven() -> i32; }\n'
                              "fn main() { println(unsafe { seven() }); }\n#[test] fn works() { main(); }")
        self.assertEqual(self.tenure("run", "-L", "c", "main.tn").stdout, "7\n")
        self.tenure("test", "-L", "c", "main.tn")
        self.tenure("build", "--debug", "-L", "c", "main.tn", "--depfile", "d")
        self.assertIn("main: main.tn c/libseven.so\n", self.read("d"))

    def test_make_rebuilds_only_when_an_input_changes(self) -> None:
        self.app("fn main() { println(shapes::twice()); }")
        os.rename(self.folder / "app", self.folder / "my app")
        rule = f"out:\n\t'{TENURE}' build --debug 'my app' -o out --depfile out.d\n-include out.d\n"
        self.write("Makefile", rule.encode())
        self.call("make")
        self.call("make", "--question")
        for name in ("base/src/lib.tn", "my app/tenure.toml"):
            made = (self.folder / "out").stat().st_mtime
            os.utime(self.folder / name, (made + 10, made + 10))
            self.call("make", "--question", status=1)
            os.utime(self.folder / name, (made - 10, made - 10))


class Manifests(PackageTest):
    def test_faults_name_their_place(self) -> None:
        self.write("src/main.tn", HELLO)
        head = '[package]\nname = "a"\n'
        for text, complaint in {
            "[package\n": "tenure.toml:1:9:",
            "[package]\n": "needs a `name`",
            "[package]\nname = 3\n": "tenure.toml:2:8: `name` must be a string",
            head + "[dependences]\n": "tenure.toml:3:2: unknown key `dependences`",
            head + '[dependencies]\nb = "1.0"\n': "tenure.toml:4:5: there is no registry",
            head + "version = 1\n": "`version` must be a string",
            head + '[dependencies]\nb = { path = "b\\u0000" }\n': "`path` has a zero byte",
            head + '[dependencies]\nb = { path = "b", tag = "v1" }\n': "either `path`, or `git`",
            head + '[dependencies]\nb = { path = "b" }\n': "in the dependency `b`: cannot read `b/tenure.toml`",
        }.items():
            self.write("tenure.toml", text)
            self.assertIn(complaint, self.tenure("check", status=2).stderr)

    def test_a_broken_lock_file_is_refused_and_kept(self) -> None:
        self.package("app", main=HELLO)
        for text in ("source = 3\n", "<<<<<<< HEAD\n", "[[source]]\ncommit = '../up'\n"):
            self.write("app/tenure.lock", text)
            self.assertIn("tenure.lock:1:", self.tenure("check", "app", status=2).stderr)
            self.assertEqual(self.read("app/tenure.lock"), text)

    def test_no_package(self) -> None:
        self.assertIn("no `tenure.toml`", self.tenure("run", status=2).stderr)


class Git(PackageTest):
    def release(self, number: int, name: str = "remote") -> None:
        self.package("remote", lib=f"pub const VERSION: i64 = {number};")
        if name != "remote":
            shutil.move(self.folder / "remote", self.folder / name)
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        for words in (["init"], ["add", "."], [*identity, "commit", "-m", "Release"], ["tag", f"v{number}"]):
            self.call("git", *words, within=name)

    def app(self, settings: str = "") -> None:
        self.package("app", f'remote = {{ git = "file://{self.folder}/remote" {settings} }}',
                     main="fn main() { println(remote::VERSION); }")

    def version(self) -> int:
        return int(self.tenure("run", "--interpret", within="app").stdout)

    def test_the_lock_file_pins_the_commit(self) -> None:
        self.release(1)
        self.app()
        self.assertEqual(self.version(), 1)
        self.release(2)
        shutil.rmtree(self.folder / "app/.tenure")
        self.assertEqual(self.version(), 1)
        os.remove(self.folder / "app/tenure.lock")
        self.assertEqual(self.version(), 2)
        shutil.rmtree(self.folder / "remote")
        self.assertEqual(self.version(), 2)

    def test_tags_and_branches(self) -> None:
        self.release(1)
        self.release(2)
        self.call("git", "branch", "stable", within="remote")
        self.call("git", "branch", "v1", within="remote")
        self.release(3)
        for settings, version in ((', tag = "v1"', 1), (', branch = "stable"', 2), ("", 3)):
            self.app(settings)
            self.assertEqual(self.version(), version)

    def test_a_relative_path_leads_from_its_own_manifest(self) -> None:
        self.package("part", 'inner = { git = "vendor" }', lib="pub const VERSION: i64 = inner::VERSION;")
        self.package("app", 'outer = { git = "vendor" }\npart = { path = "../part" }',
                     main="fn main() { println(outer::VERSION * 10 + part::VERSION); }")
        self.release(1, "app/vendor")
        self.release(2, "part/vendor")
        self.tenure("check", "app")
        locked = self.read("app/tenure.lock")
        self.assertEqual(self.version(), 12)
        self.assertEqual(self.read("app/tenure.lock"), locked)

    def test_a_failed_fetch_leaves_nothing(self) -> None:
        self.release(1)
        self.app(', rev = "--help"')
        self.assertIn("no branch, tag or commit `--help`", self.tenure("check", "app", status=2).stderr)
        self.assertEqual(os.listdir(self.folder / "app/.tenure"), [])
        self.assertFalse((self.folder / "app/tenure.lock").exists())
