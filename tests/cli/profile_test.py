"""`claret profile`. These tests ask where samples fall, and never how many there are in a second."""

import json
import os
import re
import signal
import subprocess
import tempfile
import unittest
import urllib.parse
from collections import Counter
from pathlib import Path

from harness import BUILD, CLARET, TESTS, run, sdk

HOSTILE_NAME = '</script><img src=x onerror="document.body.remove()">;"\\'
# Runs in the page: searches, zooms in on the first match, and leaves what it saw in the title.
PAGE_DRIVER = """<script>
const box = document.getElementById("search");
box.value = "IMG SRC";
box.dispatchEvent(new Event("input"));
document.querySelector(".match").click();
const match = document.querySelector(".match");
document.title = encodeURIComponent(JSON.stringify({name: match.textContent, width: match.style.width,
    images: document.images.length, above: document.querySelectorAll(".above").length,
    matched: document.getElementById("matched").textContent}));
</script>"""


def workload():
    return sdk.build([TESTS / "cli" / "profiled.cs"], BUILD / "programs")


def stop_ignoring_interrupts():
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def read_collapsed(path):
    stacks = Counter()
    for line in path.read_text().splitlines():
        stack, weight = line.rsplit(" ", 1)
        stacks[stack] += int(weight)
    return stacks


def weight(stacks, pattern):
    return sum(count for stack, count in stacks.items() if re.search(pattern, stack))


class Profile(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def profile(self, name, *options, file="p.collapsed"):
        self.result = run("profile", "-o", self.folder / file, "--rate=4000", *options, workload(), name, "500")
        self.assertEqual((self.result.returncode, self.result.stdout), (0, "started\n"), self.result.stderr)
        return self.folder / file

    def stacks(self, name, *options):
        return read_collapsed(self.profile(name, *options))

    def test_an_inlined_method_has_its_own_frame(self):
        stacks = self.stacks("compute", "--tier=optimized")
        self.assertGreater(weight(stacks, "^Program::Main;Program::Compute;Program::Inlined$"),
                           weight(stacks, "Program::Compute$"))
        self.assertRegex(self.result.stderr, r"Program::Inlined +\(profiled.cs:19\)")

    def test_no_stack_loses_a_caller_in_a_prolog_or_epilog(self):
        for guards in ([], ["--shadow-stack=software", "--guard-calls"]):
            stacks = self.stacks("compute", "--tier=baseline", *guards)
            self.assertGreater(weight(stacks, "Program::Inlined"), 0)
            whole = "^Program::Main;Program::Compute;Program::Inlined"
            self.assertEqual(weight(stacks, "Program::Inlined"), weight(stacks, whole))

    def test_stacks_pass_through_native_code_and_filters(self):
        for name, middle in (("callback", "SortNatively;Program::qsort;Program::Compare"),
                             ("filter", "Catch;Program::Fail;Program::Catch;Program::Filter")):
            stacks = self.stacks(name, "--tier=baseline")
            self.assertGreater(weight(stacks, "Program::Compute"), 0)
            whole = f"^Program::Main;Program::{middle};Program::Compute"
            self.assertEqual(weight(stacks, "Program::Compute"), weight(stacks, whole))

    def test_system_calls_are_not_interrupted(self):
        self.profile("sleep")

    def test_waiting_is_told_from_running(self):
        stacks = self.stacks("wait", "--waiting")
        self.assertGreater(weight(stacks, r"Sleep.*\[waiting\]$"), weight(stacks, "Sleep") / 2)
        self.assertEqual(weight(self.stacks("wait"), r"\[waiting\]"), 0)

    def test_collector_and_compiler_are_shown_as_such(self):
        stacks = self.stacks("collect")
        self.assertGreater(weight(stacks, r"GC::Collect.*\[collector\]$"), 0)
        self.assertGreater(weight(stacks, r"\[compiler\]$"), 0)
        self.assertEqual(weight(stacks, "PollGC[^;]*$"), 0)

    def test_allocations_are_weighed_by_size(self):
        stacks = self.stacks("allocate", "--alloc")
        longs, others = (weight(stacks, rf"Allocate;new System.{name}\[\]$") for name in ("Int64", "Byte"))
        self.assertAlmostEqual(longs / (longs + others), 0.75, delta=0.1)

    def test_names_stay_text(self):
        self.assertGreater(weight(self.stacks(HOSTILE_NAME), re.escape(HOSTILE_NAME.replace(";", "_"))), 0)
        document = json.loads(self.profile(HOSTILE_NAME, file="p.speedscope.json").read_text())
        self.assertIn({"name": f"<Module>::{HOSTILE_NAME}"}, document["shared"]["frames"])
        [profile] = document["profiles"]
        self.assertEqual(len(profile["samples"]), len(profile["weights"]))
        self.assertEqual(sum(profile["weights"]), profile["endValue"])

    def test_the_flame_graph_searches_and_zooms_in_a_browser(self):
        page = self.profile(HOSTILE_NAME, file="p.html")
        page.write_text(page.read_text() + PAGE_DRIVER)
        flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
                 "--disable-component-update", "--disable-sync", f"--user-data-dir={self.folder / 'browser'}"]
        flags += ["--no-sandbox"] if os.geteuid() == 0 else []
        command = ["chromium", *flags, "--dump-dom", page.as_uri()]
        dump = subprocess.run(command, capture_output=True, text=True, check=True)
        seen = json.loads(urllib.parse.unquote(re.search("<title>(.*?)</title>", dump.stdout)[1]))
        self.assertRegex(seen.pop("matched"), r"^[1-9][\d.]*% matched$")
        self.assertEqual(seen, {"name": f"<Module>::{HOSTILE_NAME}", "width": "100%", "images": 0, "above": 2})

    def test_an_interrupted_or_failing_program_leaves_its_profile(self):
        path = self.folder / "p.collapsed"
        command = [CLARET, "profile", "--rate=4000", "-o", path, workload()]
        with subprocess.Popen([*command, "compute", "600000"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                              env=sdk.clean_environment(), preexec_fn=stop_ignoring_interrupts) as child:
            child.stdout.readline()
            child.send_signal(signal.SIGINT)
        self.assertEqual(child.returncode, -signal.SIGINT)
        self.assertGreater(weight(read_collapsed(path), "."), 0)
        self.assertEqual(run(*command[1:], "fail", "200").returncode, -signal.SIGABRT)
        self.assertGreater(weight(read_collapsed(path), "Program::Compute"), 0)

    def test_misuse_is_refused_before_the_program_runs(self):
        for words, complaint in ((["profile", "-o", "p.txt"], "p.txt"), (["profile", "--rate=0"], "--rate"),
                                 (["profile", "-o", self.folder / "absent" / "p.html"], "absent"),
                                 (["--alloc"], "profile")):
            result = run(*words, workload(), "compute", "0")
            self.assertEqual((result.returncode != 0, result.stdout), (True, ""))
            self.assertIn(complaint, result.stderr)


if __name__ == "__main__":
    unittest.main()
