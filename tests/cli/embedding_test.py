"""claret.h, through embedder.c and the examples, and why a plugin will not unload."""

import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import BUILD, CC, FRAMEWORK, TESTS, run, sdk

EXAMPLES = TESTS.parent / "examples" / "embed"
LIBRARY = BUILD / "libclaret.so"
# Once the console has subscribed too, the path goes through the list of handlers.
EVENT_PATH = r"""\[embedded\] cannot be unloaded while this path leads to it:
  static field System.AppContext.UnhandledException -> (.*\n)*.*EventHandler for Tests.Leaks::OnUnhandled
  field _target -> Tests.Leaks
  its type -> \[embedded\]
"""


def plugin():
    return sdk.build([TESTS / "cli" / "embedded.cs"], BUILD / "programs")


def output_of(*command, **variables):
    return subprocess.check_output(command, env=os.environ | variables, text=True)


class Interface(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.plugin = plugin()
        cls.host = cls.plugin.with_name("embedder")
        output_of(CC, "-Wall", "-Werror", "-pthread", "-I", TESTS.parent / "include", "-I", TESTS.parent / "src",
                  TESTS / "cli" / "embedder.c", LIBRARY, f"-Wl,-rpath,{BUILD}", "-o", cls.host)

    def passes(self, case, *arguments, options="", **variables):
        result = run(case, self.plugin, *arguments, runtime=self.host, CLARET_OPTIONS=options, **variables)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result

    def test_calls(self):
        for options in ["", "--tier=optimized --verify-jit --verify-heap", "--shadow-stack=software --guard-calls"]:
            for case in ["values", "objects", "exceptions"]:
                with self.subTest(case=case, options=options):
                    self.passes(case, options=options)

    def test_calls_under_stress(self):
        self.passes("objects", options="--gc-stress=sites")

    def test_mistakes_are_errors_and_leave_no_option_behind(self):
        self.assertEqual(self.passes("mistakes").stderr, "")

    def test_the_interface_of_coreclr(self):
        self.passes("coreclr", FRAMEWORK, TRUSTED=":".join(map(str, [self.plugin, *FRAMEWORK.glob("*.dll")])))

    def test_any_thread(self):
        self.passes("threads")

    def test_the_hosts_signal_handlers_still_run(self):
        self.passes("signals")

    def test_settings_and_stopping(self):
        options = sdk.RUNTIME_CONFIG["runtimeOptions"] | {"configProperties": {"from.file": "two"}}
        with tempfile.NamedTemporaryFile("w") as config:
            json.dump({"runtimeOptions": options}, config)
            config.flush()
            result = self.passes("settings", config.name)
        self.assertEqual(result.stdout, "goodbye\nthe host goes on\n")
        self.assertIn("claret statistics", result.stderr)

    def test_a_forgotten_event_handler_is_named(self):
        self.assertRegex(self.passes("leak", "Subscribe").stdout, f"^{EVENT_PATH}still there\n$")

    def test_other_holders_are_named(self):
        for method, words in [
            ("KeepType", "element [0].Item2 -> System.RuntimeType"),
            ("KeepLocally", "of thread 1 -> "),
            ("Linger", "(sleeper), which is running Tests.Leaks::Sleep -> [embedded]"),
            ("Refuse", "not now\ngone\n"),
        ]:
            with self.subTest(method):
                self.assertIn(words, self.passes("leak", method).stdout)


class Option(unittest.TestCase):
    def explain(self, *arguments):
        return run("--explain-unload", plugin(), *arguments).stderr

    def test_it_reports_once_after_several_collections(self):
        self.assertRegex(self.explain("leak", "10"), f"^claret: {EVENT_PATH}end of Main\n$")

    def test_it_reports_at_exit(self):
        self.assertRegex(self.explain("leak", "0"), f"^end of Main\nclaret: {EVENT_PATH}$")

    def test_it_is_silent_about_a_sound_unload(self):
        for collections in ["0", "10"]:
            self.assertEqual(self.explain("sound", collections), "end of Main\n")


class Library(unittest.TestCase):
    def test_it_exports_only_its_interfaces(self):
        declared = re.findall(r"^CLARET_API .*?(\w+)\(", (TESTS.parent / "include/claret.h").read_text() +
                              (TESTS.parent / "src/embed/coreclr.h").read_text(), re.MULTILINE)
        self.assertCountEqual(output_of("nm", "-D", "--defined-only", "-j", LIBRARY).split(), declared)

    def test_its_thread_local_storage_fits_what_the_c_library_keeps_for_dlopen(self):
        [line] = [line for line in output_of("readelf", "-lW", LIBRARY).splitlines() if line.split()[:1] == ["TLS"]]
        self.assertLess(int(line.split()[5], 16), 1024)

    def test_the_header_is_c99(self):
        output_of(CC, "-std=c99", "-pedantic", "-Wall", "-Werror", "-fsyntax-only", TESTS.parent / "include/claret.h")


class Examples(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.prefix = cls.folder / "prefix"
        output_of("cmake", "--install", BUILD, "--prefix", cls.prefix)
        output_of("cmake", "-S", EXAMPLES, "-B", cls.folder, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={cls.prefix}")
        output_of("cmake", "--build", cls.folder)
        cls.plugin = cls.folder / "greeter.dll"
        arguments = sdk.compiler_arguments([EXAMPLES / "greeter.cs"], cls.plugin)
        output_of(sdk.dotnet(), sdk.compiler(), "-target:library", *arguments)

    def check_host(self, host):
        result = run(self.plugin, runtime=host, LD_LIBRARY_PATH=str(self.prefix / "lib"))
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        self.assertEqual(result.stdout, "log: greeting number 1\nHello, C!\ncaught System.ArgumentException\n")

    def test_host_built_with_cmake(self):
        self.check_host(self.folder / "host")

    def test_host_built_with_pkg_config(self):
        flags = output_of("pkg-config", "--cflags", "--libs", "claret", PKG_CONFIG_PATH=self.prefix / "lib/pkgconfig")
        output_of(CC, EXAMPLES / "host.c", *flags.split(), "-o", self.folder / "plain-host")
        self.check_host(self.folder / "plain-host")

    def test_a_thousand_reloads_keep_memory_flat(self):
        original = self.plugin.read_bytes()
        changing = self.folder / "changing.dll"
        changing.write_bytes(original)
        usage = {}
        # Optimizing the framework's methods takes about a megabyte, at moments that vary from run to run.
        environment = sdk.clean_environment() | {"CLARET_OPTIONS": "--tier=baseline"}
        with subprocess.Popen([self.folder / "reload", changing], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              text=True, env=environment) as host:
            self.assertEqual(host.stdout.readline(), "running the first version\n")
            for count in range(1, 1001):
                changing.write_bytes(original.replace("first".encode("utf-16-le"), f"{count:05}".encode("utf-16-le")))
                self.assertEqual(host.stdout.readline(), f"running the {count:05} version\n")
                if count in (300, 1000):
                    process = Path(f"/proc/{host.pid}")
                    resident = int(re.search(r"VmRSS:\s+(\d+)", (process / "status").read_text())[1])
                    usage[count] = resident, len(list((process / "fd").iterdir()))
        self.assertEqual(host.returncode, 0)
        self.assertLess(usage[1000][0] - usage[300][0], 256, "kilobytes")
        self.assertEqual(usage[1000][1], usage[300][1])


if __name__ == "__main__":
    unittest.main()
