"""What runtimes write about their code: jitdump files, and Go's table of functions."""

import hashlib
import os
import struct
from pathlib import Path

ORDER = ">" if os.environ.get("BYTE_ORDER") == "big" else "<"
GO_MAGIC = {"1.2": 0xFFFFFFFB, "1.16": 0xFFFFFFFA, "1.18": 0xFFFFFFF0, "1.20": 0xFFFFFFF1}


def keep_seed(target, data):
    """Leaves an input for the fuzz target of that name."""
    if "PERFFS_SEEDS" in os.environ:
        folder = Path(f"{os.environ['PERFFS_SEEDS']}-{target}")
        folder.mkdir(exist_ok=True)
        (folder / hashlib.sha1(data).hexdigest()).write_bytes(data)


class Jitdump:
    def __init__(self, pid, flags=0):
        self.pid = pid
        self.data = struct.pack(ORDER + "6I2Q", 0x4A695444, 1, 40, 62, 0, pid, 0, flags)

    def record(self, kind, time, body):
        self.data += struct.pack(ORDER + "2IQ", kind, 16 + len(body), time) + body

    def load(self, time, address, size, name, index=0, pid=None):
        head = struct.pack(ORDER + "2I4Q", pid or self.pid, self.pid, address, address, size, index)
        self.record(0, time, head + name.encode() + b"\0" + b"\x90" * size)

    def move(self, time, old, new, size, index):
        self.record(1, time, struct.pack(ORDER + "2I5Q", self.pid, self.pid, new, old, new, size, index))

    def map(self, c):
        """Writes the file into the current folder, and maps it as a runtime does."""
        path = Path.cwd() / f"jit-{self.pid}.dump"
        path.write_bytes(self.data)
        keep_seed("jitdump", self.data)
        c.mmap2(self.pid, self.pid, 0x7F0000000000, 0x1000, 0, str(path))


def gopclntab(release, text, names, word=8):
    """Little-endian, for functions of 16 bytes each from the address `text` on."""
    is_relative = release in ("1.18", "1.20")
    size = 4 if is_relative else word
    header_size = 8 + word * {"1.2": 1, "1.16": 7}.get(release, 8)
    list_size, record_size = (2 * len(names) + 1) * size, size + 4
    names_at = header_size + list_size + record_size * len(names)
    # The oldest layout counts all offsets from the header.
    first_record, first_name = (header_size + list_size, names_at) if release == "1.2" else (list_size, 0)
    start = 0 if is_relative else text
    listed = records = strings = b""
    for number, name in enumerate(names):
        address = (start + 16 * number).to_bytes(size, "little")
        listed += address + (first_record + len(records)).to_bytes(size, "little")
        records += address + struct.pack("<I", first_name + len(strings))
        strings += name.encode() + b"\0"
    listed += (start + 16 * len(names)).to_bytes(size, "little")
    fields = [len(names)] + ([] if release == "1.2" else [0, *[text] * is_relative, names_at, 0, 0, 0, header_size])
    header = struct.pack("<I2xBB", GO_MAGIC[release], 1, word) + b"".join(field.to_bytes(word, "little") for field in fields)
    keep_seed("gopclntab", header + listed + records + strings)
    return header + listed + records + strings
