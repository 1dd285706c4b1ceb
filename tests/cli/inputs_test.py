"""claret runs what people have on disk: launchers, single-file bundles and C# files."""

import hashlib
import struct
import tempfile
import unittest
import zlib
from pathlib import Path

import published_app
from harness import probe, run, sdk

ASSEMBLY, NATIVE, CONFIGURATION, SYMBOLS = 1, 2, 4, 5
BUNDLE_MARK = bytes.fromhex("8b1202b96a612038727b930214d7a03213f5b9e6efae3318ee3b2dce24b36aae")


def launcher(assembly_name):
    placeholder = hashlib.sha256(b"foobar").hexdigest().encode()
    template = sdk.newest("sdk/10.*/AppHostTemplate/apphost").read_bytes()
    return template.replace(placeholder, assembly_name.encode().ljust(len(placeholder), b"\0"))


def counted(text):
    return bytes([len(text)]) + text.encode()


def bundle(folder, deflates=False, extracts=False, prefix=""):
    """The SDK's format, which the stock launcher confirms below. Its own bundler would take a run of MSBuild."""
    data = launcher("published.dll")
    entries = []
    configuration = b""
    for path in sorted(path for path in folder.rglob("*") if path.is_file()):
        kind = {".dll": ASSEMBLY, ".json": CONFIGURATION, ".pdb": SYMBOLS}.get(path.suffix, NATIVE)
        contents = path.read_bytes()
        deflated = zlib.compress(contents, wbits=-15) if deflates and kind != CONFIGURATION else b""
        data += bytes(-len(data) % 64)
        if kind == CONFIGURATION:
            configuration = struct.pack("<QQ", len(data), len(contents))
        entries.append(struct.pack("<QQQB", len(data), len(contents), len(deflated), kind)
                       + counted(prefix + str(path.relative_to(folder))))
        data += deflated or contents
    header = struct.pack("<III", 6, 0, len(entries)) + counted("identity") + bytes(16) + configuration
    data = data.replace(bytes(8) + BUNDLE_MARK, struct.pack("<Q", len(data)) + BUNDLE_MARK)
    return data + header + struct.pack("<Q", extracts) + b"".join(entries)


class Inputs(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory())).resolve()
        cls.built = published_app.lay_out(cls.folder / "built").parent
        cls.cache = cls.folder / "cache"

    def write(self, name, contents):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(contents)
        path.chmod(0o755)
        return path

    def answer(self, *arguments, **variables):
        result = run(*arguments, XDG_CACHE_HOME=str(self.cache), **variables)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout.strip()

    def assert_refused(self, path, *messages):
        result = run(path, XDG_CACHE_HOME=str(self.cache))
        self.assertEqual((result.returncode, result.stdout), (1, ""))
        for message in messages:
            self.assertIn(message, result.stderr)

    def test_a_launcher_names_its_assembly_whatever_its_own_name(self):
        self.assertEqual(self.answer(self.write("renamed", launcher("built/published.dll")), "native"), "21")
        self.assert_refused(self.write("alone", launcher("absent.dll")), "launcher of absent.dll")

    def test_a_bundle_behaves_as_on_the_stock_runtime(self):
        app = self.write("bundled", bundle(self.built))
        for question in ("arguments", "location", "setting", "satellite", "native"):
            stock = self.answer(question, runtime=app, DOTNET_BUNDLE_EXTRACT_BASE_DIR=str(self.folder / "stock"))
            self.assertEqual(self.answer(app, question), stock)
        self.assertNotIn("libcoreclr", self.answer(app, "maps"))

    def test_a_compressed_bundle(self):
        app = self.write("compressed", bundle(self.built, deflates=True))
        for question, wanted in [("native", "21"), ("satellite", "fr"), ("line", published_app.line_number())]:
            self.assertEqual(self.answer(app, question), wanted)

    def test_a_bundle_that_asks_to_be_extracted(self):
        app = self.write("extracted", bundle(self.built, deflates=True, extracts=True))
        folder = self.cache / "claret" / "bundles" / "identity"
        self.assertEqual(self.answer(app, "location"), f"[{folder}/published.dll] {folder}/")

    def test_bad_bundles(self):
        self.assert_refused(self.write("short", bundle(self.built)[:-9]), "cut short or damaged")
        self.assert_refused(self.write("outside", bundle(self.built, extracts=True, prefix="../")), "damaged")
        self.assert_refused("/bin/sh", "it is a native program")

    def test_a_source_file_is_compiled_when_it_changes(self):
        text = b'#!/usr/bin/env claret\n#:property LangVersion=14\nConsole.WriteLine(args.Length + %d);'
        source = self.write("a, script", text % 10)
        self.assertEqual(self.answer(source, "one"), "11")
        [assembly] = self.cache.glob("claret/programs/a, script-*/*/*.dll")
        before = assembly.stat().st_mtime_ns
        self.assertEqual(self.answer(source), "10")
        self.assertEqual(assembly.stat().st_mtime_ns, before)
        source.write_bytes(text % 20)
        self.assertEqual(self.answer(source), "20")
        self.assertFalse(assembly.exists())

    def test_bad_source_files(self):
        self.assert_refused(self.write("wrong.cs", b"int x = ;"), "wrong.cs(1,9): error", "does not compile")
        self.assert_refused(self.write("needy.cs", b"// A tool.\n#:package Some@1\n"), "'#:package Some@1' needs")

    def test_what_cannot_run_says_what_can(self):
        project = self.write("shop/shop.csproj", b"<Project/>")
        self.assert_refused(project.parent, "a project's folder", "dotnet build")
        output = project.parent / "bin" / "Debug" / "net10.0"
        output.parent.mkdir(parents=True)
        output.symlink_to(self.built)
        self.assert_refused(project, f"claret {output}/published.dll")
        self.assert_refused(self.built, f"claret {self.built}/published.dll")
        library = self.write("shop/library.dll", published_app.satellite().read_bytes())
        self.write("shop/probe.dll", probe().read_bytes())
        self.write("shop/probe.runtimeconfig.json", b"{}")
        self.assert_refused(library, "it is a library", f"claret {library.parent}/probe.dll")


if __name__ == "__main__":
    unittest.main()
