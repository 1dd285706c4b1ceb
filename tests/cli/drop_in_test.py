"""`claret exec COMMAND`: .NET's own hosts start claret. The dynamic loader's log says what each process mapped."""

import hashlib
import json
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import check_test
import published_app
from harness import BUILD, CLARET, FRAMEWORK, TESTS, probe, run, sdk
from inputs_test import bundle, launcher


class DropIn(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.variables = {"XDG_CACHE_HOME": str(self.folder / "cache"), "CLARET_OPTIONS": "--no-image"}

    def claret(self, *arguments, **variables):
        return run(*arguments, **self.variables | variables)

    def on_claret(self, *command, status=0):
        """Returns the output, and the names of the programs that started a runtime."""
        logs = Path(tempfile.mkdtemp(dir=self.folder))
        result = self.claret("exec", *command, LD_DEBUG="files", LD_DEBUG_OUTPUT=str(logs / "log"))
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        programs = []
        for log in logs.iterdir():
            text = log.read_text()
            libraries = [Path(path).resolve() for path in re.findall(r"calling init: (.*)", text)]
            self.assertEqual([path for path in libraries if re.match("lib(coreclr|clr)", path.name)], [])
            if BUILD / "libclaret.so.1" in libraries:
                programs.append(Path(re.findall(r"initialize program: (.*)", text)[-1]).name)
        self.assertTrue(programs)
        return result.stdout, programs

    def write_program(self, path, contents):
        path.write_bytes(contents)
        path.chmod(0o755)
        return path

    def test_dotnet_on_the_path_and_by_its_full_path(self):
        for dotnet in ["dotnet", sdk.dotnet()]:
            self.assertEqual(self.on_claret(dotnet, probe()), ("42\n", ["dotnet"]))

    def test_the_private_root_needs_no_auditor(self):
        self.assertEqual(self.on_claret("env", "-u", "LD_AUDIT", "dotnet", probe())[0], "42\n")

    def test_children_and_exec_within_exec(self):
        script = f"dotnet {probe()}; {CLARET} exec dotnet {probe()}; {CLARET} {probe()}"
        self.assertEqual(self.on_claret("sh", "-c", script), ("42\n" * 3, ["dotnet"] * 2))
        self.assertEqual(len(list((self.folder / "cache/claret/roots").iterdir())), 1)

    def test_the_exit_code(self):
        self.on_claret("dotnet", sdk.build([TESTS / "cli/embedded.cs"], BUILD / "programs"), "fail", status=7)

    def test_launchers_and_bundles(self):
        built = published_app.lay_out(self.folder / "built").parent
        for name, contents in [("launcher", launcher("built/published.dll")), ("bundle", bundle(built)),
                               ("extracted", bundle(built, extracts=True))]:
            with self.subTest(name):
                self.variables["DOTNET_BUNDLE_EXTRACT_BASE_DIR"] = str(self.folder / "extractions")
                self.assertEqual(self.on_claret(self.write_program(self.folder / name, contents), "native"),
                                 ("21\n", [name]))

    def test_a_bundle_with_coreclr_linked_in(self):
        host = sdk.newest("packs/Microsoft.NETCore.App.Host.*/10.*/runtimes/*/native/singlefilehost").read_bytes()
        host = host.replace(hashlib.sha256(b"foobar").hexdigest().encode(), b"published.dll".ljust(64, b"\0"))
        with mock.patch("inputs_test.launcher", return_value=host):
            contents = bundle(published_app.lay_out(self.folder / "built").parent)
        result = self.claret("--stats", "exec", self.write_program(self.folder / "app", contents), "native")
        self.assertEqual(result.stdout, "21\n")
        self.assertIn("claret statistics", result.stderr)

    def test_a_self_contained_application(self):
        for path in FRAMEWORK.iterdir():
            if path.name.endswith((".dll", ".so")):
                (self.folder / path.name).symlink_to(path)
        shutil.copy(sdk.newest("host/fxr/10.*/libhostfxr.so"), self.folder)
        shutil.copy(probe(), self.folder)
        included = [{"name": "Microsoft.NETCore.App", "version": FRAMEWORK.name}]
        (self.folder / "probe.runtimeconfig.json").write_text(
            json.dumps({"runtimeOptions": {"includedFrameworks": included}}))
        self.assertEqual(self.on_claret(self.write_program(self.folder / "app", launcher("probe.dll")))[0], "42\n")

    def test_a_host_that_uses_hostfxr(self):
        host = self.folder / "foreign_host"
        subprocess.run(["cc", TESTS / "cli/foreign_host.c", "-o", host], check=True)
        assembly = sdk.build([TESTS / "cli/embedded.cs"], BUILD / "programs")
        output, _ = self.on_claret(host, sdk.newest("host/fxr/10.*/libhostfxr.so"),
                                   assembly.with_suffix(".runtimeconfig.json"), assembly)
        self.assertEqual(output, "42\n")

    def test_build_and_test_a_new_xunit_project(self):
        self.variables |= {"DOTNET_CLI_TELEMETRY_OPTOUT": "1", "DOTNET_NOLOGO": "1", "CLARET_OPTIONS": ""}
        project = self.folder / "Fresh"
        self.on_claret("dotnet", "new", "xunit", "--no-restore", "--output", project)
        self.assertIn("csc", self.on_claret("dotnet", "build", project)[1])
        output, programs = self.on_claret("dotnet", "test", "--no-build", project)
        self.assertRegex(output, r"Passed!.*Passed: +1,")
        self.assertGreaterEqual(len(programs), 3)  # the command, the runner and the test host

    def test_check_reaches_a_child(self):
        holes = check_test.build(optimize=True)
        self.assertEqual(self.claret("check", "exec", "dotnet", holes).returncode, 0)
        result = self.claret("check", "exec", "sh", "-c", f"dotnet {holes} {check_test.CASES[0][1]}")
        self.assertEqual(result.returncode, check_test.STATUS, result.stderr)
        self.assertIn(f"holes.cs:{check_test.CASES[0][0]}\n", result.stderr)

    def test_each_process_writes_its_own_profile(self):
        profiles = self.folder / "with space"
        profiles.mkdir()
        script = f"dotnet {probe()}; cd /; dotnet {probe()}"
        result = self.claret("profile", "-o", profiles / "run.collapsed", "--rate=4000", "exec", "sh", "-c", script)
        self.assertEqual((result.returncode, result.stdout, result.stderr), (0, "42\n42\n", ""))
        files = list(profiles.iterdir())
        self.assertEqual(len(files), 2)
        for path in files:
            self.assertRegex(path.name, r"^run\.probe\.\d+\.collapsed$")
            self.assertRegex(path.read_text(), r" \d+\n")

    def test_options_are_inherited(self):
        self.assertIn("claret statistics", self.claret("--stats", "exec", "dotnet", probe()).stderr)

    def test_mistakes(self):
        for arguments, status, words in [
            (["exec", "no-such-command"], 127, "cannot run no-such-command"),
            (["exec", "absent.dll"], 1, "no such file"),
            (["exec", "--depsfile", "a.json", "dotnet"], 2, "are for an assembly"),
            (["profile", "-o", "a.txt", "exec", "dotnet"], 2, "must end in"),
        ]:
            result = self.claret(*arguments)
            self.assertEqual(result.returncode, status)
            self.assertIn(words, result.stderr)
        result = self.claret("exec", "env", "CLARET_OPTIONS=--nonsense", "dotnet", probe())
        self.assertIn("claret: cannot start the runtime: unknown option '--nonsense'", result.stderr)


if __name__ == "__main__":
    unittest.main()
