"""rewrite_property.py PERFFS FIRST_SEED COUNT

For each seed, builds a random capture, saves random edits to it, and compares the result with the same
capture built with the new names and IDs from the start.
"""

import random
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

from builder import Capture, Stream, features
from builder.stored import StoredFile

PERFFS = sys.argv[1]
LETTERS = "abcXYZ019._-/ #>\\\"\n\té"


def perffs(*words, text=b""):
    result = subprocess.run([PERFFS, *map(str, words)], input=text, capture_output=True)
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout


def escape(name):
    return "".join(chr(byte) if chr(byte) in "abcXYZ019._/" else f"\\x{byte:02x}" for byte in name.encode())


def random_name(pick, number):
    return f"/{number}/" + "".join(pick.choices(LETTERS, k=pick.choice([0, 3, 4, 5, 60, 61, 300, pick.randrange(80)])))


def random_id(pick):
    return pick.randbytes(pick.choice([1, 8, 16, 20, 20])).hex()


class Recipe:
    """All that is random about a capture, apart from what its files are called and which IDs they have."""

    def __init__(self, seed):
        self.seed = seed
        pick = random.Random(seed)
        self.form = pick.choice(["file", "file", "file", "pipe", "directory"])
        self.killed = self.form == "file" and pick.random() < 0.2
        self.has_table = self.form != "pipe" and not self.killed
        self.simpleperf = self.form == "file" and not self.killed and pick.random() < 0.3
        self.compression = pick.choice([None, None, 81, 83])
        self.count = pick.randint(1, 8)
        # For each file, where its ID is stored.
        self.in_entry = [pick.random() < 0.6 for _ in range(self.count)]
        self.in_mmap2 = [pick.random() < 0.3 for _ in range(self.count)]

    def add_mapping(self, pick, stream, file):
        where = (7, 7, 0x1000 * file, 0x1000, 0, self.names[file])
        if self.in_mmap2[file]:
            stream.mmap2(*where, build_id=self.ids[file] or "", time=pick.randrange(1000))
        else:
            pick.choice([stream.mmap, stream.mmap2])(*where, time=pick.randrange(1000))

    def add_run(self, pick, stream):
        packed = self.compression and pick.random() < 0.7
        with stream.compressed(self.compression, pick.choice([50, 333, 32768])) if packed else nullcontext():
            for _ in range(pick.randrange(12)):
                kind = pick.randrange(6)
                file = pick.randrange(self.count)
                if kind < 2:
                    self.add_mapping(pick, stream, file)
                elif kind == 2 and self.simpleperf:
                    with stream.split(pick.choice([7, 40, 65527])) if pick.random() < 0.5 else nullcontext():
                        stream.dso(2, file, 0, self.names[file])
                elif kind == 3:
                    stream.record(pick.choice([40, 68]), pick.randbytes(8 * pick.randrange(4)))
                else:
                    stream.sample(ip=pick.randrange(1 << 48), pid=7, time=pick.randrange(1000), period=1)

    def build(self, path, names, ids, added=()):
        self.names, self.ids = names, ids
        pick = random.Random(self.seed)
        c = Capture(self.form, pick.choice(["little", "big"]), killed=self.killed, index_count=not self.simpleperf,
                    attrs_last=not self.killed and pick.random() < 0.3)
        c.event("cycles", sample_type="ip tid time period")
        c.hostname("box")
        c.feature(200, pick.randbytes(8 * pick.randrange(1, 4)))
        for file in [file for file in range(self.count) if self.in_entry[file] and ids[file]] + list(added):
            (c.header_build_id if self.killed else c.build_id)(ids[file], names[file], sized=True)
        for file in range(self.count):
            self.add_mapping(pick, c, file)
        for stream in [c] + [c.part() for _ in range(pick.randrange(3) if self.form == "directory" else 0)]:
            for _ in range(pick.randint(1, 5)):
                self.add_run(pick, stream)
                if stream is c and pick.random() < 0.4:
                    c.auxtrace(pick.randbytes(pick.choice([0, 8, 64, 300000])))
        if self.simpleperf:
            number, entry = pick.choice([(128, features.file_entry), (132, features.file2_entry)])
            c.feature(number, b"".join(entry(c, name, 2, symbols=[(1, 2, "f")]) for name in names))
            init_map = Stream(c.byte_order, c.attrs)
            self.add_mapping(pick, init_map, 0)
            c.feature(134, init_map.lay_out(0))
        # A table that has lost its last entry stays.
        if self.has_table and any(self.in_entry) and not c.build_ids:
            c.feature(2, b"")
        c.write(path)


def rename(pick, names):
    """New names, some of them swapped, and the text of `filenames` that asks for them."""
    new = [random_name(pick, 100 + file) if pick.random() < 0.5 else name for file, name in enumerate(names)]
    if pick.random() < 0.5:
        return new, [escape(name) for name in new]
    if len(names) > 1 and pick.random() < 0.5:
        new[0], new[1] = names[1], names[0]
    return new, [f"{escape(old)} -> {escape(name)}" for old, name in zip(names, new)]


def change_ids(pick, recipe, names, ids):
    """New IDs, the files that need a new entry, and the text of `buildids` that asks for them."""
    new = [pick.choice([old, random_id(pick), None]) for old in ids]
    added = [file for file in range(recipe.count) if new[file] and not ids[file] and not recipe.in_mmap2[file]]
    # simpleperf's own entries look different, which a test of its own covers.
    for file in added if recipe.simpleperf else []:
        new[file] = None
    lines = [f"{id} {escape(name)}" for id, name in zip(new, names) if id]
    return new, [file for file in added if new[file]], lines + ["# end"]


def check(seed, folder):
    recipe = Recipe(seed)
    pick = random.Random(-seed - 1)
    names = [random_name(pick, file) for file in range(recipe.count)]
    ids = [f"{file:02x}" + random_id(pick)[2:] if recipe.in_entry[file] or recipe.in_mmap2[file] else None for file in range(recipe.count)]
    capture, expected = folder / "capture", folder / "expected"
    recipe.build(capture, names, ids)
    names, lines = rename(pick, names)
    perffs("write", "-o", "nobackup", capture, "filenames", text="\n".join([*lines, ""]).encode())
    ids, added, lines = change_ids(pick, recipe, names, ids)
    perffs("write", "-o", "nobackup", capture, "buildids", text="\n".join([*lines, ""]).encode())
    recipe.build(expected, names, ids, added)

    assert perffs("cat", capture, "export/perf.data") == perffs("cat", expected, "export/perf.data"), "the records differ"
    assert perffs("cat", capture, "problems").count(b"\n") == perffs("cat", expected, "problems").count(b"\n"), "the problems differ"
    for name in [path.name for path in expected.iterdir()] if recipe.form == "directory" else [""]:
        if not recipe.compression and not recipe.simpleperf:
            assert (capture / name).read_bytes() == (expected / name).read_bytes(), f"the bytes of {capture / name} differ"
        if name in ("", "data"):
            result = StoredFile(capture / name)
            assert result.types() == StoredFile(expected / name).types(), "the stored record types differ"
            assert not recipe.has_table or result.index_is_right(), "the AUXTRACE index is stale"


def main():
    first, count = map(int, sys.argv[2:])
    for seed in range(first, first + count):
        with TemporaryDirectory() as folder:
            try:
                check(seed, Path(folder))
            except AssertionError as failure:
                sys.exit(f"seed {seed}: {failure}")


main()
