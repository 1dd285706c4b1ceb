"""Trace files, the diagnostics port, and method names in gdb."""

import contextlib
import random
import shutil
import signal
import socket
import stat
import struct
import subprocess
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import BUILD, CLARET, TESTS, run, sdk
from nettrace import RUNTIME, SAMPLER, Reader, Trace

MAGIC = b"DOTNET_IPC_V1\0"
STOP, COLLECT, PROCESS_INFO, RESUME = 0x0201, 0x0203, 0x0400, 0x0401
BAD_ENCODING, UNKNOWN_COMMAND, UNKNOWN_MAGIC = 0x80131384, 0x80131385, 0x80131386
GC_START, GC_END, BULK_TYPES, BULK_NODES, BULK_EDGES = 1, 2, 15, 18, 19
EXCEPTION, CONTENTION, CONTENTION_END, METHOD_LOAD, ASSEMBLY_LOAD = 80, 81, 91, 143, 154
ALLOCATION, FINALIZED, COMPILING = 10, 13, 145
HEAP_SNAPSHOT = 0x1980001


def workload():
    return sdk.build([TESTS / "cli" / "traced.cs"], BUILD / "programs")


def utf16(text):
    return text.encode("utf-16-le")


def message(command, payload=b""):
    return MAGIC + struct.pack("<HBBH", 20 + len(payload), command >> 8, command & 0xFF, 0) + payload


def collect_payload(providers, megabytes=256):
    payload = struct.pack("<II?I", megabytes, 1, True, len(providers))
    for name, keywords, arguments in providers:
        payload += struct.pack("<QI", keywords, 4)
        payload += b"".join(struct.pack("<I", len(text) + 1) + utf16(text + "\0") for text in (name, arguments))
    return payload


def read_reply(stream):
    size, _, kind = struct.unpack_from("<HBB", stream.read(20), 14)
    return kind == 0, stream.read(size - 20)


class FolderTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))


class FileTest(FolderTest):
    def record(self, mode, **settings):
        result = run(workload(), mode, DOTNET_EnableEventPipe="1",
                     DOTNET_EventPipeOutputPath=str(self.folder / "run-{pid}.nettrace"), **settings)
        path, = self.folder.iterdir()
        trace = Trace(path.read_bytes())
        self.assertEqual(path.name, f"run-{trace.process_id}.nettrace")
        self.assertEqual(trace.lost, 0)
        return result, trace

    def test_an_event_source_is_filtered_and_has_stacks(self):
        _, trace = self.record("once", DOTNET_EventPipeConfig="shop:0:4")
        sold, = trace.select("Shop", 1)
        self.assertEqual((sold.name, sold.payload), ("Sold", utf16("pear\0") + struct.pack("<I", 3)))
        self.assertEqual(trace.frames(sold)[-3:], ["Shop.Sold", "Traced.Sell", "Traced.Main"])
        self.assertEqual(trace.select("Shop", 2) + trace.select(RUNTIME, GC_START), [])

    def test_the_runtime_reports_what_it_does(self):
        _, trace = self.record("once")
        starts = [struct.unpack_from("<II", event.payload, 4) for event in trace.select(RUNTIME, GC_START)]
        self.assertIn((2, 1), starts)  # generation 2, induced
        self.assertEqual(len(starts), len(trace.select(RUNTIME, GC_END)))
        thrown, = trace.select(RUNTIME, EXCEPTION)
        self.assertTrue(thrown.payload.startswith(utf16("System.FormatException\0bad pear\0")))
        self.assertEqual(trace.frames(thrown), ["Traced.Fail", "Traced.Main"])
        self.assertTrue(any("<Contend>" in "".join(trace.frames(event)) for event in trace.select(RUNTIME, CONTENTION)))
        self.assertTrue(trace.select(RUNTIME, CONTENTION_END))
        self.assertIn("Traced.Sell", [trace.read_method(event)[2] for event in trace.select(RUNTIME, METHOD_LOAD)])
        self.assertTrue(any(utf16("HttpUtility") in event.payload for event in trace.select(RUNTIME, ASSEMBLY_LOAD)))
        times = [event.time for event in trace.events]
        self.assertEqual(times, sorted(times))

    def test_verbose_events_come_with_stacks_that_resolve(self):
        _, trace = self.record("once", DOTNET_EventPipeConfig=f"{RUNTIME}:11:5")
        tick = trace.select(RUNTIME, ALLOCATION)[-1]
        self.assertIn(utf16("Parcel[]"), tick.payload)
        self.assertEqual(trace.frames(tick), ["Traced.Litter", "Traced.Main"])
        self.assertGreaterEqual(sum(Reader(event.payload).number(4) for event in trace.select(RUNTIME, FINALIZED)), 1)
        stacks = [trace.frames(event) for event in trace.select(RUNTIME, COMPILING) if utf16("Sell") in event.payload]
        self.assertIn(["Traced.Main"], stacks)
        self.assertTrue(any("Traced.Locked" in trace.frames(event) for event in trace.events))

    def test_an_unhandled_exception_completes_the_trace(self):
        result, trace = self.record("crash", TMPDIR=str(self.folder))
        self.assertEqual(result.returncode, -signal.SIGABRT)
        self.assertEqual(trace.frames(trace.select(RUNTIME, EXCEPTION)[-1]), ["Traced.Main"])

    def test_profile_writes_a_trace(self):
        path = self.folder / "profile.nettrace"
        result = run("profile", "-o", path, workload(), "once")
        self.assertIn(str(path), result.stderr)
        trace = Trace(path.read_bytes())
        self.assertTrue(any("Traced.Main" in trace.frames(sample) for sample in trace.select(SAMPLER, 0)))

    def test_bad_settings_are_named(self):
        for name, value, complaint in (("Config", "Shop:pear", "'pear'"), ("Config", ":1:5", "no provider"),
                                       ("OutputPath", str(self.folder / "absent" / "x"), "No such file")):
            result = run(workload(), "once", DOTNET_EnableEventPipe="1", **{f"DOTNET_EventPipe{name}": value})
            self.assertNotEqual(result.returncode, 0)
            self.assertIn(complaint, result.stderr)

    def test_gdb_names_managed_frames(self):
        commands = ["set debuginfod enabled off", "handle SIGSEGV nostop noprint", "run", "backtrace"]
        options = [word for command in commands for word in ("-ex", command)]
        result = run("-nx", "-batch", "-ex", "break helper_throw", *options, "--args", CLARET, workload(), "once",
                     runtime=shutil.which("gdb"), TMPDIR=str(self.folder))
        self.assertRegex(result.stdout, r"(?s)in Traced::Fail .*in Traced::Main ")


class PortTest(FolderTest):
    def launch(self, **settings):
        self.process = self.enterContext(subprocess.Popen(
            [CLARET, workload(), "serve"], env=sdk.clean_environment() | {"TMPDIR": str(self.folder)} | settings,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1))
        self.addCleanup(self.process.kill)

    def serve(self, **settings):
        self.launch(**settings)
        self.assertEqual(self.process.stdout.readline(), "ready\n")

    def ask(self, line):
        print(line, file=self.process.stdin)
        return self.process.stdout.readline().strip()

    def sockets(self):
        return list(self.folder.glob(f"dotnet-diagnostic-{self.process.pid}-*-socket"))

    def send(self, data):
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(120)
            connection.connect(str(self.sockets()[0]))
            connection.sendall(data)
            with contextlib.suppress(OSError):  # the refusal may have come already
                connection.shutdown(socket.SHUT_WR)
            return self.enterContext(connection.makefile("rb"))

    def start(self, providers, megabytes=256):
        stream = self.send(message(COLLECT, collect_payload(providers, megabytes)))
        is_accepted, session = read_reply(stream)
        self.assertTrue(is_accepted)
        return session, stream

    def stop(self, session, stream, head=b""):
        with ThreadPoolExecutor() as pool:
            rest = pool.submit(stream.read)
            self.assertEqual(read_reply(self.send(message(STOP, session))), (True, session))
            return Trace(head + rest.result())

    def test_the_socket_is_private_and_goes_with_the_process(self):
        for end, status in ((lambda: self.process.stdin.close(), 0), (lambda: self.process.terminate(), -15)):
            self.serve()
            self.assertEqual(stat.S_IMODE(self.sockets()[0].stat().st_mode), 0o600)
            end()
            self.assertEqual((self.process.wait(), self.sockets()), (status, []))

    def test_the_port_can_be_turned_off(self):
        self.serve(DOTNET_EnableDiagnostics="0")
        self.assertEqual(self.sockets(), [])

    def test_malformed_messages_are_refused(self):
        self.serve()
        good = collect_payload([("Shop", 0, "a=b")])
        cases = [(b"x" * 20, UNKNOWN_MAGIC), (MAGIC, BAD_ENCODING), (MAGIC + bytes(6), BAD_ENCODING),
                 (message(0x7777), UNKNOWN_COMMAND), (message(STOP, b"1"), BAD_ENCODING),
                 (message(COLLECT, good)[:-1], BAD_ENCODING), (message(COLLECT, good[:-1] + b"x"), BAD_ENCODING),
                 (message(COLLECT, good[:9] + b"\xff" * 4 + good[13:]), BAD_ENCODING)]
        cases += [(message(COLLECT, good[:size]), BAD_ENCODING) for size in range(len(good))]
        for data, refusal in cases:
            self.assertEqual(read_reply(self.send(data)), (False, struct.pack("<I", refusal)), data)
        generator = random.Random(1)
        for command in range(COLLECT - 1, COLLECT + 4):
            for size in range(0, 100, 5):
                self.assertFalse(read_reply(self.send(message(command, generator.randbytes(size))))[0])
        self.assertEqual(Reader(read_reply(self.send(message(PROCESS_INFO)))[1]).number(8), self.process.pid)

    def test_samples_blame_the_workload_and_no_poll(self):
        self.serve()
        session, stream = self.start([("Shop", 0, "")])
        stacks = []
        while len(stacks) < 5000:
            sampling, samples = self.start([(SAMPLER, 0, "")])
            trace = self.stop(sampling, samples, samples.read(20000))
            self.assertEqual(trace.lost, 0)
            stacks += [trace.frames(sample) for sample in trace.select(SAMPLER, 0)]
        self.assertEqual([stack for stack in stacks if "PollGC" in stack[0]], [])
        self.assertIn(["Traced.Mix", "Traced.Spin", "Traced.Work"], [stack[:3] for stack in stacks])
        trace = self.stop(session, stream)
        self.assertIn("Traced.Sell", trace.frames(trace.select("Shop", 1)[0]))

    def test_a_stalled_reader_loses_events_and_is_told(self):
        self.serve()
        session, stream = self.start([("Shop", 0, 'Greeting="a=b;c"')], megabytes=1)
        self.assertEqual(self.ask("state"), "True a=b;c")
        self.assertEqual(self.ask("flood"), "flooded")
        trace = self.stop(session, stream)
        kept = sum(len(event.payload) > 2000 for event in trace.select("Shop", 1))
        self.assertLess(kept, 5000)
        self.assertGreaterEqual(kept + trace.lost, 10000)
        self.assertEqual(self.ask("state"), "False a=b;c")

    def test_a_session_ends_when_its_reader_goes(self):
        self.serve()
        self.start([("Shop", 0, "")])[1].close()
        while self.ask("state") != "False":
            self.assertIsNone(self.process.poll())

    def test_a_session_can_be_stopped_as_soon_as_it_is_known(self):
        self.serve()
        for _ in range(20):
            self.assertEqual(self.stop(*self.start([("Absent", 0, "")])).process_id, self.process.pid)

    def test_a_heap_dump_holds_the_live_objects(self):
        self.serve()
        trace = self.stop(*self.start([(RUNTIME, HEAP_SNAPSHOT, "")]))
        nodes, edges = ([item for event in trace.select(RUNTIME, number)
                         for item in struct.iter_unpack(layout, event.payload[10:])]
                        for number, layout in ((BULK_NODES, "<QQQQ"), (BULK_EDGES, "<QI")))
        types = b"".join(event.payload for event in trace.select(RUNTIME, BULK_TYPES))
        parcel, = struct.unpack_from("<Q", types, types.index(utf16("Parcel\0")) - 25)
        self.assertEqual(sorted(count for _, _, kind, count in nodes if kind == parcel), [0] + [1] * 999)
        self.assertEqual(sum(node[3] for node in nodes), len(edges))
        self.assertLessEqual({edge[0] for edge in edges}, {node[0] for node in nodes})

    def test_a_tool_can_hold_the_program_at_its_start(self):
        listener = self.enterContext(socket.socket(socket.AF_UNIX))
        listener.bind(str(self.folder / "tool"))
        listener.listen()
        self.launch(DOTNET_DiagnosticPorts=str(self.folder / "tool"))
        for request in (message(COLLECT, collect_payload([("Shop", 0, "Greeting=early")])), message(RESUME)):
            connection = self.enterContext(listener.accept()[0])
            stream = self.enterContext(connection.makefile("rb"))
            self.assertEqual(struct.unpack("<8s16xQ2x", stream.read(34)), (b"ADVR_V1\0", self.process.pid))
            connection.sendall(request)
            self.assertTrue(read_reply(stream)[0])
        self.assertEqual(self.process.stdout.readline(), "ready\n")
        self.assertEqual(self.ask("state"), "True early")

    def test_the_sdks_client_starts_and_stops_a_trace(self):
        client = sdk.build([TESTS / "cli" / "trace_client.cs"], BUILD / "programs")
        library = sdk.newest("sdk/10.*/Extensions/Microsoft.Diagnostics.NETCore.Client.dll")
        self.serve()
        path = self.folder / "client.nettrace"
        result = run(client, library, str(self.process.pid), path, runtime=sdk.dotnet(), TMPDIR=str(self.folder))
        self.assertEqual((result.stdout, result.stderr), (f"{self.folder}\n", ""))
        trace = Trace(path.read_bytes())
        self.assertTrue(any("Traced.Serve" in trace.frames(sample) for sample in trace.select(SAMPLER, 0)))


if __name__ == "__main__":
    unittest.main()
