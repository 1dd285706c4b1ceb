"""Images make a run faster, and never make it different, whatever has changed or been damaged since they were made."""

import os
import pty
import random
import re
import resource
import shutil
import signal
import stat
import subprocess
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import BUILD, CC, CLARET, FEWER_EXTENSIONS, TESTS, run, sdk, x64_only

FIRST = "42 1000 text 7 8"
SECOND = "started 43 1000 text 7 16"


def library(version):
    return sdk.build([TESTS / "cli" / "images_library.cs"], BUILD / "programs" / f"images-{version}",
                     flags=["-target:library", f"-define:{version}", "-nowarn:CA2255"])


class Fixture(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.cache = self.folder / "cache"
        built = sdk.build([TESTS / "cli" / "images_app.cs"], BUILD / "programs",
                          flags=[f"-reference:{library('FIRST')}"])
        for path in (built, built.with_suffix(".runtimeconfig.json"), library("FIRST")):
            shutil.copy(path, self.folder)
        self.app = self.folder / built.name

    def claret(self, *arguments, **variables):
        return run(*arguments, **({"XDG_CACHE_HOME": str(self.cache)} | variables))

    def check(self, expected, *options, arguments=(), **variables):
        """Returns the figures of --stats: the methods compiled and linked, and how many of those were final."""
        result = self.claret("--stats", *options, self.app, *arguments, **variables)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertRegex(result.stdout, f"^{expected}")
        linked, final = re.search(r"images: +(\d+) methods, (\d+)", result.stderr).groups()
        return int(re.search(r"baseline: +(\d+)", result.stderr)[1]), int(linked), int(final)

    def images(self):
        return sorted(self.cache.glob("claret/images/*"))


class Staleness:
    """For each way of having an image that `prepare` provides."""

    def test_optimized_code_is_used(self):
        self.prepare()
        compiled, _, final = self.check(FIRST)
        self.assertLess(compiled, 20)
        self.assertGreater(final, 0)

    def test_a_dependency_changes_under_the_same_name_and_time(self):
        self.prepare()
        path = self.folder / "images_library.dll"
        before = path.stat()
        path.write_bytes(library("SECOND").read_bytes())
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        self.check(SECOND)
        self.check(SECOND)

    def test_a_dependency_is_patched_and_keeps_its_mvid(self):
        self.prepare()
        path = self.folder / "images_library.dll"
        body = bytes([0x1F, 42, 0x2A])  # ldc.i4.s 42, ret
        self.assertEqual(path.read_bytes().count(body), 1)
        path.write_bytes(path.read_bytes().replace(body, bytes([0x1F, 99, 0x2A])))
        self.check("99 1000")

    def test_a_load_context_binds_another_version(self):
        self.prepare()
        for version, expected in 2 * [("SECOND", SECOND), ("FIRST", FIRST)]:
            self.check(expected, arguments=["plugin", library(version).parent])

    def test_a_copy_in_a_load_context_loads_nothing_into_the_default_one(self):
        self.prepare()
        self.check(rf"{FIRST} \w+\nFalse", arguments=["plugin", library("FIRST").parent])

    def test_a_static_readonly_has_another_value_and_class(self):
        self.prepare()
        self.check("42 5000 1.2 7 8", FACTOR="5")
        self.check(FIRST)

    def test_the_isa_is_lowered(self):
        self.prepare()
        self.assertEqual(self.check(f"{FIRST} False", **FEWER_EXTENSIONS)[2], 0)

    @x64_only
    def test_rare_extensions_may_differ(self):
        self.prepare()
        self.assertRegex(self.claret(self.app, "rare").stdout, "^(True|False)$")
        self.assertGreater(self.check(FIRST, DOTNET_EnableVAES="0")[2], 0)
        self.check("False", arguments=["rare"], DOTNET_EnableVAES="0")

    def test_being_in_an_image_loads_nothing(self):
        self.prepare()
        self.check("False", arguments=["loaded"])

    def test_stack_traces_name_inlined_methods(self):
        self.prepare()
        self.assertRegex(self.claret(self.app, "throw").stderr, r"at Library.Fail\(\)[^\n]*\n +at Program.Throw\(\)")

    def test_stress_modes_use_it(self):
        self.prepare()
        self.assertGreater(self.check("150", "--gc-stress=sites", "--verify-heap", arguments=["recurse"])[1], 0)

    def test_damage(self):
        generator = random.Random(1)
        path = self.prepare()
        whole = path.read_bytes()
        holed = bytearray(whole)
        for _ in range(6):
            holed[generator.randrange(len(whole))] ^= 1 << generator.randrange(8)
        half = len(whole) // 2
        for damaged in (b"", whole[:40], whole[:half], whole + b"x", holed, whole[:half].ljust(len(whole), b"\0"),
                        whole[:half] + generator.randbytes(len(whole) - half), b"claretim" + bytes(5000)):
            shutil.rmtree(self.cache, ignore_errors=True)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(damaged)
            self.check(FIRST)


class Cache(Staleness, Fixture):
    def prepare(self):
        self.check(FIRST)
        return self.cache_of_app()[0]

    def cache_of_app(self):
        return [path for path in self.images() if path.name.startswith(self.app.name)]

    def test_only_the_owner_can_read_it(self):
        image = self.prepare()
        self.assertEqual([stat.S_IMODE(path.stat().st_mode) for path in (image, image.parent)], [0o600, 0o700])

    def test_an_image_that_anyone_could_write_is_not_used(self):
        self.prepare().chmod(0o666)
        self.assertEqual(self.check(FIRST)[2], 0)

    def test_twenty_processes_share_an_empty_cache(self):
        with ThreadPoolExecutor(20) as pool:
            list(pool.map(lambda _: self.check(FIRST), range(20)))
        self.assertEqual({path.suffix for path in self.images()}, {".image"})
        self.assertLess(self.check(FIRST)[0], 20)

    def test_the_writer_is_killed_or_the_disk_is_full(self):
        shim = self.folder / "disk.so"
        subprocess.run([CC, "-shared", "-fPIC", TESTS / "cli" / "images_disk.c", "-o", shim], check=True)
        self.check(FIRST, LD_PRELOAD=str(shim), DISK="full")
        self.assertEqual(self.images(), [])
        self.assertEqual(self.claret(self.app, LD_PRELOAD=str(shim), DISK="kill").returncode, -signal.SIGKILL)
        self.assertEqual([path.suffix for path in self.images()], [".part"])
        self.test_optimized_code_is_used()

    def test_a_limit_on_file_size_costs_only_speed(self):
        result = subprocess.run([CLARET, self.app], env=sdk.clean_environment() | {"XDG_CACHE_HOME": str(self.cache)},
                                capture_output=True, restore_signals=True,
                                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)))
        self.assertEqual((result.returncode, self.images()), (0, []))

    def test_the_longest_unused_make_room(self):
        folder = self.cache / "claret" / "images"
        folder.mkdir(parents=True)
        for age, name in enumerate(["newer", "older"], 1):
            (folder / name).write_bytes(bytes(600_000))
            os.utime(folder / name, (1e9 - age, 1e9 - age))
        self.check(FIRST, "--cache-limit=1")
        self.assertEqual({path.name for path in self.images()} - {self.cache_of_app()[0].name}, {"newer"})

    def test_an_accessor_finds_its_type_by_name_in_each_run(self):
        first, second = library("FIRST").parent, library("SECOND").parent
        (self.folder / "images_library.dll").unlink()
        self.check("started 42", arguments=["accessor", first, second])
        self.assertTrue(self.cache_of_app())
        self.check("started 43", arguments=["accessor", second, first])

    def test_a_run_under_stress_leaves_the_next_as_it_was(self):
        self.check(FIRST, "--gc-stress=sites")
        self.assertEqual(self.images(), [])

    def test_options_that_turn_it_off(self):
        for option in ("--no-image", "--tier=baseline", "--verify-jit", "--jit-stress=1"):
            self.assertEqual(self.check("150", option, arguments=["recurse"])[1], 0)
        self.assertEqual(self.check(FIRST, DOTNET_ReadyToRun="0")[1], 0)
        self.assertEqual(self.images(), [])

    def test_programs_share_what_the_framework_image_would_hold(self):
        self.assertGreater(self.check(FIRST, "--guard-calls")[0], 300)
        self.app = self.app.rename(self.folder / "other.dll")
        (self.folder / "images_app.runtimeconfig.json").rename(self.folder / "other.runtimeconfig.json")
        self.assertGreater(self.check(FIRST, "--guard-calls")[1], 300)

    def test_the_command_shows_and_clears_it(self):
        self.prepare()
        self.assertRegex(self.claret("cache").stdout, rf"folder: {self.cache}/claret\nimages: 1, 0\.\d MB of at most")
        self.assertEqual(self.claret("cache", "purge").returncode, 2)
        self.assertEqual(self.claret("cache", "clear").returncode, 0)
        self.assertIn("images: 0, 0.0 MB", self.claret("cache").stdout)


class Precompiled(Staleness, Fixture):
    def claret(self, *arguments, **variables):
        return run(*arguments, **variables)

    def prepare(self):
        result = run("precompile", self.app, "--")
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertRegex(result.stdout, f"^{FIRST}")
        return self.app.with_suffix(".image")

    def test_without_training_nothing_of_the_program_runs(self):
        shutil.copy(library("SECOND"), self.folder)
        result = run("precompile", self.app)
        self.assertEqual((result.returncode, result.stdout), (0, ""))
        self.assertRegex(result.stderr, r"^claret: wrote .*images_app.image: [\d.]+ MB, with \d+ methods\n$")
        self.check(SECOND)

    def test_hash_seeds_are_fixed_under_stress_and_only_then(self):
        def distinct_hashes(*options):
            runs = [run(*options, self.app, "hash").stdout.split() for _ in range(2)]
            return [len(set(hashes)) for hashes in zip(*runs)]

        for options in ([], ["--gc-stress=sites"]):
            self.assertEqual(run("precompile", *options, self.app, "--", "hash").returncode, 0)
            self.assertEqual(distinct_hashes(), [2, 2])
            self.assertEqual(distinct_hashes("--gc-stress=sites"), [1, 1])

    def test_provisional_code_moves_up_when_it_is_hot(self):
        run("precompile", self.app)
        self.assertNotRegex(run("--stats", self.app).stderr, r"optimized: +0 methods")

    def test_calls_in_tail_position_are_jumps(self):
        run("precompile", self.app)
        self.check("50000000", arguments=["recurse", "50000000"])

    def test_progress_is_shown_on_a_terminal(self):
        controller, terminal = pty.openpty()
        subprocess.run([CLARET, "precompile", self.app], env=sdk.clean_environment(), stderr=terminal, check=True)
        self.assertRegex(os.read(controller, 10000).decode(), r"\rclaret: compiled \d+ of \d+ methods")
        os.close(controller)
        os.close(terminal)

    def test_a_training_run_that_crashes_leaves_the_former_image(self):
        before = self.prepare().read_bytes()
        result = run("precompile", self.app, "--", "throw")
        self.assertEqual(result.returncode, 1)
        self.assertIn("the training run was ended by a signal", result.stderr)
        self.assertEqual(self.app.with_suffix(".image").read_bytes(), before)


class StartUp(Fixture):
    def test_the_framework_image_serves_a_first_run(self):
        compiled, linked, _ = self.check("150", arguments=["recurse"])
        self.assertGreater(linked, 5 * compiled)

    def test_icu_and_event_sources_wait_until_they_are_needed(self):
        self.check("icu: False True\nsources: False True", arguments=["lazy"])


if __name__ == "__main__":
    unittest.main()
