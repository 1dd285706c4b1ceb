"""Running out of something gives an exception or a clear message, and a native crash shows the managed stack."""

import resource
import signal
import tempfile
import unittest

from harness import BUILD, CLARET, TESTS, probe, run, sdk


def program():
    return sdk.build([TESTS / "cli" / "running_out.cs"], BUILD / "programs")


class RunningOut(unittest.TestCase):
    def assert_throws(self, what, *exceptions, **variables):
        result = run(program(), what, **variables)
        self.assertEqual((result.returncode, result.stdout.splitlines()), (0, ["started", *exceptions, "carried on"]),
                         result.stderr)

    def test_heap(self):
        self.assert_throws("heap", "OutOfMemoryException", "OutOfMemoryException", DOTNET_GCHeapHardLimit="2000000")

    def test_the_heaps_range(self):
        self.assert_throws("heap", "OutOfMemoryException", "OutOfMemoryException", DOTNET_GCRegionRange="4000000")
        self.assertEqual(run(probe(), DOTNET_GCRegionRange="1000").stdout, "42\n")

    def test_addresses(self):
        self.assert_throws("addresses", "OutOfMemoryException")

    def test_addresses_for_an_assembly(self):
        self.assert_throws("addresses-for-assembly", "OutOfMemoryException")

    def test_addresses_for_the_cache(self):
        with tempfile.TemporaryDirectory() as cache:
            self.assert_throws("addresses-at-exit", XDG_CACHE_HOME=cache)

    def test_threads(self):
        self.assert_throws("threads", "OutOfMemoryException")

    def test_files(self):
        self.assert_throws("files", "IOException", "FileLoadException")

    def test_addresses_for_the_runtime_itself(self):
        result = run(program(), "addresses-of-runtime")
        self.assertEqual(result.returncode, -signal.SIGABRT)
        self.assertRegex(result.stderr, r"^claret: out of memory")

    def test_addresses_at_the_start(self):
        for mebibytes in (100, 1000, 2000):
            result = run(f"--as={mebibytes << 20}", CLARET, probe(), runtime="prlimit")
            self.assertEqual(result.returncode, 1)
            self.assertRegex(result.stderr, r"cannot start .*: cannot (reserve|map)")


class NativeCrashes(unittest.TestCase):
    def test_a_fault_names_the_library_and_the_managed_callers(self):
        result = run(program(), "fault")
        self.assertEqual(result.returncode, -signal.SIGSEGV)
        # strlen may round the address down.
        self.assertRegex(result.stderr,
                         r"libc\.so.* faulted on address (0x8|0)\.\n +at RunningOut\.strlen.*\n +at RunningOut\.Main")

    def test_so_does_an_abort_inside_malloc(self):
        result = run(program(), "abort")
        self.assertEqual(result.returncode, -signal.SIGABRT)
        self.assertRegex(result.stderr, r"called abort\(\)\.\n +at RunningOut\.free.*\n +at RunningOut\.Main")


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    unittest.main()
