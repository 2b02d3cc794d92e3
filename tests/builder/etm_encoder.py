"""Turns instructions into ETMv4 or ETE packets, and notes what a decoder has to get back from them."""

import random
import struct

ASYNC = bytes(11) + b"\x80"
TRACE_ON = b"\x04"
OVERFLOW = b"\x00\x05"
EXCEPTIONS = {"call": 2, "irq": 14}
MAX_SPECULATION = 32

ATOM_PACKETS = {"NEEE": 0xdc, "NNNN": 0xdd, "NENE": 0xde, "ENEN": 0xdf, "NNNNN": 0xd5, "NENEN": 0xd6, "ENENE": 0xd7, "NEEEE": 0xf5}
for first, width in ((0xf6, 1), (0xd8, 2), (0xf8, 3)):
    ATOM_PACKETS.update({"".join("NE"[bits >> at & 1] for at in range(width)): first + bits for bits in range(1 << width)})
for taken in range(3, 24):
    ATOM_PACKETS.update({"E" * taken + "E": 0xc0 + taken - 3, "E" * taken + "N": 0xe0 + taken - 3})


def seven_bits(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + seven_bits(value >> 7)


class Encoder:
    """One CPU's trace unit. `data` is its trace; `ranges` and `branches` are lines without their symbols.

    ete, vmid          the protocol, and whether the thread is in the VMID
    context_ids        False for a trace that names no thread
    sync_period        bytes between synchronisation points
    late_address       after one, atoms may come before the address
    interrupts         the chance of one before each instruction
    return_stack, source_addresses, speculation, broadcast, waits, timing, q: the hardware options
    """

    def __init__(self, cpu=0, *, ete=False, vmid=False, context_ids=True, sync_period=4096, late_address=False, interrupts=0,
                 return_stack=False, source_addresses=False, speculation=False, broadcast=False, waits=False, timing=False, q=False):
        vars(self).update({name: value for name, value in locals().items() if name != "self"})
        self.trace_id = 0x10 + 2 * cpu
        self.random = random.Random(cpu)
        self.ranges = []
        self.branches = []
        self.time = 1 << 40
        self.restart()

    def registers(self):
        """CONFIGR, TRACEIDR, IDR0, IDR1, IDR2, IDR8, AUTHSTATUS, and for ETE, DEVARCH."""
        thread = 0x8080 if self.vmid else self.context_ids << 6
        config = thread | self.broadcast << 3 | self.timing * 0x810 | self.return_stack << 12 | self.q * 0x6000
        words = [config, self.trace_id, 0x28000ea1 | self.q * 0x18000, 0x4100fff0 if self.ete else 0x4100f430,
                 0x20001088 | self.waits << 31, self.speculation * MAX_SPECULATION, 0xcc]
        return words + [0x47705a13] * self.ete

    def restart(self):
        """Returns the trace so far. What follows is a stretch of its own."""
        data = bytes(getattr(self, "data", b""))
        self.data = bytearray()
        self.atoms = ""
        self.synchronise()
        return data

    # Packets

    def put(self, data):
        while self.atoms:
            count = max(count for count in range(1, min(len(self.atoms), 24) + 1) if self.atoms[:count] in ATOM_PACKETS)
            self.data.append(ATOM_PACKETS[self.atoms[:count]])
            self.atoms = self.atoms[count:]
            self.commit(count)
            if self.speculation and self.random.random() < 0.2:
                self.guess()
            if self.timing and self.random.random() < 0.1:
                self.time += self.random.randrange(1000)
                self.data += self.random.choice([b"\x11", b"\x0c\x05", b"\x0e" + seven_bits(300), b"\x0f", b"\x71",
                                                 b"\x03" + seven_bits(self.time) + seven_bits(200)])
        self.data += data

    def guess(self):
        """Goes down a wrong path, with an event on the way, and takes that back; or has the next atom wrong at first."""
        self.data += bytes([ATOM_PACKETS["EN"], 0x90, 0x71, 0x2e, 2])
        self.history = [self.history[0], *self.history[:2]]
        if self.atoms:
            self.data += bytes([ATOM_PACKETS["E" if self.atoms[0] == "N" else "N"], 0x30])
            self.atoms = self.atoms[1:]
            self.commit(1)

    def commit(self, count):
        if self.speculation:
            self.data += b"\x2d" + seven_bits(count)

    def synchronise(self):
        self.put(ASYNC + (b"\x01\x09\x01\x04" if self.timing else b"\x01\x01\x00"))
        self.synchronised_at = len(self.data)
        self.history = [(0, False)] * 3
        self.returns = []
        self.context_is_due = True

    def put_address(self, address, thumb, headers=(0x90, 0x95, 0x9a, 0x9d)):
        """In the shortest form that has it, or in the longest if the context has to go with it."""
        self.put(b"")
        match, short, middle, long = headers
        low = bytes([address >> 1 & 127, address >> 8 & 255] if thumb else [address >> 2 & 127, address >> 9 & 127])
        whole = low + (address >> 16).to_bytes(6, "little")
        changed = (address ^ self.history[0][0]).bit_length() + thumb
        if self.context_is_due:
            self.put(bytes([0x85 + thumb]) + whole + self.context)
        elif (address, thumb) in self.history:
            self.put(bytes([match + self.history.index((address, thumb))]))
        elif changed <= 9:
            self.put(bytes([short + thumb, low[0]]))
        elif changed <= 17:
            self.put(bytes([short + thumb, low[0] | 128, address >> 9 - thumb & 255]))
        elif changed - thumb <= 32:
            self.put(bytes([middle + thumb]) + whole[:4])
        else:
            self.put(bytes([long + thumb]) + whole)
        self.context_is_due = False
        self.history = [(address, thumb), *self.history[:2]]

    def trace_on(self, instruction):
        self.put(TRACE_ON)
        self.returns = []
        self.context_is_due = True
        self.put_address(instruction.address, instruction.thumb)

    # Execution

    def end_range(self, taken):
        if self.block:
            first, last = self.block[0], self.block[-1]
            self.ranges.append(f"start={first.address:#x} end={last.address:#x} instructions={len(self.block)} taken={taken:d} "
                               f"tid={self.tid} file={first.file}")
        self.block = []

    def exception(self, name, address, instruction, at_target=False):
        """Its handler is not traced, unless the next run says so."""
        self.end_range(False)
        self.put(bytes([0x06, EXCEPTIONS[name] << 1 | (0x40 if at_target else 1)]))
        self.put_address(address, instruction.thumb)
        self.commit(1)
        self.branches.append(f"from={address:#x} to=0x0 kind=exception tid={self.tid} exception={name} file={instruction.file}")

    def branch(self, instruction, target):
        """Returns whether the target's address is needed."""
        after = instruction.address + instruction.size
        taken = instruction.kind in ("jump", "call", "return") and (target.address != after or not instruction.conditional)
        self.end_range(taken)
        if taken and self.source_addresses and not self.context_is_due and self.random.random() < 0.3:
            self.atoms = self.atoms.rstrip("N")
            self.put_address(instruction.address, instruction.thumb, (0xb0, 0xb4, 0xb6, 0xb8))
        else:
            self.atoms += "E" if taken or not instruction.conditional else "N"
        if not taken:
            return False
        self.branches.append(f"from={instruction.address:#x} to={target.address:#x} kind={instruction.kind} "
                             f"tid={self.tid} file={instruction.file}")
        if self.return_stack and instruction.kind == "call":
            self.returns = [*self.returns[-14:], after]
        elif instruction.indirect and self.returns[-1:] == [target.address]:
            self.returns.pop()
            return False
        return instruction.indirect or self.broadcast

    def follow(self, instruction, target):
        needs_address = self.branch(instruction, target)
        if needs_address and self.random.random() < 10 * self.interrupts:
            self.exception("irq", target.address, target, at_target=True)
            self.trace_on(target)
            return
        if len(self.data) + len(self.atoms) // 4 - self.synchronised_at >= self.sync_period:
            self.synchronise()
            needs_address |= instruction.indirect
        if needs_address or (self.context_is_due and not (self.late_address and self.random.random() < 0.7)):
            self.put_address(target.address, target.thumb)

    def run(self, instructions, tid, is_64_bit=True, level=0, as_handler=False):
        """Traces instructions that ran in a row, leaving out any after the last branch or system call."""
        self.tid = tid
        self.block = []
        thread = struct.pack("<I", tid) if self.context_ids else b""
        self.context = bytes([level | is_64_bit << 4 | 0x20 | bool(thread) * (0x40 if self.vmid else 0x80)]) + thread
        if as_handler:  # Of the exception that the last run ended with.
            self.branches[-1] = self.branches[-1].replace("to=0x0", f"to={instructions[0].address:#x}")
            self.context_is_due = True
            self.put_address(instructions[0].address, False)
        else:
            self.trace_on(instructions[0])
        for instruction, target in zip(instructions, [*instructions[1:], None]):
            if self.interrupts and self.random.random() < self.interrupts:
                self.exception("irq", instruction.address, instruction)
                self.trace_on(instruction)
            self.block.append(instruction)
            if instruction.kind == "svc":
                self.exception("call", instruction.address + instruction.size, instruction)
                if target:
                    self.trace_on(target)
            elif target and instruction.kind and (instruction.kind != "wait" or self.waits):
                self.follow(instruction, target)
        self.put(b"")
        return self
