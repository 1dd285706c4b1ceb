"""Each option does what it says."""

import re
import subprocess
import time
import unittest
from pathlib import Path

from harness import CLARET, probe, run, sdk


class Options(unittest.TestCase):
    def statistics(self, *options, **variables):
        result = run("--stats", *options, probe(), **variables)
        self.assertEqual((result.returncode, result.stdout), (0, "42\n"), result.stderr)
        return {name: int(count) for name, count in re.findall(r"(\w+): +(\d+)", result.stderr)}

    def test_statistics_count_methods_and_collections(self):
        counts = self.statistics("--no-image")
        self.assertGreater(counts["baseline"], 100)
        self.assertGreater(counts["collector"], 0)

    def test_the_baseline_tier_never_optimizes(self):
        self.assertEqual(self.statistics("--tier=baseline")["optimized"], 0)

    def test_the_optimized_tier_is_selected_three_ways(self):
        for counts in (self.statistics("--no-image", "--tier=optimized"),
                       self.statistics("--no-image", CLARET_OPTIONS="--tier=optimized"),
                       self.statistics("--no-image", DOTNET_TieredCompilation="0")):
            self.assertGreater(counts["optimized"], counts["baseline"])

    def test_stress_collects_all_the_time(self):
        self.assertGreater(self.statistics("--gc-stress=alloc", "--verify-heap")["collector"], 100)

    def test_dump_shows_only_matching_methods(self):
        listing = run("--tier=optimized", "--dump=Probe::Tri*", probe()).stdout
        self.assertEqual(re.findall(r"(?m)^; (\S+::\S+), (.*)$", listing),
                         [("Probe::Triple", stage) for stage in ("as imported", "optimized", "optimized code")])
        self.assertRegex(listing.partition("optimized code")[2], r"\bret\b")

    def test_the_perf_map_shows_hot_code_moving_up(self):
        wanted = ["Probe::Triple [baseline]", "Probe::Triple [optimized]", "Probe::Spin [replacement]"]
        environment = sdk.clean_environment() | {"DOTNET_PerfMapEnabled": "1"}
        with subprocess.Popen([CLARET, probe(), "hot"], env=environment, stdin=subprocess.PIPE) as process:
            path = Path(f"/tmp/perf-{process.pid}.map")
            self.addCleanup(path.unlink, missing_ok=True)
            deadline = time.monotonic() + 60
            while time.monotonic() < deadline and process.poll() is None:
                if path.exists() and all(name in path.read_text() for name in wanted):
                    break
                time.sleep(0.05)
        self.assertEqual(process.returncode, 0)
        entries = [re.fullmatch(r"[0-9a-f]+ [0-9a-f]+ (.+)", line) for line in path.read_text().splitlines()]
        self.assertTrue(all(entries))
        self.assertEqual(set(wanted) - {entry[1] for entry in entries}, set())

    def test_help_and_info(self):
        self.assertIn("--tier=tiered|baseline|optimized", run("--help").stdout)
        self.assertRegex(run("--version").stdout, r"^claret \d+\.\d+")
        self.assertIn("Microsoft.NETCore.App 10.", run("info").stdout)

    def test_mistakes_are_named(self):
        for word, message in [("--fast", "unknown option '--fast'"), ("--tier=best", "not 'best'"),
                              ("--dump", "needs a value"), ("--stats=1", "takes no value")]:
            for result in (run(word, probe()), run(probe(), CLARET_OPTIONS=word)):
                self.assertEqual((result.returncode, result.stdout), (2, ""))
                self.assertIn(message, result.stderr)


if __name__ == "__main__":
    unittest.main()
