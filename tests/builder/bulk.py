"""python3 -m builder.bulk KIND MEGABYTES OUT [PROCESSES]

Writes a capture for scripts/bench, and beside it the program that it profiles. Captures are seeded, and laid out as perf
records them: rounds of one buffer for each CPU. Samples are made a column at a time, which is quick enough for gigabytes.

    chains      call chains 9 to 29 deep through 2,000 functions; the stacks of the first round repeat in the others
    unique      the same, but no stack repeats
    plain       no call chains
    zstd        chains, compressed; MEGABYTES is the size before that
    processes   unique, spread over PROCESSES processes, each of which also maps a file of its own with a build ID
"""

import random
import re
import subprocess
import sys
from array import array
from pathlib import Path

from . import CONTEXT_USER, Capture

FUNCTIONS = 2000
CPUS = 4
DEPTHS = [9, 14, 19, 24, 29]
SAMPLES_PER_GROUP = 500
BASE = 0x555555554000
OWN_FILE = 0x7F0000000000
FIRST_PID = 1000
FIRST_TIME = 10 ** 12
STEP = 100000
SAMPLE_HEADER = 9 | 2 << 32


def build_program(folder):
    """Returns its path, its build ID, and an address inside each function."""
    program = folder / "workload"
    source = "volatile int sink; int main(void) { return 0; }\n" + "".join(
        f"void stage_{n}_of_pipeline(void) {{ for (int i = 0; i < {n + 9}; i++) sink += i; }}\n" for n in range(FUNCTIONS))
    if not program.exists():
        subprocess.run(["cc", "-O1", "-pie", "-fPIE", "-Wl,--build-id", "-xc", "-", "-o", program], input=source, text=True, check=True)
    listing = subprocess.check_output(["readelf", "-snW", program], text=True)
    starts = [int(start, 16) for start in re.findall(r": ([0-9a-f]+) .* stage_\d+_of_pipeline$", listing, re.M)]
    return program, re.search(r"Build ID: (\w+)", listing)[1], [BASE + start + 12 for start in starts]


def start_capture(program, build_id, chains, processes, own_files):
    c = Capture(byte_order=sys.byteorder)
    c.event("cpu-clock", type=1, sample_type="ip tid time cpu period" + " callchain" * chains)
    c.hostname("bench")
    c.arch("x86_64")
    c.nrcpus(CPUS, CPUS)
    c.build_id(build_id, str(program))
    c.comm(FIRST_PID, FIRST_PID, "workload", time=1)
    c.mmap2(FIRST_PID, FIRST_PID, BASE, 1 << 20, 0, str(program), time=2)
    for pid in range(FIRST_PID + 1, FIRST_PID + processes):
        c.fork(pid, FIRST_PID, pid, FIRST_PID, time=2 * pid)
        if own_files:
            c.mmap2(pid, pid, OWN_FILE, 1 << 20, 0, f"/opt/plugins/{pid}.so", time=2 * pid + 1)
            c.build_id(f"{pid:040x}", f"/opt/plugins/{pid}.so")
    return c


class Group:
    """Samples of one CPU and one depth, as rows of words: header, ip, pid and tid, time, cpu, period, call chain."""

    def __init__(self, cpu, depth):
        row = [0, 0, 0, 0, cpu, STEP] + ([depth + 1, CONTEXT_USER] + [0] * depth if depth else [])
        row[0] = SAMPLE_HEADER | 8 * len(row) << 48
        self.cpu = cpu
        self.depth = depth
        self.width = len(row)
        self.words = array("Q", row) * SAMPLES_PER_GROUP

    def set_column(self, column, values):
        self.words[column::self.width] = array("Q", values)

    def choose_stacks(self, addresses, pids, own_files):
        for level in range(self.depth):
            self.set_column(8 + level, random.choices(addresses, k=SAMPLES_PER_GROUP))
        if own_files:
            self.set_column(8, [OWN_FILE + 0x100] * SAMPLES_PER_GROUP)
        self.set_column(1, self.words[8::self.width] if self.depth else random.choices(addresses, k=SAMPLES_PER_GROUP))
        self.set_column(2, random.choices(pids, k=SAMPLES_PER_GROUP))

    def set_times(self, first_step):
        start = FIRST_TIME + first_step * STEP + self.cpu
        self.set_column(3, range(start, start + SAMPLES_PER_GROUP * STEP, STEP))


def rounds(kind, addresses, processes):
    """Yields each round's samples, without end."""
    groups = [Group(cpu, 0 if kind == "plain" else depth) for cpu in range(CPUS) for depth in DEPTHS]
    pids = [pid << 32 | pid for pid in range(FIRST_PID, FIRST_PID + processes)]
    for lap in range(sys.maxsize):
        for number, group in enumerate(groups):
            if lap == 0 or kind in ("unique", "processes"):
                group.choose_stacks(addresses, pids, kind == "processes")
            group.set_times((lap * len(DEPTHS) + number % len(DEPTHS)) * SAMPLES_PER_GROUP)
        yield b"".join(group.words.tobytes() for group in groups)


def write(c, path, size, data, compress=False):
    """Streams the capture's own records, then the rounds, until `size` bytes of them are written."""
    attrs, attr_words = c.encode_attrs(c.header_size)
    start = c.header_size + len(attrs)
    with open(path, "wb") as out:
        out.seek(start)
        while size > 0:
            samples = next(data)
            size -= len(samples)
            if compress:
                with c.compressed():
                    c.raw(samples)
            else:
                c.raw(samples)
            c.finished_round()
            out.write(c.lay_out(out.tell()))
            c.records.clear()
        end = out.tell()
        features = c.all_features()
        out.write(c.encode_features(features, end))
        out.seek(0)
        out.write(c.magic() + c.u64(c.header_size) + attr_words + c.u64(start, end - start, 0, 0) + c.encode_bitmap(features) + attrs)


def main(kind, megabytes, out, processes="2"):
    random.seed(1)
    program, build_id, addresses = build_program(Path(out).resolve().parent)
    c = start_capture(program, build_id, kind != "plain", int(processes), kind == "processes")
    write(c, out, int(megabytes) * 10 ** 6, rounds(kind, addresses, int(processes)), kind == "zstd")


if __name__ == "__main__":
    main(*sys.argv[1:])
