"""Ways to damage a file. Each changes a bytearray, and says what it did."""

import re
import subprocess

ELF_MAGIC = b"\x7fELF"
ELF_HEADER_SIZE = 64


def parts_of(path):
    """Names and ranges of bytes. Most of an ELF file is padding, so its headers and sections each count the same."""
    data = path.read_bytes()
    if not data.startswith(ELF_MAGIC):
        return [("the file", range(len(data)))]
    text = subprocess.run(["readelf", "-WhS", path], capture_output=True, text=True, check=True).stdout

    def table(kind):
        start, size, count = (int(re.search(rf"{word} of {kind} headers: *(\d+)", text)[1]) for word in ("Start", "Size", "Number"))
        return [range(start + number * size, start + (number + 1) * size) for number in range(count)]

    headers = table("section")
    parts = [("the ELF header", range(ELF_HEADER_SIZE)), *(("a program header", entry) for entry in table("program")[:6])]
    for number, name, kind, start, size in re.findall(r"^ *\[ *(\d+)\] (\.\S+) +(\w+) +\w+ (\w+) (\w+)", text, re.M):
        content = range(int(start, 16), int(start, 16) + int(size, 16))
        if content and kind != "NOBITS" and re.search(r"debug|frame|ARM.ex|tab|dyn|plt|text|build-id", name):
            parts += [(f"the header of {name}", headers[int(number)]), (name, content), (name, content)]
    return parts


def cut(data, part, pick):
    size = pick.choice(part)
    del data[size:]
    return f"cut to {size} bytes"


def flip(data, part, pick):
    places = pick.choices(part, k=pick.choice([1, 1, 2, 4, 16]))
    for place in places:
        data[place] = pick.choice([0, 0xFF, data[place] ^ 1 << pick.randrange(8), pick.randrange(256)])
    return f"bytes changed at {places}"


def inflate(data, part, pick):
    """Counts, sizes, offsets and times are aligned words, and often come first."""
    notes = []
    for _ in range(pick.choice([1, 1, 3])):
        size = pick.choice([2, 4, 8, 8])
        place = pick.choice(pick.choice([part, part, part[:32]])[::size])
        top = 1 << 8 * size
        value = pick.choice([top - 1, top - 8, top // 2, top // 2 - 1, top // 16, 1 << 4 * size])
        data[place:place + size] = value.to_bytes(size, pick.choice(["little", "little", "big"]))[:len(data) - place]
        notes.append(f"{value:#x} at {place}")
    return ", ".join(notes)


def smear(data, part, pick):
    """As a lost block does, or an endless LEB128 number."""
    stretch = part[pick.randrange(len(part)):][:pick.choice([8, 64, 512])]
    byte = pick.choice([0, 0, 0xFF, 0x80, ord("9")])
    data[stretch.start:stretch.stop] = bytes([byte]) * len(stretch)
    return f"{byte:#x} all over {stretch}"


MUTATIONS = [cut, flip, flip, inflate, inflate, smear]
