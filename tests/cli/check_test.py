"""`claret check` blames the right line for each hole of holes.cs, and passes their fixed twins."""

import re
import shutil
import subprocess
import tempfile
import unittest

from harness import BUILD, CC, TESTS, run, sdk

SOURCE = TESTS / "cli" / "holes.cs"
STATUS = 70
CASES = [(number, *match.groups()) for number, line in enumerate(SOURCE.read_text().splitlines(), 1)
         if (match := re.search(r"\S // (\w+): (\S+)$", line))]
HEADLINES = {
    "Pointer": "a pointer was used", "Byref": "a byref was moved", "Store": "a reference was stored",
    "Copy": "a reference was stored", "Hidden": "a reference was stored", "Collected": "native code called back",
    "Finalized": "an object was finalized",
}


def build(optimize):
    assembly = sdk.build([SOURCE], BUILD / "programs" / ("holes" if optimize else "holes-debug"), optimize)
    subprocess.run([CC, "-shared", "-fPIC", SOURCE.with_suffix(".c"), "-o", assembly.with_name("libholes.so")],
                   check=True)
    return assembly


class Release(unittest.TestCase):
    optimize = True

    @classmethod
    def setUpClass(cls):
        cls.assembly = build(cls.optimize)

    def test_fixed_twins_pass(self):
        result = run("check", "--verify-jit", "--verify-heap", self.assembly)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        self.assertCountEqual(result.stdout.split(), [name for _, name, _ in CASES])

    def test_each_hole_is_blamed(self):
        for line, name, type_name in CASES:
            with self.subTest(name):
                result = run("check", self.assembly, name)
                self.assertEqual(result.returncode, STATUS, result.stderr)
                headline = HEADLINES[re.match("[A-Z][a-z]+", name)[0]]
                self.assertTrue(result.stderr.startswith(f"GC hole: {headline}"), result.stderr)
                findings = result.stderr[:result.stderr.index("to fix:")]
                self.assertIn(f"Holes::{name} at {SOURCE}:{line}\n", findings)
                self.assertIn(type_name, findings)


class Debug(Release):
    optimize = False


class Symbols(unittest.TestCase):
    def test_a_report_does_without_a_usable_pdb(self):
        with tempfile.TemporaryDirectory() as folder:
            shutil.copytree(build(True).parent, folder, dirs_exist_ok=True)
            for size in (600, 0):
                with open(f"{folder}/holes.pdb", "r+b") as symbols:
                    symbols.truncate(size)
                result = run("check", f"{folder}/holes.dll", "ByrefPastTheEnd")
                self.assertEqual(result.returncode, STATUS, result.stderr)
                self.assertIn("Holes::ByrefPastTheEnd at IL offset", result.stderr)


if __name__ == "__main__":
    unittest.main()
