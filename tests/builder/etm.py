"""Captures with CoreSight trace.

    unit = Encoder(cpu=0).run(execution.instructions, tid=7)
    recorder = Recorder(c, [unit])
    recorder.process(7, execution)
    recorder.stretch(frames([(unit.trace_id, unit.data)]))

`python3 -m builder.etm FOLDER MEGABYTES` writes FOLDER/perf.data with that much dense trace of CPU 0, and the program
that it traces. Both perf and simpleperf read it.
"""

import sys
from pathlib import Path

from .capture import Capture
from .etm_encoder import Encoder
from .etm_program import Execution, build_id, compile_walk
from .wire import pad

PMU = 8
MAGIC_V3, MAGIC_V4, MAGIC_ETE = (byte * 0x0101010101010101 for byte in (0x30, 0x40, 0x50))
TRUNCATED, OVERWRITE, COLLISION, UNFORMATTED = 1, 2, 8, 0x100
BARRIER = b"\xff\xff\xff\x7f" * 4


def frames(pieces):
    """CoreSight frames for a list of (trace ID, bytes), padded with the null ID."""
    queue = [(source, byte) for source, data in pieces for byte in data]
    size = len(queue)
    queue += [(0, 0)] * 16
    out = bytearray()
    current = None
    at = 0
    while at < size:
        flags = 0
        for slot in range(8):
            (source, byte), (next_source, next_byte) = queue[at:at + 2]
            if source != current:
                current = source
                pair = [source << 1 | 1, byte]
            elif next_source != current and slot < 7:
                current = next_source
                pair = [current << 1 | 1, byte]
                flags |= 1 << slot  # The byte still belongs to the old source.
            else:
                pair = [byte & 0xfe, next_byte]
                flags |= (byte & 1) << slot
                at += slot < 7
            at += slot < 7 or not pair[0] & 1
            out += bytes(pair if slot < 7 else [pair[0], flags])
    return bytes(out)


def interleave(units, random):
    """Pieces for frames(), as a funnel mixes them."""
    left = {unit.trace_id: bytes(unit.data) for unit in units}
    while any(left.values()):
        source, size = random.choice(sorted(left)), random.randrange(1, 40)
        yield source, left[source][:size]
        left[source] = left[source][size:]


class Recorder:
    """Writes the records that perf does. Times rise with each."""

    def __init__(self, capture, units, version=1, per_thread=False, snapshot=False):
        self.capture = capture
        self.per_thread = per_thread
        self.heads = {}
        self.time = 0
        option = 0x8000 if units[0].vmid else 0x4000 * units[0].context_ids
        capture.event("cs_etm//u", type=PMU, config=option, sample_type="ip tid time identifier" + " cpu" * (not per_thread))
        capture.arch("aarch64")
        capture.meta_info(event_type_info=f"cs-etm,{PMU},0")
        words = [version, PMU << 32 | len(units), snapshot]
        for unit in units:
            registers = unit.registers()
            magic = {4: MAGIC_V3, 7: MAGIC_V4, 8: MAGIC_ETE}[len(registers)]
            if version == 2:  # It adds the source of timestamps, and flags a trace ID that a record overrides.
                registers = [registers[0], 0x80000070, *registers[2:], 0]
            words += [magic, unit.cpu, *[len(registers)] * (version > 0), *registers]
        capture.auxtrace_info(3, words)

    def tick(self):
        self.time += 1000
        return self.time

    def map(self, pid, mapping):
        self.capture.mmap2(pid, pid, mapping.start, mapping.size, mapping.offset, mapping.path, time=self.tick())
        if all(name != mapping.path for _, name, _ in self.capture.build_ids):
            self.capture.build_id(build_id(mapping.path), mapping.path)

    def process(self, pid, execution, exec=False):
        self.capture.comm(pid, pid, Path(execution.path).name, exec=exec, time=self.tick())
        for mapping in execution.mappings:
            self.map(pid, mapping)

    def announce(self, size, cpu=0, tid=0, flags=0):
        """Only the AUX record. Returns where its bytes start."""
        buffer = tid if self.per_thread else cpu
        start = self.heads.get(buffer, 0)
        self.heads[buffer] = start + size
        self.capture.aux(start + size * bool(flags & OVERWRITE), size, flags, pid=tid, tid=tid, cpu=cpu, time=self.tick())
        return start

    def payload(self, data, start, cpu=0, tid=0):
        return self.capture.auxtrace(data, offset=start, idx=cpu, tid=tid, cpu=-1 if self.per_thread else cpu)

    def stretch(self, data, cpu=0, tid=0, flags=0):
        self.payload(pad(bytes(data)), self.announce(len(data), cpu, tid, flags), cpu, tid)


def expect(unit, prefix="expected"):
    """Writes PREFIX.ranges and PREFIX.branches."""
    for view in ("ranges", "branches"):
        Path(f"{prefix}.{view}").write_text("".join(line + "\n" for line in getattr(unit, view)))


def write_dense(folder, megabytes):
    """Buffers of about half a megabyte, which all hold the same runs of one program."""
    folder.mkdir(parents=True, exist_ok=True)
    execution = Execution(compile_walk(str(folder / "walk"), "-static", "-DROUNDS=30"))
    unit = Encoder().run(execution.instructions, tid=7)
    buffer = frames([(unit.trace_id, bytes(unit.data) * (500_000 // len(unit.data) + 1))])
    capture = Capture(byte_order="little")
    recorder = Recorder(capture, [unit])
    recorder.process(7, execution)
    capture.itrace_start(7, 7, cpu=0, time=recorder.tick())
    while recorder.heads.get(0, 0) < megabytes * 1e6:
        recorder.stretch(buffer, tid=7)
    capture.write(folder / "perf.data")


if __name__ == "__main__":
    write_dense(Path(sys.argv[1]), float(sys.argv[2]))
