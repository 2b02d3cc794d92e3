"""The scheduler's and the system calls' tracepoints.

    s = System(c)
    s.trace("sched_switch", "sched_waking")
    s.switch(100, prev=7, next=8, state="S")

    python3 -m builder.system OUT MEGABYTES    a large capture like that of `perf sched record`, which perf reads too
"""

import random
import struct
import sys

from .capture import Capture
from .tracepoints import FINISHED_ROUND, Tracing, add_sched_switch, field

STATES = {"R": 0, "R+": 0x100, **{letter: 1 << bit for bit, letter in enumerate("SDTtXZPI")}}
SAMPLE_TYPE = "identifier ip tid time cpu period callchain raw"
WAKEUP_FIELDS = [field("char comm[16]", 8, 16), field("pid_t pid", 24, 4, 1), field("int prio", 28, 4, 1),
                 field("int target_cpu", 32, 4, 1)]
WAKEUP_FORMAT = '"comm=%s pid=%d prio=%d target_cpu=%03d", REC->comm, REC->pid, REC->prio, REC->target_cpu'
IN_INTERRUPT = 0x08


class System:
    """Thread N is called tN in payloads, and is its own process unless `pids` says otherwise."""

    def __init__(self, capture):
        self.capture = capture
        self.tracing = Tracing(capture)
        self.events = {}
        self.pids = {}

    def trace(self, *names, sample_type=SAMPLE_TYPE, **flags):
        t = self.tracing
        for name in names:
            if name == "sched_switch":
                event = add_sched_switch(t, sample_type)
            elif name.startswith("sched_"):
                event = t.event(f"sched:{name}", *WAKEUP_FIELDS, print_fmt=WAKEUP_FORMAT, sample_type=sample_type)
            else:
                raw = name.count("_") == 1
                number = field("long id", 8, 8, 1) if raw else field("int __syscall_nr", 8, 4, 1)
                value = field("long ret", 16, 8, 1) if "exit" in name else field("unsigned long args[1]", 16, 8)
                event = t.event(f"{'raw_' * raw}syscalls:{name}", number, value, sample_type=sample_type)
            event.flags.update(flags)
            self.events[name] = event

    def sample(self, name, time, tid, data, flags=0, kernel_tid=None, **values):
        c, event = self.capture, self.events[name]
        common = c.pack("HBBi", event.config, flags, 0, tid if kernel_tid is None else kernel_tid)
        return c.sample(event, raw=common + data, time=time, pid=self.pids.get(tid, tid), tid=tid, period=1, **values)

    def switch(self, time, prev, next=0, state="S", tid=None, **values):
        """`tid` is the sample's own, where that is not `prev`."""
        data = self.capture.pack("16siiq16sii", b"t%d" % prev, prev, 120, STATES[state], b"t%d" % next, next, 120)
        return self.sample("sched_switch", time, prev if tid is None else tid, data, kernel_tid=prev, **values)

    def wake(self, time, tid, by, name="sched_waking", **values):
        return self.sample(name, time, by, self.capture.pack("16siii", b"t%d" % tid, tid, 120, 0), **values)

    def call(self, name, time, tid, number, value, **values):
        data = self.capture.pack("qq" if name.count("_") == 1 else "i4xq", number, value)
        return self.sample(name, time, tid, data, **values)

    def enter(self, time, tid, number, argument=0, **values):
        return self.call("sys_enter", time, tid, number, argument, **values)

    def leave(self, time, tid, number, result=0, **values):
        return self.call("sys_exit", time, tid, number, result, **values)


def write_large(path, megabytes, cpus=4, threads_per_cpu=16, turns=1024):
    """On each CPU, a thread wakes the next and goes to sleep. Every round repeats the first, with later times."""
    c = Capture(byte_order=sys.byteorder)
    s = System(c)
    s.trace("sched_switch", "sched_wakeup", sample_type="identifier ip tid time cpu period raw")
    chooser = random.Random(1)
    with c.diverted() as samples:
        for cpu in range(cpus):
            tids = range(1000 + cpu * threads_per_cpu, 1000 + (cpu + 1) * threads_per_cpu)
            order = [tids[0]]
            while len(order) < turns:
                order.append(chooser.choice([tid for tid in tids[1:] if tid != order[-1]]))
            for prev, next in zip(order, order[1:] + order[:1]):
                s.wake(0, next, prev, "sched_wakeup", cpu=cpu, ip=0xffffffff810f1230)
                s.switch(0, prev, next, chooser.choice("SSSD"), cpu=cpu, ip=0xffffffff81e2a698)
    for tid in range(1000, 1000 + cpus * threads_per_cpu):
        c.comm(tid, tid, f"t{tid}")
    batch = bytearray(b"".join(sample.data for sample in samples))
    pair_words = (len(samples[0].data) + len(samples[1].data)) // 8
    words = memoryview(batch).cast("Q")
    time_word = 4
    span = turns * 5000
    for start in range(10 ** 13, 10 ** 13 + span * (megabytes * 10 ** 6 // len(batch) + 1), span):
        for first, delay in (time_word, 0), (time_word + len(samples[0].data) // 8, 1500):
            times = [time + delay for cpu in range(cpus) for time in range(start + cpu * 777, start + span, 5000)]
            words[first::pair_words] = memoryview(struct.pack(f"{len(times)}Q", *times)).cast("Q")
        c.raw(bytes(batch))
        c.record(FINISHED_ROUND)
    c.write(path)


if __name__ == "__main__":
    write_large(sys.argv[1], int(sys.argv[2]))
