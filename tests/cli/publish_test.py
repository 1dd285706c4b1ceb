"""A published executable runs alone, and keeps what a JIT compiler makes possible."""

import re
import shutil
import tempfile
import unittest
from pathlib import Path

import published_app
from harness import BUILD, FEWER_EXTENSIONS, FRAMEWORK, TESTS, probe, run, sdk


class Publish(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory())).resolve()
        cls.plugin = sdk.build([TESTS / "cli" / "published_plugin.cs"], BUILD / "published")
        assembly = published_app.lay_out(cls.folder / "built")
        cls.app = cls.publish(assembly, "app")
        cls.wider = cls.publish(assembly, "wider", "--keep=System.Net.P?ng", f"--plugin={cls.plugin}", "--stats",
                                "--", "emit")
        cls.bare = cls.publish(assembly, "bare", "--no-image")
        shutil.rmtree(assembly.parent)

    @classmethod
    def publish(cls, assembly, name, *options):
        result = run("publish", assembly, "-o", cls.folder / name, *options)
        assert result.returncode == 0, result.stderr
        return cls.folder / name

    def start(self, *arguments, app=None, **variables):
        nowhere = {name: "/nonexistent" for name in ("DOTNET_ROOT", "DOTNET_ROOT_ARM64")}
        return run(*arguments, runtime=app or self.app, **nowhere, **variables)

    def answer(self, *arguments, app=None):
        result = self.start(*arguments, app=app)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout.strip()

    def test_it_maps_nothing_of_the_install(self):
        maps = self.answer("maps")
        self.assertIn(str(self.app), maps)
        self.assertNotIn(str(FRAMEWORK), maps)
        self.assertNotRegex(maps, re.escape(str(BUILD)) + "/(?!root/)")  # a cross build has its C library there

    def test_all_arguments_are_the_applications(self):
        self.assertEqual(self.answer("arguments", "--help", "two words"), "arguments|--help|two words app")

    def test_what_lay_beside_the_application_is_inside(self):
        for question, wanted in [("setting", "a=b"), ("native", "21"), ("satellite", "fr"),
                                 ("line", published_app.line_number()), ("emit", "7")]:
            self.assertEqual(self.answer(question), wanted)

    def test_its_folder_is_where_it_is_now(self):
        (self.folder / "elsewhere").mkdir()
        moved = Path(shutil.copy(self.app, self.folder / "elsewhere"))
        self.assertEqual(self.answer("location", app=moved), f"[{moved.parent}/published.dll] {moved.parent}/")

    def test_assemblies_named_in_strings_are_packed(self):
        self.assertEqual(self.answer("by-name"), "True")
        self.assertEqual(self.answer("forwarded"), "System.Net.Mail")

    def test_further_assemblies_are_packed_on_request(self):
        for arguments, wanted in [(("load", "System.Net.Ping"), "True"), (("plugin", self.plugin), "5")]:
            self.assertIn("FileNotFoundException", self.start(*arguments).stderr)
            self.assertEqual(self.answer(*arguments, app=self.wider), wanted)

    def test_options_are_baked_in_or_come_from_the_environment(self):
        self.assertEqual(self.start("emit").stderr, "")
        self.assertIn("collector:", self.start("emit", app=self.wider).stderr)
        self.assertIn("collector:", self.start("emit", CLARET_OPTIONS="--stats").stderr)

    def test_the_image_saves_compiling_and_training_saves_more(self):
        def compiled(app):
            result = self.start("emit", app=app, CLARET_OPTIONS="--stats")
            self.assertEqual(result.stdout, "7\n")
            return int(re.search(r"baseline: +(\d+)", result.stderr)[1])

        self.assertLess(compiled(self.app), compiled(self.bare) / 2)
        self.assertLess(compiled(self.wider), compiled(self.app))

    def test_an_image_for_another_processor_is_passed_over(self):
        self.assertEqual(self.start("native", **FEWER_EXTENSIONS).stdout, "21\n")

    def test_claret_runs_it_too(self):
        self.assertEqual(run(self.app, "native").stdout, "21\n")

    def test_a_small_program_stays_small(self):
        source = BUILD / "smallest" / "smallest.cs"  # alone, since all in its folder is packed
        source.parent.mkdir(exist_ok=True)
        source.write_text("System.Console.WriteLine(42);")
        small = self.publish(sdk.build([source], source.parent), "small")
        self.assertEqual(self.answer(app=small), "42")
        self.assertLess(small.stat().st_size, 15_000_000)

    def test_damage_is_reported(self):
        whole = self.app.read_bytes()
        for damaged in (whole[:len(whole) // 2], whole[:-32] + b"\xff" * 16 + whole[-16:]):
            copy = Path(shutil.copy(self.app, self.folder / "damaged"))
            copy.write_bytes(damaged)
            result = self.start("emit", app=copy)
            self.assertEqual(result.returncode, 1)
            self.assertIn("cut short or damaged", result.stderr)

    def test_mistakes_are_named(self):
        output = self.folder / "unwritten"
        notes = self.folder / "notes.txt"
        notes.write_text("mine")
        library = FRAMEWORK / "System.Linq.dll"
        for arguments, code, message in [
            ((probe(),), 2, "needs -o"),
            ((probe(), "extra", "-o", output), 2, "go after '--'"),
            ((library, "-o", output), 1, "it is a library"),
            ((probe(), "-o", output, "--keep=Absent"), 1, "a name like 'Absent'"),
            ((probe(), "-o", output, "--"), 1, "nothing to train"),
            ((probe(), "-o", notes), 1, "is not an executable"),
            ((probe(), "-o", output / "app"), 1, "cannot write"),
        ]:
            result = run("publish", "--no-image", *arguments)
            self.assertEqual(result.returncode, code, result.stderr)
            self.assertIn(message, result.stderr)
        self.assertFalse(output.exists())
        self.assertEqual(notes.read_text(), "mine")


if __name__ == "__main__":
    unittest.main()
