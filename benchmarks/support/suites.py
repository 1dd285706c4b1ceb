"""The suites. Each yields a row for every benchmark of its own that is wanted."""

import functools
import re
import resource
import shutil
import statistics
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import sdk
from results import CLARET, MONO, STOCK, WITHOUT, Row
from runtimes import Run, build_for_mono, run

BENCHMARKS = Path(__file__).resolve().parents[1]
PAUSE_SHAPES = ("array", "queue", "dictionary", "tree", "rewiring", "threads")
PAUSE_MEGABYTES, PAUSE_SECONDS = "500", "2"
RUNS_TO_FILL_CACHE = 2

Outcome = TypeVar("Outcome")
Command = list[str | Path]


@dataclass(frozen=True)
class Setup:
    build: Path
    runs: int | None  # None leaves it to each suite
    with_mono: bool
    is_wanted: Callable[[str], bool]

    @property
    def claret(self) -> Path:
        return self.build / "claret"

    def folder(self, name: str) -> Path:
        return self.build / "benchmarks" / name

    def commands(self, name: str, sources: Sequence[Path], runs_on_mono: bool) -> dict[str, Command]:
        assembly = sdk.build(sources, self.folder(name))
        commands: dict[str, Command] = {CLARET: [self.claret, assembly], STOCK: [sdk.dotnet(), assembly]}
        if runs_on_mono and self.with_mono:
            commands[MONO] = ["mono", build_for_mono(sources, self.folder(name))]
        return commands

    def alternate(self, trials: Mapping[str, Callable[[], Outcome]], usual_runs: int) -> dict[str, list[Outcome]]:
        """Takes turns, so that a change in the machine's speed falls on all alike."""
        rounds = [{name: trial() for name, trial in trials.items()} for _ in range(self.runs or usual_runs)]
        return {name: [outcomes[name] for outcomes in rounds] for name in trials}


def trials_of(commands: Mapping[str, Command], *arguments: str | Path) -> dict[str, Callable[[], Run]]:
    return {name: functools.partial(run, [*command, *arguments]) for name, command in commands.items()}


def medians(runs: Mapping[str, list[Run]], read: Callable[[Run], float]) -> dict[str, float]:
    return {name: statistics.median(map(read, outcomes)) for name, outcomes in runs.items()}


def require_agreement(name: str, runs: Mapping[str, list[Run]], read: Callable[[Run], str]) -> None:
    results = {runtime: set(map(read, outcomes)) for runtime, outcomes in runs.items()}
    if len(set().union(*results.values())) != 1:
        sys.exit(f"{name} gives different results: {results}")


def peak_memory(runs: Mapping[str, list[Run]]) -> dict[str, str]:
    peaks = medians(runs, lambda outcome: outcome.peak_mib)
    # Linux counts the memory that a process had before it ran its program, which was the runner's.
    floor = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return {f"{name} MiB": f"{'' if peak > floor else '≤ '}{peak:.0f}" for name, peak in peaks.items()}


def whole_process(name: str, runs: Mapping[str, list[Run]]) -> Row:
    require_agreement(name, runs, lambda outcome: outcome.output)
    return Row(name, medians(runs, lambda outcome: outcome.seconds * 1000), peak_memory(runs))


def cold_and_warm(setup: Setup, name: str, trials: Mapping[str, Callable[[], Run]], command: Command,
                  usual_runs: int) -> Iterator[Row]:
    """`command` is claret's. A cold run has an empty cache, and pays for filling it."""
    cache = setup.folder("cache")

    def warm() -> Run:
        return run(command, {"XDG_CACHE_HOME": str(cache)})

    def cold() -> Run:
        shutil.rmtree(cache, ignore_errors=True)
        return warm()

    yield whole_process(f"{name}, first run", setup.alternate({**trials, CLARET: cold}, usual_runs))
    for _ in range(RUNS_TO_FILL_CACHE):
        warm()
    yield whole_process(f"{name}, later runs", setup.alternate({**trials, CLARET: warm}, usual_runs))
    shutil.rmtree(cache, ignore_errors=True)


def kernel_sources(*suites: str) -> list[Path]:
    own = sorted(source for suite in suites for source in BENCHMARKS.glob(f"{suite}/*.cs"))
    return [BENCHMARKS / "support/kernels.cs", *own]


def start_up(setup: Setup) -> Iterator[Row]:
    for source in sorted(BENCHMARKS.glob("start-up/*.cs")):
        if setup.is_wanted(source.stem):
            commands = setup.commands("start-up", [source], runs_on_mono=source.stem == "hello")
            yield from cold_and_warm(setup, source.stem, trials_of(commands), commands[CLARET], usual_runs=9)


def compiler(setup: Setup) -> Iterator[Row]:
    """The SDK's C# compiler. What it writes is its result."""
    larger = kernel_sources("optimizations", "vectors")
    output = setup.folder("compiler") / "output.dll"
    output.parent.mkdir(parents=True, exist_ok=True)
    for name, sources in (("csc on hello", [BENCHMARKS / "start-up/hello.cs"]), ("csc on kernels", larger)):
        if not setup.is_wanted(name):
            continue
        arguments: Command = [sdk.compiler(), *sdk.compiler_arguments(sources, output)]
        run([sdk.dotnet(), *arguments])
        expected = output.read_bytes()
        output.unlink()
        run([setup.claret, *arguments])
        if output.read_bytes() != expected:
            sys.exit(f"{name} writes a different assembly on claret")
        trials = trials_of({CLARET: [setup.claret], STOCK: [sdk.dotnet()]}, *arguments)
        yield from cold_and_warm(setup, name, trials, [setup.claret, *arguments], usual_runs=3)


def programs(setup: Setup) -> Iterator[Row]:
    for source in sorted(BENCHMARKS.glob("programs/*.cs")):
        if setup.is_wanted(source.stem):
            commands = setup.commands("programs", [source], runs_on_mono=True)
            trials = trials_of(commands)
            if MONO in trials and not setup.runs:
                trials[MONO] = functools.cache(trials[MONO])  # it is too slow to repeat unasked
            yield whole_process(source.stem, setup.alternate(trials, usual_runs=3))


def kernels(suite: str, setup: Setup, runs_on_mono: bool = False) -> Iterator[Row]:
    sources = kernel_sources(suite)
    # A look at the text spares compiling a suite of which nothing is wanted.
    source_text = "".join(source.read_text() for source in sources)
    if not any(map(setup.is_wanted, re.findall(r"public static long (\w+)\(\)", source_text))):
        return
    commands = setup.commands(suite, sources, runs_on_mono)
    commands[CLARET].insert(1, "--no-image")
    offered = {runtime: dict(line.split(" ") for line in run(command).output.splitlines())
               for runtime, command in commands.items()}
    for name, switches in offered[STOCK].items():
        if not setup.is_wanted(name):
            continue
        trials = trials_of({runtime: commands[runtime] for runtime in commands if name in offered[runtime]}, name)
        if switches:
            trials[WITHOUT] = functools.partial(run, [*commands[CLARET], name], {"CLARET_SKIP_PASSES": switches})
        runs = setup.alternate(trials, usual_runs=1)
        require_agreement(name, runs, lambda outcome: outcome.output.split()[1])
        times = medians(runs, lambda outcome: float(outcome.output.split()[0]))
        row = Row(name, times)
        if switches:
            row.notes = {"Optimization": f"`{switches}`", "Its gain": f"{times[WITHOUT] / times[CLARET]:.2f}x"}
        yield row


def pauses(setup: Setup) -> Iterator[Row]:
    def worst(outcome: Run) -> float:
        return float(re.findall(r"worst ([\d.]+) ms", outcome.output)[0])

    for shape in filter(setup.is_wanted, PAUSE_SHAPES):
        commands = setup.commands("pauses", [BENCHMARKS / "pauses/heap-shapes.cs"], runs_on_mono=False)
        runs = setup.alternate(trials_of(commands, shape, PAUSE_MEGABYTES, PAUSE_SECONDS), usual_runs=1)
        yield Row(shape, medians(runs, worst), peak_memory(runs))


def calls(setup: Setup) -> Iterator[Row]:
    """One C program hosts each runtime's library in turn, and times every kind of call in one run."""
    if not setup.is_wanted(""):
        return
    assembly = sdk.build([BENCHMARKS / "calls/calls.cs"], setup.folder("calls"))
    host = assembly.with_suffix("")
    run(["cc", "-O2", "-I", BENCHMARKS.parent / "include", BENCHMARKS / "calls/calls.c", "-o", host, "-ldl"])
    framework = sdk.newest("shared/Microsoft.NETCore.App/10.*")
    trusted = ":".join(map(str, [assembly, *framework.glob("*.dll")]))
    commands: dict[str, Command] = {CLARET: [host, setup.build / "libclaret.so"],
                                    STOCK: [host, framework / "libcoreclr.so"]}
    costs: dict[str, dict[str, list[float]]] = {}
    for runtime, runs in setup.alternate(trials_of(commands, trusted, framework), usual_runs=1).items():
        for name, cost in (line.split("\t") for outcome in runs for line in outcome.output.splitlines()):
            costs.setdefault(name, {}).setdefault(runtime, []).append(float(cost))
    for name, by_runtime in costs.items():
        yield Row(name, {runtime: statistics.median(found) for runtime, found in by_runtime.items()})


@dataclass(frozen=True)
class Suite:
    name: str
    title: str
    unit: str
    measure: Callable[[Setup], Iterator[Row]]


SUITES = (
    Suite("start-up", "Start-up", "Milliseconds", start_up),
    Suite("compiler", "The C# compiler", "Milliseconds", compiler),
    Suite("programs", "Programs", "Milliseconds", programs),
    Suite("pauses", "Longest pause", "Milliseconds", pauses),
    Suite("runtime", "Runtime paths", "Nanoseconds", functools.partial(kernels, "runtime", runs_on_mono=True)),
    Suite("calls", "Calls to and from a C host", "Nanoseconds", calls),
    Suite("optimizations", "Optimizations", "Nanoseconds", functools.partial(kernels, "optimizations")),
    Suite("vectors", "Vectors", "Nanoseconds", functools.partial(kernels, "vectors")),
)
