"""An application that cannot start gets a message that names the cause, and status 1."""

import shutil
import tempfile
import unittest
from pathlib import Path

from harness import BUILD, FRAMEWORK, TARGET, TESTS, probe, run, sdk


class BrokenInput(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        self.assembly = Path(shutil.copy(probe(), self.folder))
        self.config = Path(shutil.copy(probe().with_suffix(".runtimeconfig.json"), self.folder))

    def assert_refused(self, cause, **variables):
        result = run(self.assembly, **variables)
        self.assertEqual((result.returncode, result.stdout), (1, ""), result.stderr)
        self.assertRegex(result.stderr, f"(?s)^claret: cannot start .*probe.dll: .*{cause}")

    def test_the_unbroken_copy_runs(self):
        self.assertEqual(run(self.assembly).stdout, "42\n")

    def test_missing_assembly(self):
        self.assembly.unlink()
        self.assert_refused("no such file")

    def test_damaged_assembly(self):
        whole = self.assembly.read_bytes()
        for damaged in (b"", b"plain text\n" * 100, whole[:100], whole[:1000], whole.replace(b"BSJB", b"JUNK")):
            with self.subTest(size=len(damaged)):
                self.assembly.write_bytes(damaged)
                self.assert_refused(r"\w")

    def test_an_assembly_for_one_processor_runs_only_there(self):
        for target in ("x64", "arm64"):
            built = sdk.build([TESTS / "cli" / "probe.cs"], BUILD / "programs" / target, flags=[f"-platform:{target}"])
            shutil.copy(built, self.assembly)
            if target == TARGET:
                self.assertEqual(run(self.assembly).stdout, "42\n")
            else:
                self.assert_refused("built for another processor")

    def test_library(self):
        shutil.copy(FRAMEWORK / "System.Web.HttpUtility.dll", self.assembly)
        self.assert_refused("[Ee]ntry point")

    def test_malformed_configuration(self):
        self.config.write_text('{"runtimeOptions": ')
        self.assert_refused("runtimeconfig.json")

    def test_configuration_past_its_limits(self):
        usual = self.config.read_text()[1:]
        self.config.write_text('{"deep": ' + "[" * 60 + "]" * 60 + "," + " " * (1 << 20) + usual)
        self.assertEqual(run(self.assembly).stdout, "42\n")
        self.config.write_text('{"deep": ' + "[" * 70 + "]" * 70 + "," + usual)
        self.assert_refused("runtimeconfig.json nests deeper than the limit of 64")
        with self.config.open("wb") as sparse:
            sparse.truncate(65 << 20)
        self.assert_refused("runtimeconfig.json is larger than the limit of 64 MiB")

    def test_malformed_dependencies(self):
        self.assembly.with_suffix(".deps.json").write_text("[1,")
        self.assert_refused("deps.json")

    def test_unsupported_framework(self):
        self.config.write_text(self.config.read_text().replace("10.0.0", "99.0.0"))
        self.assert_refused("Microsoft.NETCore.App 99.0")

    def test_empty_install(self):
        self.assert_refused("DOTNET_ROOT", DOTNET_ROOT=str(self.folder), DOTNET_ROOT_ARM64=str(self.folder))


if __name__ == "__main__":
    unittest.main()
