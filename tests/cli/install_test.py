"""What is installed is whole, works wherever it is put, and describes today's commands."""

import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import BUILD, probe, run

COMPLETE = """
source "$1"
COMP_LINE=$2 COMP_POINT=${#2}
_claret "$3"
echo "${COMPREPLY[*]}"
"""


class Install(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory())).resolve()
        result = run("--install", BUILD, "--prefix", "/opt/tools", runtime="cmake", DESTDIR=str(cls.folder / "stage"))
        assert result.returncode == 0, result.stderr
        cls.prefix = (cls.folder / "stage/opt/tools").rename(cls.folder / "moved")
        cls.claret = cls.prefix / "bin/claret"

    def complete(self, line):
        script = self.prefix / "share/bash-completion/completions/claret"
        return run("-c", COMPLETE, "bash", script, line, self.claret, runtime="bash").stdout.split()

    def test_it_runs_from_where_it_was_moved(self):
        self.assertEqual(run(probe(), runtime=self.claret).stdout, "42\n")
        self.assertIn(f"{self.prefix}/lib/claret", run("info", runtime=self.claret).stdout)

    def test_everyone_may_read_it(self):
        self.assertEqual([path for path in self.prefix.rglob("*") if not path.stat().st_mode & 0o004], [])

    def test_no_description_names_the_build(self):
        for path in [*self.prefix.glob("lib/cmake/claret/*"), self.prefix / "lib/pkgconfig/claret.pc"]:
            self.assertNotIn(str(BUILD), path.read_text())

    def test_the_manual_page_has_every_command_and_option(self):
        page = (self.prefix / "share/man/man1/claret.1").read_text().replace("\\-", "-").replace("\\(aq", "'")
        lines = [line for line in run("--help").stdout.splitlines() if line.startswith("  ")]
        self.assertGreater(len(lines), 20)
        for line in lines:
            form, meaning = re.split("  +", line.strip(), maxsplit=1)
            self.assertIn(f".B {form}\n\\&{meaning}\n", page)

    def test_completion(self):
        self.assertEqual(self.complete("claret publ"), ["publish"])
        self.assertEqual(self.complete("claret --tie"), ["--tier="])
        self.assertEqual(self.complete("claret check --tier=b"), ["baseline"])
        self.assertEqual(self.complete("claret --kee"), [])
        self.assertEqual(self.complete(f"claret publish {probe()} --kee"), ["--keep="])
        self.assertEqual(self.complete(f"claret {probe()} --tie"), [])

    def test_the_debian_package_holds_the_same_files(self):
        subprocess.run(["cpack", "-G", "DEB", "--config", BUILD / "CPackConfig.cmake"], cwd=self.folder, check=True,
                       stdout=subprocess.DEVNULL)
        [package] = self.folder.glob("claret_*.deb")
        subprocess.run(["dpkg-deb", "--extract", package, self.folder / "deb"], check=True)
        usr = self.folder / "deb/usr"
        self.assertEqual({path.relative_to(usr) for path in usr.rglob("*")},
                         {path.relative_to(self.prefix) for path in self.prefix.rglob("*")})
        self.assertEqual(run(probe(), runtime=usr / "bin/claret").stdout, "42\n")


if __name__ == "__main__":
    unittest.main()
