"""Plays a recorder: writes a finished capture again, bit by bit and in the order that perf would."""

import os
import struct
from pathlib import Path


class Recorder:
    def __init__(self, finished, path):
        finished, path = Path(finished), Path(path)
        if finished.is_dir():
            path.mkdir()
            pairs = [(file, path / file.name) for file in sorted(finished.iterdir())]
        else:
            pairs = [(finished, path)]
        self.data = [source.read_bytes() for source, _ in pairs]
        self.files = [os.open(target, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600) for _, target in pairs]
        self.done = [0] * len(pairs)
        self.ends = [len(data) for data in self.data]
        self.is_pipe = struct.unpack_from("<Q", self.data[0], 8) == (16,)
        start = 16
        if not self.is_pipe:
            start, size = struct.unpack_from("<QQ", self.data[0], 40)
            self.ends[0] = start + size
        self.write(0, start)
        if not self.is_pipe:
            os.pwrite(self.files[0], bytes(8), 48)

    def write(self, part, size):
        start = self.done[part]
        self.done[part] = min(start + size, self.ends[part])
        os.pwrite(self.files[part], self.data[part][start:self.done[part]], start)

    def step(self, size):
        """Adds bytes to each file, wherever that cuts a record. False once all records are there."""
        for part in range(len(self.files)):
            self.write(part, size)
        return self.done != self.ends

    def finishing(self):
        """Yields after each of the writes that end a recording: the features, their table, the header."""
        data, table = self.data[0], self.ends[0]
        if not self.is_pipe:
            features = table + 16 * int.from_bytes(data[72:104], "little").bit_count()
            for start, end in (features, len(data)), (table, features), (0, 104):
                os.pwrite(self.files[0], data[start:end], start)
                yield
        self.die()

    def finish(self):
        while self.step(1 << 30):
            pass
        for _ in self.finishing():
            pass

    def die(self):
        for file in self.files:
            os.close(file)
