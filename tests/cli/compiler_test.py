"""The SDK's C# compiler does on claret exactly what it does on the stock runtime."""

import tempfile
import unittest
from pathlib import Path

from harness import CLARET, TESTS, run, sdk


def compile_with(runtime, sources, folder):
    result = run(sdk.compiler(), *sdk.compiler_arguments(sources, folder / "out.dll"), runtime=runtime)
    written = {}
    for path in folder.glob("out.*"):
        written[path.name] = path.read_bytes()
        path.unlink()
    return result, written


class Compiler(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def compare(self, sources):
        expected, expected_files = compile_with(sdk.dotnet(), sources, self.folder)
        actual, actual_files = compile_with(CLARET, sources, self.folder)
        self.assertEqual((actual.returncode, actual.stdout, actual.stderr), (expected.returncode, expected.stdout, ""))
        self.assertTrue(actual_files == expected_files, "the files differ")
        return actual, actual_files

    def test_it_writes_the_same_bytes(self):
        programs = TESTS / "programs"
        _, files = self.compare([programs / "tasks.cs", *sorted(programs.glob("support/*.cs"))])
        self.assertEqual(sorted(files), ["out.dll", "out.pdb"])

    def test_it_reports_the_same_errors(self):
        source = self.folder / "wrong.cs"
        source.write_text('int number = "text";\n')
        result, _ = self.compare([source])
        self.assertIn("error CS0029", result.stdout)


if __name__ == "__main__":
    unittest.main()
