"""Captures with samples at chosen places of real ELF files. readelf says where those are."""

import re
import subprocess
from pathlib import Path

PID = 4194399  # Above any real one, so no /tmp/perf-PID.map exists.
KERNEL_BASE = 0xFFFFFFFF81000000  # Where tests link their vmlinux.
PAGE = 0x1000


class Elf:
    def __init__(self, path):
        self.path = str(Path(path).resolve())
        text = subprocess.run(["readelf", "-WnlSs", path], capture_output=True, text=True, check=True).stdout
        self.id = next(iter(re.findall(r"Build ID: (\w+)", text)), None)
        rows = re.findall(r"^ *\d+: (\w+) +\w+ \w+ +\w+ +\w+ +\d+ (\S+)", text, re.M)
        self.symbols = {name: int(value, 16) for value, name in rows}
        rows = re.findall(r"^ *\[ *\d+\] (\.\S+) +\w+ +(\w+) \w+ (\w+)", text, re.M)
        self.sections = {name: range(int(start, 16), int(start, 16) + int(size, 16)) for name, start, size in rows}
        rows = re.findall(r"^ *LOAD +(\w+) (\w+) \w+ (\w+) \w+ R.E", text, re.M)
        self.code = [[int(number, 16) for number in row] for row in rows]
        self.base = 0

    def map(self, c, name=None, *, base=0x10000000, build_id="own", **more):
        """Maps its code as the loader would, and lists an ID for the name unless that is None."""
        self.base = base
        name = name or self.path
        for offset, address, size in self.code:
            c.mmap2(PID, PID, base + address - address % PAGE, size + address % PAGE, offset - offset % PAGE, name, **more)
        build_id = self.id if build_id == "own" else build_id
        if build_id:
            c.build_id(build_id, name)
        return self

    def at(self, symbol, offset=0):
        return self.base + self.symbols[symbol] + offset


def begin(c):
    c.event("cycles", sample_type="ip tid time period")
    c.comm(PID, PID, "app")


def hit(c, *addresses, mode="user", time=1000):
    for address in addresses:
        c.sample(ip=address, pid=PID, tid=PID, time=time, period=1, mode=mode)


def map_kernel(c, start=KERNEL_BASE, build_id=None, *, name="[kernel.kallsyms]_text", pgoff=None, listed_as="[kernel.kallsyms]"):
    c.mmap(-1, 0, start, 0x1000000, start if pgoff is None else pgoff, name, mode="kernel")
    if build_id:
        c.build_id(build_id, listed_as, mode="kernel")


def map_module(c, start, name, build_id=None):
    c.mmap(-1, 0, start, 0x4000, 0, name, mode="kernel")
    if build_id:
        c.build_id(build_id, name, mode="kernel")
