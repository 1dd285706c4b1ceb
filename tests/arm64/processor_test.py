"""What differs between arm64 machines, and what x86-64 has no counterpart of."""

import resource
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from emulated import BUILD
from harness import CC, CLARET, TESTS, probe, run, sdk
from shadow_stack_test import PATHS_SUM, SOFTWARE, TIERS, Guards, program

OLDEST = "cortex-a53"  # no LSE, RCpc, signing or marks
KEEPS_ADDRESSES = "neoverse-n1"  # cannot sign


def own_program(name):
    return sdk.build([TESTS / "arm64" / f"{name}.cs"], BUILD / "programs")


def run_programs(*arguments, **variables):
    return run(TESTS / "tools" / "run_programs.py", "--build", BUILD, "--claret", CLARET, *arguments,
               runtime=sys.executable, **variables)


class Machines(unittest.TestCase):
    def test_structs_are_passed_as_c_passes_them(self):
        assembly = own_program("structs")
        library = assembly.with_name("libstructs.so")
        subprocess.run([CC, "-O2", "-shared", "-fPIC", "-o", library, TESTS / "arm64" / "structs.c"], check=True)
        for tier in ("--tier=baseline", "--tier=optimized"):
            result = run(tier, "--verify-jit", assembly, library)
            self.assertEqual(result.stdout, "654321\n14 calls\n", result.stderr)
            result = run(tier, "--verify-jit", own_program("marshalled_structs"))
            self.assertEqual(result.stdout, "654321\n2 4 6\n2 4 6 1900-01-07\n1 x 3\n", result.stderr)

    def test_the_oldest_processor_will_do(self):
        result = run_programs("--mode", "optimized", "threads", "fast-paths", QEMU_CPU=OLDEST)
        self.assertEqual(result.returncode, 0, result.stdout)

    def test_large_pages_will_do(self):
        for size in (16 << 10, 64 << 10):
            page = {"QEMU_PAGESIZE": str(size)}
            self.assertEqual(run(own_program("page_size"), **page).stdout, f"{size}\n")
            result = run_programs("--mode", "cached", "unloading", "gc-graph", "exit-stack-overflow", **page)
            self.assertEqual(result.returncode, 0, result.stdout)
            self.assertEqual(run(SOFTWARE, "--guard-calls", program(), "paths", **page).stdout.split(), [PATHS_SUM] * 2)

    def test_a_misaligned_ordered_access_throws(self):
        refusal = "refused at step 2: A datatype misalignment was detected in a load or store instruction."
        expected = [f"{name}: done at step 3; {refusal}" for name in "Read Write Field Add Swap Compare".split()]
        # qemu does not check the address of an ldapr.
        for machine in ({"QEMU_CPU": OLDEST}, {"DOTNET_EnableArm64Rcpc": "0"}):
            for tier in ("--tier=baseline", "--tier=optimized"):
                result = run(tier, "--verify-jit", own_program("misaligned"), **machine)
                self.assertEqual(result.stdout.splitlines(), expected, result.stderr)

    def test_levels_of_x86_are_refused(self):
        self.assertRegex(run("--isa=sse2", probe()).stderr, "--isa.*x86-64")

    def test_samples_reach_main(self):
        with tempfile.TemporaryDirectory() as folder:
            output = Path(folder, "many.collapsed")
            result = run("profile", "-o", output, program(), "many")
            self.assertEqual(result.returncode, 0, result.stderr)
            stacks = [line for line in output.read_text().splitlines() if "Guarded::Catch" in line]
        self.assertTrue(stacks)
        self.assertEqual([stack for stack in stacks if "Guarded::Main" not in stack], [])


class Protection(Guards):
    def test_every_way_of_leaving_a_frame_passes_the_checks(self):
        for tier in TIERS:
            for shadow_stack in ("--shadow-stack=auto", SOFTWARE):
                result = run(shadow_stack, "--guard-calls", tier, program(), "paths")
                self.assertEqual(result.stdout.split(), [PATHS_SUM] * 2, result.stderr)

    def test_a_return_address_without_its_signature_is_not_returned_to(self):
        # A signature may have as few as seven bits, so zero is right for one key in 128. The seed fixes the keys.
        result = run(program(), "return", QEMU_RAND_SEED="1")
        self.assertLess(result.returncode, 0)
        self.assertIn("A return address was overwritten", result.stderr)

    def test_nor_is_it_unwound_through(self):
        for tier in TIERS:
            self.assert_stopped(run(tier, program(), "unwind", QEMU_RAND_SEED="1"),
                                r"overwritten: \S+ lacks its signature.\n +at Guarded\.Overwrite")

    def test_the_software_stack_serves_a_processor_that_cannot_sign(self):
        for attack in ("return", "unwind"):
            self.assert_stopped(run(SOFTWARE, program(), attack, QEMU_CPU=KEEPS_ADDRESSES),
                                r"return address was overwritten.*\n +at Guarded\.Overwrite")

    def test_only_real_entries_are_called(self):
        for attack in ("middle", "changed-cell", "changed-interface", "native-into-method"):
            self.assert_stopped(run("--guard-calls", program(), attack), "An indirect call was stopped")

    def test_the_processor_refuses_a_jump_into_a_method_that_no_guard_sees(self):
        result = run("--guard-calls", program(), "callback-into-method")
        self.assertEqual(result.returncode, -signal.SIGABRT)
        self.assertIn("The processor refused an instruction", result.stderr)

    def test_a_hardware_shadow_stack_cannot_be_required(self):
        self.assertRegex(run("--shadow-stack=require", probe()).stderr, "needs a hardware shadow stack")


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    unittest.main()
