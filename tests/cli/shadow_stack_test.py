"""--shadow-stack and --guard-calls stop what they should, and nothing else."""

import functools
import re
import resource
import signal
import subprocess
import sys
import unittest

from harness import BUILD, CLARET, TESTS, probe, run, sdk, x64_only

TIERS = ("--tier=tiered", "--tier=optimized")
SOFTWARE = "--shadow-stack=software"
PATHS_SUM = "14014"


def program():
    return sdk.build([TESTS / "cli" / "guarded.cs"], BUILD / "programs")


@functools.cache
def model():
    output = BUILD / "programs" / "shadow_model"
    output.parent.mkdir(exist_ok=True)
    subprocess.run(["cc", "-O1", "-o", output, TESTS / "cli" / "shadow_model.c"], check=True)
    return output


class Guards(unittest.TestCase):
    def assert_stopped(self, result, report):
        self.assertEqual((result.returncode, result.stdout), (-signal.SIGABRT, ""), result.stderr)
        self.assertRegex(result.stderr, report)


class SoftwareShadowStack(Guards):
    def deepest(self, result):
        self.assertEqual(result.returncode, 0, result.stderr)
        deepest, left_over = re.search(r"(\d+) entries at its deepest, (\d+) left over", result.stderr).groups()
        self.assertEqual(left_over, "0")
        return int(deepest)

    def test_every_way_of_leaving_a_frame_keeps_it_balanced(self):
        for tier in TIERS:
            result = run(SOFTWARE, "--guard-calls", "--stats", tier, program(), "paths")
            self.assertIn(self.deepest(result), range(300, 320))
            self.assertEqual(result.stdout.split(), [PATHS_SUM] * 2)

    def test_catching_does_not_deepen_it(self):
        self.assertLess(self.deepest(run(SOFTWARE, "--stats", program(), "many")), 100)

    def test_an_overwritten_return_address_is_neither_returned_to_nor_unwound_through(self):
        for tier in TIERS:
            for attack in ("return", "unwind"):
                with self.subTest(tier=tier, attack=attack):
                    self.assert_stopped(run(SOFTWARE, tier, program(), attack),
                                        r"return address was overwritten.*\n +at Guarded\.Overwrite.*\n"
                                        r" +at Guarded\.CallOverwrite(.|\n)*at Guarded\.Main")

    def test_programs_behave_as_without_it(self):
        names = ["exception-order", "exit-stack-overflow", "faults", "il-tail-calls", "long-loops", "native-calls",
                 "thread-abort", "unloading"]
        result = run(TESTS / "tools" / "run_programs.py", "--build", BUILD, "--runtime",
                     f"{CLARET} {SOFTWARE} --guard-calls", *names, runtime=sys.executable)
        self.assertEqual(result.returncode, 0, result.stdout)


class GuardedCalls(Guards):
    def test_only_real_entries_are_reached(self):
        in_victim = r".*\n.*offset 0x8 of the code of Guarded::Victim"
        reports = {
            "middle": "not a managed function pointer" + in_victim,
            "forged-cell": "not a managed function pointer",
            "constant": "not a managed function pointer",
            "changed-cell": "not the entry of a method" + in_victim,
            "changed-interface": "not the entry of a method" + in_victim,
            "native-middle": "not the start of a native function",
            "native-into-method": "not the start of a native function" + in_victim,
            "native-data": "not the start of a native function",
        }
        for attack, report in reports.items():
            for tier in TIERS:
                with self.subTest(tier=tier, attack=attack):
                    self.assert_stopped(run("--guard-calls", tier, program(), attack),
                                        report + r"(.|\n)*at Guarded\.Attack")

    def test_a_native_function_is_reached(self):
        self.assertEqual(run("--guard-calls", program(), "native-function").stdout, "survived\n")

    @x64_only
    def test_methods_start_with_endbr64(self):
        listing = run("--guard-calls", "--dump=Probe::Triple", probe()).stdout
        self.assertRegex(listing, r"0000  endbr64\n +0004  push rbp")


@x64_only
class HardwareShadowStack(unittest.TestCase):
    def trace(self, *command):
        return run(*command, runtime=model())

    def test_every_way_of_leaving_a_frame_keeps_it_balanced(self):
        for tier in ("--tier=baseline", "--tier=optimized"):
            result = self.trace(CLARET, "--shadow-stack=off", tier, program(), "traced")
            self.assertEqual((result.returncode, result.stdout.split()[-1]), (0, PATHS_SUM), result)
            depths = re.findall(r"depth (\d+)", result.stdout)
            self.assertEqual(depths, depths[:1] * 15)
            self.assertGreater(int(re.search(r"at most (\d+) entries", result.stdout)[1]), 300)

    def test_the_model_notices_an_unwinder_that_does_not_pop(self):
        result = self.trace("--no-pop", CLARET, "--shadow-stack=off", "--tier=baseline", program(), "traced")
        self.assertEqual(result.returncode, 128 + signal.SIGSEGV)
        self.assertIn("a return address differs", result.stdout)
        self.assertRegex(result.stderr, r"processor refused the return.*\n +at Guarded\.Catch")

    def test_require_starts_only_with_one(self):
        result = run("--shadow-stack=require", "--stats", probe())
        if result.returncode == 0:
            self.assertIn("shadow stack: hardware", result.stderr)
        else:
            self.assertEqual((result.returncode, result.stdout), (1, ""))
            self.assertRegex(result.stderr, r"needs a hardware shadow stack, but (the kernel|the processor|glibc)")

    def test_it_changes_no_code(self):
        listings = [run(f"--shadow-stack={mode}", "--dump=Probe::Triple", probe()).stdout for mode in ("auto", "off")]
        self.assertEqual(*(re.sub(r"0x\w+", "", listing) for listing in listings))


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    unittest.main()
