"""usage: run_cli.py MODULE
Runs a script of tests/cli in a cross build, less the tests that the emulator makes impossible."""

import fnmatch
import resource
import sys
import unittest

import emulated  # noqa: F401 (it puts tests/cli on the path)

IMPOSSIBLE = {
    "*.Examples.*": "they are built with this machine's own compiler",
    "*.test_a_limit_on_file_size_costs_only_speed": "under an emulator, generated code lies in a file",
    "*.test_an_inlined_method_has_its_own_frame": "qemu delivers a signal only at the start of a run of instructions",
    "*.test_gdb_names_managed_frames": "gdb would debug qemu",
    "*.RunningOut.test_addresses*": "qemu ignores a program's limit on addresses",
    "*.RunningOut.test_threads": "qemu ignores a program's limit on addresses",
    "*.test_the_flame_graph_searches_and_zooms_in_a_browser": "make arm64 installs no browser",
}


def possible_tests(suite):
    for test in suite:
        if isinstance(test, unittest.TestSuite):
            yield from possible_tests(test)
        elif reasons := [reason for pattern, reason in IMPOSSIBLE.items() if fnmatch.fnmatch(test.id(), pattern)]:
            print(f"left out: {test.id()}: {reasons[0]}")
        else:
            yield test


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    tests = unittest.TestSuite(possible_tests(unittest.defaultTestLoader.loadTestsFromName(sys.argv[1])))
    sys.exit(0 if tests.countTestCases() and unittest.TextTestRunner().run(tests).wasSuccessful() else 1)
