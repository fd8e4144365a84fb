"""The three ways to install. No installed compiler may touch the checkout."""

import os
from pathlib import Path

from harness import ROOT, TENURE, ToolTest

BUILD = TENURE.parents[1]


class Install(ToolTest):
    def check_installed(self, prefix: Path) -> None:
        compiler = prefix / "bin/tenure"
        self.assertTrue((prefix / "share/doc/tenure/command-line.md").exists())
        self.call(compiler, "new", "app")
        self.call("strace", "-f", "-e", "trace=%file", "-o", self.folder / "trace", compiler, "build", within="app")
        self.assertNotIn(f"{ROOT}/", self.read("trace"))
        self.assertEqual(self.call(self.folder / "app/build/app").stdout, "Hello, world!\n")

    def package(self, generator: str, pattern: str) -> Path:
        fast = ["-D", "CPACK_DEBIAN_COMPRESSION_TYPE=zstd", "-D", f"CPACK_THREADS={os.cpu_count()}"]
        self.call("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", generator, "-B", self.folder, *fast)
        [package] = self.folder.glob(pattern)
        return package

    def test_cmake_install(self) -> None:
        self.call("cmake", "--install", BUILD, "--prefix", self.folder / "prefix")
        self.check_installed(self.folder / "prefix")

    def test_tarball(self) -> None:
        self.call("tar", "--extract", "--strip-components=1", "--file", self.package("TGZ", "*.tar.gz"))
        self.check_installed(self.folder)

    def test_deb(self) -> None:
        package = self.package("DEB", "*.deb")
        self.assertIn("libc6-dev", self.call("dpkg-deb", "--field", package, "Depends").stdout)
        self.call("dpkg-deb", "--extract", package, "root")
        self.check_installed(self.folder / "root/usr")
