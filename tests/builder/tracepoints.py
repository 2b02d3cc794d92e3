"""Tracepoint formats, the tracing data that holds them, and their samples.

    t = Tracing(c)
    t.event("demo:hit", field("int count", 8, 4, signed=1))
    t.sample(c.u32(7))

    python3 -m builder.tracepoints OUT MEGABYTES    a large capture of sched:sched_switch, which perf reads too
"""

import random
import struct
import sys

from .capture import Capture
from .common_features import TRACING_DATA
from .wire import to_bytes

FINISHED_ROUND = 68


def field(declaration, offset, size, signed=0):
    """A line of a format. Old kernels have no `signed`: pass None."""
    return f"\tfield:{declaration};\toffset:{offset};\tsize:{size};" + ("" if signed is None else f"\tsigned:{signed};")


COMMON_FIELDS = [
    field("unsigned short common_type", 0, 2),
    field("unsigned char common_flags", 2, 1),
    field("unsigned char common_preempt_count", 3, 1),
    field("int common_pid", 4, 4, 1),
]


def format_text(name, id, lines, print_fmt='""'):
    return "\n".join([f"name: {name}", f"ID: {id}", "format:", *COMMON_FIELDS, "", *lines, "", f"print fmt: {print_fmt}", ""])


class Tracing:
    """Keeps the capture's TRACING_DATA feature up to date. `long_size` is the kernel's, and `stated_long_size` the recorder's."""

    def __init__(self, capture, long_size=8, stated_long_size=None):
        self.capture = capture
        self.long_size = long_size
        self.stated_long_size = stated_long_size or long_size
        self.systems = {}
        self.strings = {}

    def event(self, name, *lines, named=True, print_fmt='""', sample_type="time id raw"):
        """Adds the format SYSTEM:NAME, with the common fields, and an event for it. IDs count from 1."""
        system, short_name = name.split(":")
        id = len(self.capture.attrs) + 1
        self.add_format(system, format_text(short_name, id, lines, print_fmt))
        return self.capture.event(name if named else None, type=2, config=id, sample_type=sample_type)

    def add_format(self, system, text):
        self.systems.setdefault(system, []).append(to_bytes(text))
        self.capture.feature(TRACING_DATA, self.encode())

    def sample(self, data, event=None, **values):
        """A sample of the event, by default the last one. `data` follows the common fields, and so starts at offset 8."""
        event = event or self.capture.attrs[-1]
        common = self.capture.pack("HBBi", event.config, 1, 2, values.get("pid", 7))
        return self.capture.sample(event, raw=common + data, **values)

    def encode(self):
        c = self.capture

        def sized(text):
            return c.u64(len(text)) + text

        def formats(texts):
            return c.u32(len(texts)) + b"".join(map(sized, texts))

        page = "\n".join([field(" u64 timestamp", 0, 8), field(" local_t commit", 8, self.long_size, 1),
                          field(" int overwrite", 8, 1, 1), field(" char data", 8 + self.long_size, 4080, 1), ""])
        systems = {name: texts for name, texts in self.systems.items() if name != "ftrace"}
        strings = to_bytes("".join(f'{address:#x} : "{text}"\n' for address, text in self.strings.items()))
        return b"".join([
            b"\x17\x08\x44tracing0.6\0", c.pack("BBI", c.byte_order == "big", self.stated_long_size, 4096),
            b"header_page\0", sized(to_bytes(page)), b"header_event\0", sized(b"# none\n"),
            formats(self.systems.get("ftrace", [])),
            c.u32(len(systems)), *(to_bytes(name) + b"\0" + formats(texts) for name, texts in systems.items()),
            c.u32(0, len(strings)), strings, c.u64(0),
        ])


def add_sched_switch(tracing, sample_type="ip tid time cpu period raw"):
    states = ", ".join(f'{{ {1 << bit}, "{letter}" }}' for bit, letter in enumerate("SDTtXZPI"))
    return tracing.event(
        "sched:sched_switch",
        field("char prev_comm[16]", 8, 16), field("pid_t prev_pid", 24, 4, 1), field("int prev_prio", 28, 4, 1),
        field("long prev_state", 32, 8, 1),
        field("char next_comm[16]", 40, 16), field("pid_t next_pid", 56, 4, 1), field("int next_prio", 60, 4, 1),
        print_fmt='"prev_comm=%s prev_pid=%d prev_prio=%d prev_state=%s ==> next_comm=%s next_pid=%d next_prio=%d", '
                  'REC->prev_comm, REC->prev_pid, REC->prev_prio, '
                  f'REC->prev_state ? __print_flags(REC->prev_state, "|", {states}) : "R", '
                  'REC->next_comm, REC->next_pid, REC->next_prio',
        sample_type=sample_type)


def write_large(path, megabytes, cpus=4, per_cpu=2000):
    """Rounds as perf writes them: a stretch from each CPU's buffer, all over the same span of time."""
    c = Capture(byte_order=sys.byteorder)
    tracing = Tracing(c)
    add_sched_switch(tracing)
    chooser = random.Random(1)
    names = ["nginx", "postgres", "kworker/2:1", "rcu_preempt", "Web Content", "python3", "ksoftirqd/0", "java"]
    tasks = [(chooser.choice(names), chooser.randrange(300, 400000)) for _ in range(64)]
    for name, pid in tasks:
        c.comm(pid, pid, name)
    with c.diverted() as samples:
        for cpu in range(cpus):
            for _ in range(per_cpu):
                (name, pid), (next_name, next_pid) = chooser.sample(tasks, 2)
                data = c.pack("16siiq16sii", name.encode(), pid, 120, chooser.choice([0, 1, 1, 2]), next_name.encode(), next_pid, 120)
                tracing.sample(data, ip=0xffffffff81e2a698, pid=pid, cpu=cpu, period=1)
    size = len(samples[0].data)
    batch = bytearray(b"".join(sample.data for sample in samples))
    time_word = 3
    span = per_cpu * 5000
    for start in range(10 ** 13, 10 ** 13 + span * (megabytes * 10 ** 6 // len(batch) + 1), span):
        times = [time for cpu in range(cpus) for time in range(start + cpu * 777, start + span, 5000)]
        memoryview(batch).cast("Q")[time_word::size // 8] = memoryview(struct.pack(f"{len(times)}Q", *times)).cast("Q")
        c.raw(bytes(batch))
        c.record(FINISHED_ROUND)
    c.write(path)


if __name__ == "__main__":
    write_large(sys.argv[1], int(sys.argv[2]))
