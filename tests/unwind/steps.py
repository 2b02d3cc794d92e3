"""Runs a program under qemu, and takes a sample before each instruction of its function traced().

The true callers come from watching calls and returns, so no unwind table has a part in them.

    steps.py record ARCH PROGRAM [FORM]    writes perf.data and truth.json
    steps.py check SCRIPT PERCENT          no caller in script.txt is wrong, and so many stacks are whole

The forms are `dump`; `compat`, for 32-bit Arm under a 64-bit kernel; and `chain`, for perf record -g on arm64.
"""

import json
import re
import socket
import struct
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from builder import CONTEXT_USER, Capture
from builder.symbols import PID, Elf

DUMP_SIZE = 8192
TRAMPOLINE = 0x800


@dataclass
class Arch:
    uname: str
    root: str
    word: str
    sp: int  # Registers have gdb's numbers.
    pc: int
    lr: int | None
    perf: dict  # From perf's numbers.


X86 = {0: 0, 1: 3, 2: 1, 3: 2, 4: 6, 5: 7, 6: 5, 7: 4, 8: 8}
X86_64 = {**{n: n for n in range(8)}, 8: 16, **{n + 8: n for n in range(8, 16)}}
ARCHES = {
    "x86_64": Arch("x86_64", "/", "Q", 7, 16, None, X86_64),
    "i386": Arch("x86_64", "/usr/i686-linux-gnu", "I", 4, 8, None, X86),
    "aarch64": Arch("aarch64", "/usr/aarch64-linux-gnu", "Q", 31, 32, 30, {n: n for n in range(33)}),
    "arm": Arch("armv7l", "/usr/arm-linux-gnueabihf", "I", 13, 15, 14, {n: n for n in range(16)}),
}


class Debugger:
    """A client of gdb's remote protocol."""

    def __init__(self, path, arch):
        self.arch = arch
        self.socket = socket.socket(socket.AF_UNIX)
        deadline = time.monotonic() + 60
        while self.socket.connect_ex(path):
            assert time.monotonic() < deadline, "qemu does not listen"
            time.sleep(0.01)

    def ask(self, text):
        self.socket.sendall(f"+${text}#{sum(text.encode()) % 256:02x}".encode())
        reply = b""
        while reply[-3:-2] != b"#":
            more = self.socket.recv(65536)
            assert more, "qemu has ended"
            reply += more
        return reply[reply.index(b"$") + 1:-3].decode()

    def run_to(self, address, command="c"):
        self.ask(f"Z0,{address:x},4")
        self.ask(command)
        self.ask(f"z0,{address:x},4")

    def registers(self):
        return struct.unpack_from(f"<{self.arch.pc + 1}{self.arch.word}", bytes.fromhex(self.ask("g")))

    def memory(self, start, end):
        data = b""
        while start + len(data) < end:
            reply = self.ask(f"m{start + len(data):x},{min(end - start - len(data), 2048):x}")
            if reply.startswith("E"):
                break
            data += bytes.fromhex(reply)
        return data


def return_address(arch, registers, stack):
    """At a function's first instruction."""
    return struct.unpack_from(arch.word, stack)[0] if arch.lr is None else registers[arch.lr] & ~1


def steps(gdb, arch, symbols):
    """Yields the registers, the stack, and the callers up to traced()'s. A signal comes as large() begins."""
    start, interrupted, handler = (symbols[name] & ~1 for name in ["traced", "large", "handler"])
    gdb.run_to(start)
    top = gdb.registers()[arch.sp]
    outer = gdb.memory(top, top + 1024)
    pushed = struct.calcsize(arch.word) if arch.lr is None else 0
    longest_call = 7 if arch.lr is None else 4
    callers = []  # Each is an address, and the stack pointer that it goes on with.
    before, trampoline = None, None
    while True:
        now = gdb.registers()
        pc, sp = now[arch.pc], now[arch.sp]
        stack = gdb.memory(sp, top) + outer[max(0, sp - top):]
        back = return_address(arch, now, stack)
        if pc == handler:
            trampoline = back
            callers += [(interrupted, before[arch.sp]), (back, sp + pushed)]
        elif callers and callers[-1] == (pc, sp):
            callers.pop()
            if not callers:
                return
        elif not before or (0 < back - before[arch.pc] <= longest_call and not before[arch.pc] < pc <= back and
                            sp + pushed == before[arch.sp]):
            callers.append((back, sp + pushed))
        yield now, stack, [address for address, _ in reversed(callers)]
        before = now
        # A step into or out of a signal handler would run one instruction too many.
        if pc == interrupted and not trampoline:
            gdb.run_to(handler, "C1e")
        elif pc == trampoline:
            gdb.run_to(interrupted)
        else:
            gdb.ask("s")


def trace(name, program):
    """Returns the steps, and the files that were loaded."""
    arch = ARCHES[name]
    cpu = ["-cpu", "max,pauth-impdef=on"] if name == "aarch64" else []
    command = [f"qemu-{name}", *cpu, "-L", arch.root, "-E", f"LD_LIBRARY_PATH={arch.root}/lib", "-g", "gdb", program]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as qemu:
        try:
            found = list(steps(Debugger("gdb", arch), arch, Elf(program).symbols))
        finally:
            qemu.kill()
        files = [line.split() for line in qemu.stdout]
    paths = [(Path(arch.root + path) if Path(arch.root + path).exists() else Path(path), int(base, 16)) for base, path in files]
    return found, [(Elf(path), base) for path, base in paths if path.exists()]


def file_offset(files, address):
    return next((offset + address - base - start for elf, base in files for offset, start, size in elf.code
                 if 0 <= address - base - start < size), None)


def frame_pointer_chain(registers, stack):
    """What an arm64 kernel finds."""
    chain, fp = [CONTEXT_USER, registers[32]], registers[29]
    while 0 <= fp - registers[31] <= len(stack) - 16:
        fp, address = struct.unpack_from("<QQ", stack, fp - registers[31])
        chain.append(address & (1 << 48) - 1)
    return chain


def record(name, program, form="dump"):
    arch = ARCHES[name]
    found, files = trace(name, program)
    numbers = {"dump": arch.perf, "compat": {**{n: n for n in range(15)}, 32: 15}, "chain": {30: 30}}[form]
    c = Capture()
    c.arch(arch.uname if form == "dump" else "aarch64")
    c.event("cycles", sample_type="ip tid time period callchain regs_user" + " stack_user" * (form != "chain"),
            sample_regs_user=sum(1 << n for n in numbers), sample_stack_user=DUMP_SIZE)
    c.comm(PID, PID, "app")
    for elf, base in files:
        elf.map(c, base=base)
    # qemu has a page of its own for the trampoline that a kernel has in the vdso.
    for address in {address for _, _, callers in found for address in callers if file_offset(files, address) is None}:
        c.mmap2(PID, PID, address - TRAMPOLINE, 0x1000, 0, "[vdso]")
    truth = []
    for now, stack, callers in found:
        places = [file_offset(files, address) for address in [now[arch.pc], *callers]]
        if places[0] is None or (form == "chain" and None in places):
            continue
        truth.append([place or TRAMPOLINE for place in places])
        data = {"callchain": frame_pointer_chain(now, stack)} if form == "chain" else {"stack_user": stack}
        c.sample(ip=now[arch.pc], pid=PID, time=1000 * len(truth), period=1, **data,
                 regs_user=[now[n] for n in numbers.values()], regs_abi=1 if arch.word == "I" else 2)
    c.write("perf.data")
    Path("truth.json").write_text(json.dumps(truth))


def check(script, percent):
    truth = json.loads(Path("truth.json").read_text())
    samples = Path(script).read_text().strip().split("\n\n")
    assert len(samples) == len(truth) > 500, (len(samples), len(truth))
    whole = 0
    for text, expected in zip(samples, truth):
        addresses = [int(line.split()[0], 16) for line in text.splitlines()[1:] if "[truncated]" not in line]
        assert addresses[:len(expected)] == expected[:len(addresses)], f"expected {[hex(address) for address in expected]}:\n{text}"
        if "[truncated]" not in text:
            assert re.search(r" _start\+.*$", text), f"stops short, and does not say so:\n{text}"
            whole += 1
    assert 100 * whole >= float(percent) * len(truth), f"{whole} of {len(truth)} stacks are whole"


if __name__ == "__main__":
    {"record": record, "check": check}[sys.argv[1]](*sys.argv[2:])
