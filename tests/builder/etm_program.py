"""What an Arm program did, known without any trace decoder: qemu logs each instruction, and objdump says what it is."""

import re
import subprocess
from collections import namedtuple
from pathlib import Path

PROGRAMS = Path(__file__).parent.parent / "programs"
A64 = "aarch64-linux-gnu-"
A32 = "arm-linux-gnueabihf-"
FREESTANDING = ["-O1", "-fno-inline", "-fno-if-conversion", "-ffreestanding", "-nostdlib", "-fno-asynchronous-unwind-tables",
                "-Wl,--build-id,-e,start,-z,max-page-size=4096"]

# `kind` is None, "jump", "call", "return", "barrier", "wait" or "svc".
Instruction = namedtuple("Instruction", "address size thumb kind indirect conditional file")
Mapping = namedtuple("Mapping", "start size offset path")

CONDITION = "(?:eq|ne|cs|cc|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)"
# A pattern for objdump's text, the kind, and whether the target is in a register or in memory.
KINDS = [
    (r"svc ", "svc", False),
    (r"isb\b", "barrier", False),
    (r"wf[ie]$", "wait", False),
    (rf"ret|bx{CONDITION}? lr|mov pc, lr|(pop|ldmia\.w sp!,) .*pc}}|ldr(\.w)? pc, \[sp\], ", "return", True),
    (r"blr|blx r\d", "call", True),
    (rf"blx?{CONDITION}? ", "call", False),
    (r"br |bx |tb[bh] |\w+ pc,", "jump", True),
    (rf"(b\.?{CONDITION}?(\.[nw])?|[ct]bn?z) ", "jump", False),
]
# objdump lets some pass that the architecture leaves unpredictable.
UNSOUND = re.compile(r"undefined|unpredictable|illegal|\t(ldrd|strd)\w*\tpc|\tmsr", re.I)


def output_of(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def compile_walk(out, *flags):
    output_of(A64 + "gcc", *FREESTANDING, "-o", out, PROGRAMS / "etm_walk.c", *flags)
    return out


def assemble(out, source, tools):
    """Leaves the object file beside the program, as OUT.o."""
    output_of(tools + "as", "-o", f"{out}.o", PROGRAMS / source)
    output_of(tools + "ld", "--build-id", "-e", "start", "-z", "max-page-size=4096", "-o", out, f"{out}.o")
    return out


def random_word(isa, pick):
    word = pick.getrandbits(32)
    if isa == "a64":
        return f".inst {word & 0xe3ffffff | 0x14000000 if pick.random() < 0.5 else word}"
    if isa == "a32":
        return f".inst {word}"
    if word < 0xe8000000 and pick.random() < 0.7:
        return f".inst.n {word >> 16}"
    return f".inst.w {word & 0x07ffffff | pick.randrange(0x1d, 0x20) << 27}"


def random_program(out, isa, pick, count):
    """Random instructions, less those that objdump finds fault with. Returns its path, and their addresses."""
    tools = A64 if isa == "a64" else A32
    head = {"a64": "", "a32": ".arm", "t32": ".syntax unified; .thumb"}[isa] + "\n.global start\nstart:"

    def listing(words):
        Path(f"{out}.s").write_text("\n".join([head, *words, *["b ."] * 3, ""]))
        assemble(out, Path(f"{out}.s").resolve(), tools)
        return re.findall(r"^ *(\w+):\t(.*)$", output_of(tools + "objdump", "-dz", out), re.M)

    words = [random_word(isa, pick) for _ in range(count)]
    sound = [word for word, (_, text) in zip(words, listing(words)) if not UNSOUND.search(text)]
    return str(Path(out).resolve()), [int(address, 16) for address, _ in listing(sound)]


def build_id(path):
    return re.search(r"Build ID: (\w+)", output_of("readelf", "-n", path))[1]


def code_segment(path):
    """Its file offset, address and size."""
    words = re.search(r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ R E", output_of("readelf", "-lW", path)).groups()
    return [int(word, 16) for word in words]


def disassemble(mapping, tools):
    offset, address, _ = code_segment(mapping.path)
    bias = mapping.start - mapping.offset + offset - address
    listing = output_of(tools + "objdump", "-d", mapping.path)
    for place, raw, mnemonic, operands in re.findall(r"^ *(\w+):\t([0-9a-f ]+?) *\t(\S+)\t?(.*)$", listing, re.M):
        text = f"{mnemonic} {operands}".strip()
        kind, indirect = next(((kind, indirect) for pattern, kind, indirect in KINDS if re.match(pattern, text)), (None, False))
        conditional = bool(kind and re.fullmatch(rf"[ct]bn?z|b[.lx]?{CONDITION}(\.[nw])?", mnemonic))
        size = len(raw.replace(" ", "")) // 2
        yield Instruction(int(place, 16) + bias, size, len(raw) != 8, kind, indirect, conditional, mapping.path)


class Execution:
    """Runs a program. `instructions` are in the order that they ran, and `mappings` are those with code."""

    def __init__(self, program, tools=A64):
        self.path = str(Path(program).resolve())
        self.is_64_bit = tools == A64
        log = Path(f"{self.path}.log")
        emulator = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"] if self.is_64_bit else ["qemu-arm"]
        one_by_one = "-one-insn-per-tb" if "one-insn-per-tb" in output_of(emulator[0], "-h") else "-singlestep"
        printed = output_of(*emulator, one_by_one, "-d", "exec,nochain", "-D", log, self.path)
        self.mappings = [Mapping(int(start, 16), int(end, 16) - int(start, 16), int(offset, 16), path)
                         for start, end, offset, path in re.findall(r"^(\w+)-(\w+) r-xp (\w+) .* (/.*)$", printed, re.M)]
        if not self.mappings:
            offset, address, size = code_segment(self.path)
            self.mappings = [Mapping(address, size + -size % 4096, offset, self.path)]
        known = {instruction.address: instruction for mapping in self.mappings for instruction in disassemble(mapping, tools)}
        self.instructions = [known[int(pc, 16)] for pc in re.findall(r"\[\w+/(\w+)/", log.read_text())]
        log.unlink()

    def moved(self, distance, name):
        """The instructions, as if the program had been loaded elsewhere under another name."""
        return [one._replace(address=one.address + distance, file=name) for one in self.instructions]
