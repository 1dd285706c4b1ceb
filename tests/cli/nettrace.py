"""Reads a trace in the nettrace format, version 4, and names the frames of its stacks."""

import bisect
import struct
from collections import namedtuple

RUNTIME = "Microsoft-Windows-DotNETRuntime"
RUNDOWN = "Microsoft-Windows-DotNETRuntimeRundown"
SAMPLER = "Microsoft-DotNETCore-SampleProfiler"
RUNDOWN_METHOD = 144

Event = namedtuple("Event", "provider id name time thread stack payload")


class Reader:
    def __init__(self, data):
        self.data = data
        self.position = 0

    def has_more(self):
        return self.position < len(self.data)

    def take(self, size):
        self.position += size
        assert self.position <= len(self.data), "the data ends too soon"
        return self.data[self.position - size:self.position]

    def number(self, size):
        return int.from_bytes(self.take(size), "little")

    def varint(self):
        byte = self.number(1)
        return byte if byte < 0x80 else byte - 0x80 + (self.varint() << 7)

    def string(self):
        return b"".join(iter(lambda: self.take(2), b"\0\0")).decode("utf-16-le")

    def expect(self, text):
        assert self.take(len(text)) == text, f"expected {text} before byte {self.position}"

    def object_type(self):
        self.expect(b"\5\1")
        self.take(8)
        name = self.take(self.number(4))
        self.expect(b"\6")
        return name


def read_events(block):
    block.take(block.number(2) - 2)
    metadata = sequence = thread = stack = time = size = 0
    while block.has_more():
        flags = block.number(1)
        metadata = block.varint() if flags & 0x1 else metadata
        if flags & 0x2:
            sequence += block.varint()
            block.varint()
            block.varint()
        sequence += 1
        thread = block.varint() if flags & 0x4 else thread
        stack = block.varint() if flags & 0x8 else stack
        time += block.varint()
        block.take(16 * (bool(flags & 0x10) + bool(flags & 0x20)))
        size = block.varint() if flags & 0x80 else size
        yield metadata, sequence, time, thread, stack, block.take(size)


class Trace:
    def __init__(self, data):
        self.events = []
        self.lost = 0
        self.sequence = 0
        self.kinds = {}
        self.stacks = {}
        reader = Reader(data)
        reader.expect(b"Nettrace\x14\0\0\0!FastSerialization.1\5")
        assert reader.object_type() == b"Trace"
        self.process_id = struct.unpack_from("<I", reader.take(48), 36)[0]
        reader.expect(b"\6")
        while reader.number(1) == 5:
            kind = reader.object_type()
            size = reader.number(4)
            reader.take(-reader.position % 4)
            self.read_block(kind, Reader(reader.take(size)))
            reader.expect(b"\6")
        assert not reader.has_more()
        self.methods = sorted(self.read_method(event) for event in self.select(RUNDOWN, RUNDOWN_METHOD))

    def read_block(self, kind, block):
        if kind == b"MetadataBlock":
            for *_, payload in read_events(block):
                fields = Reader(payload)
                number = fields.number(4)
                self.kinds[number] = fields.string(), fields.number(4), fields.string()
        elif kind == b"StackBlock":
            first = block.number(4)
            for number in range(first, first + block.number(4)):
                self.stacks[number] = [address for address, in struct.iter_unpack("<Q", block.take(block.number(4)))]
        elif kind == b"EventBlock":
            for metadata, sequence, time, thread, stack, payload in read_events(block):
                self.lost += sequence - self.sequence - 1
                self.sequence = sequence
                self.events.append(Event(*self.kinds[metadata], time, thread, self.stacks[stack], payload))
        else:
            assert kind == b"SPBlock"
            sequence = struct.unpack("<QIQI", block.data)[3]
            self.lost += sequence - self.sequence
            self.sequence = sequence
            self.stacks = {}

    @staticmethod
    def read_method(event):
        start, size = struct.unpack_from("<QI", event.payload, 16)
        names = Reader(event.payload[36:])
        return start, size, f"{names.string()}.{names.string()}"

    def select(self, provider, number):
        return [event for event in self.events if event.provider == provider and event.id == number]

    def name_of(self, address):
        start, size, name = self.methods[bisect.bisect(self.methods, (address + 1,)) - 1]
        assert start <= address < start + size, f"no method holds {address:#x}"
        return name

    def frames(self, event):
        return [self.name_of(address) for address in event.stack]
