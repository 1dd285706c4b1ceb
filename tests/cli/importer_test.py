"""What the optimizing tier's importer does with a profile and with the state of the process, as its listings show.
Each method of importer.cs has a number of its own, which appears if the code that holds it was inlined or folded."""

import functools
import re
import subprocess
import unittest

from harness import BUILD, CLARET, TESTS, run, sdk

METHODS = {"Skewed", "Virtual", "Interface", "Delegate", "Closure", "Statics", "Backwards"}


def program():
    return sdk.build([TESTS / "cli" / "importer.cs"], BUILD / "programs")


@functools.cache
def listings(skipped=""):
    """Each method's optimized IR. The program runs until all have been seen."""
    found = {}
    environment = sdk.clean_environment() | {"CLARET_SKIP_PASSES": skipped}
    with subprocess.Popen(["timeout", "300", CLARET, "--dump=Probed::*", program()], env=environment, text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        lines = []
        for line in process.stdout:
            heading = re.fullmatch(r"; Probed::(\w+), (.*)\n", line)
            if heading and heading[2] == "optimized code":
                found[heading[1]] = "".join(lines)
            lines = [] if heading else [*lines, line]
            if METHODS <= found.keys():
                process.stdin.close()
    return found


class Importer(unittest.TestCase):
    def expect(self, method, text, unless):
        self.assertIn(text, listings()[method])
        self.assertNotIn(text, listings(unless)[method])

    def test_it_inlines_what_runs_often(self):
        self.expect("Skewed", "(7004)", unless="inline")
        self.assertNotIn("(7005)", listings()["Skewed"])
        self.assertIn("(7005)", listings("profile,initialized")["Skewed"])

    def test_it_guards_virtual_and_interface_calls(self):
        self.expect("Virtual", "(7001)", unless="guards,delegates,statics")
        self.expect("Interface", "(7002)", unless="guards,delegates,statics")

    def test_it_guards_delegate_calls(self):
        self.expect("Delegate", "(7006)", unless="guards,delegates,statics")

    def test_a_closure_that_it_sees_made_is_not_allocated(self):
        self.assertNotIn("new_object", listings()["Closure"])
        self.assertIn("new_object", listings("guards,delegates,statics")["Closure"])

    def test_it_folds_statics_and_their_initialization(self):
        self.expect("Statics", "(7003)", unless="guards,delegates,statics")
        self.assertNotIn("class_init", listings()["Statics"])
        self.assertIn("class_init", listings("profile,initialized")["Statics"])

    def test_the_length_of_a_span_is_not_negative(self):
        self.assertNotIn("bounds_check", listings()["Backwards"])

    def test_an_unknown_name_is_an_error(self):
        result = run("--tier=optimized", program(), CLARET_SKIP_PASSES="guards,bogus")
        self.assertIn('no pass named "bogus"', result.stderr)


if __name__ == "__main__":
    unittest.main()
