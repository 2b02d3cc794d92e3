"""Damages a file of a scene, mounts the capture under a cap on memory and time, and reads every view.

    trials.py PERFFS SCENE MOUNTPOINT SEEDS [BYTES]

SEEDS is a count, or FIRST:END. Without BYTES, memory is not capped, as a sanitizer needs. A failure names its seed.
"""

import errno
import io
import json
import os
import random
import re
import subprocess
import sys
import tarfile
import time
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

import scenes
from mount.recorder import Recorder
from mutations import ELF_HEADER_SIZE, ELF_MAGIC, MUTATIONS, cut, parts_of

CPU_SECONDS = 20
LARGEST_VIEW = 4 << 20
FILTERS = ["where/tid!=8/function=*", "where/time=2us..20us"]
PARSERS = {".json": json.loads, ".svg": ElementTree.fromstring, ".tar": lambda data: tarfile.open(fileobj=io.BytesIO(data)).getnames()}
REFUSED = re.compile(rb"^mismatch|^missing", re.M)
BINARY = {".data", ".tar", ".pprof", ".bin"}


class Trials:
    def __init__(self, perffs, name, mountpoint, memory):
        self.name = name
        self.scene = getattr(scenes, name)()
        self.mountpoint = Path(mountpoint)
        self.mountpoint.mkdir(exist_ok=True)
        self.command = ["prlimit", f"--cpu={CPU_SECONDS}", f"--data={memory}", perffs]
        self.parts = {victim: parts_of(Path(victim)) for victim in self.scene.victims}

    @contextmanager
    def mounted(self, capture, *options):
        """Gives False if the capture is refused, which must come with a reason."""
        options = ",".join(["ro", "base=base.data", *self.scene.options, *options])
        with open("messages", "w") as messages:
            daemon = subprocess.Popen([*self.command, "-f", "-o", options, capture, self.mountpoint], stderr=messages)
        try:
            while daemon.poll() is None and not self.mountpoint.is_mount():
                time.sleep(0.002)
            is_mounted = daemon.poll() is None
            yield is_mounted
            assert self.mountpoint.is_mount() == is_mounted, "the mount has ended by itself"
        finally:
            subprocess.run(["fusermount3", "-u", "-z", "-q", self.mountpoint])
            status = daemon.wait()
            said = Path("messages").read_text()
            assert status in (0, 1), f"perffs ended with status {status}: {said}"
        assert status == 0 if is_mounted else status == 1 and said.startswith("perffs: "), f"status {status}: {said}"
        assert "out of memory" not in said, said

    def read(self, name, views):
        """A view that fails is None."""
        path = self.mountpoint / name
        try:
            if path.is_dir():
                for entry in list(os.scandir(path)):
                    if not entry.is_symlink():
                        self.read(os.path.join(name, entry.name), views)
                return
            size = path.stat().st_size
            assert size <= LARGEST_VIEW, f"{name} has {size} bytes"
            views[name] = path.read_bytes()
            assert len(views[name]) == size, f"{name} has {len(views[name])} bytes, and the size {size}"
        except OSError as error:
            assert error.errno in (errno.EIO, errno.EINVAL), f"{name}: {error}"
            assert f"{name}: " in Path("messages").read_text(), f"{name} fails, and perffs does not say why"
            views[name] = None

    def read_tree(self, filters=()):
        views = {}
        self.read("", views)
        for name in filters if "where/README" in views else ():
            self.read(name, views)
        return views

    def views(self):
        """Empty if the capture is refused."""
        with self.mounted("perf.data") as is_mounted:
            return self.read_tree(FILTERS) if is_mounted else {}

    def check_exports(self, views):
        """An export opens, and lacks no sample unless `problems` has something to say."""
        for name in "export/perf.data", "export/compact.data", "export/redacted.data":
            if views.get(name):
                Path("exported.data").write_bytes(views[name])
                summary = subprocess.run([*self.command, "cat", "exported.data", "summary"], capture_output=True)
                assert summary.returncode == 0, f"{name} does not open: {summary.stderr}"
                assert samples_in(summary.stdout) == samples_in(views["summary"]) or views["problems"], f"{name} has other samples"

    def follow(self, sound, views, pick):
        """A recording that is read as it grows ends up with the tree of the whole file."""
        if Path("perf.data").read_bytes()[:104] != sound[:104]:
            return
        recorder = Recorder("perf.data", "growing.data")
        recorder.ends = [min(recorder.ends[0], len(recorder.data[0]))]
        with self.mounted("growing.data", "follow") as is_mounted:
            while is_mounted and recorder.step(pick.randrange(len(sound))):
                for name in sorted({"records", "summary", "problems", "profile"} & set(os.listdir(self.mountpoint))):
                    self.read(name, {})
            recorder.finish()
            followed = self.read_tree() if is_mounted else {}
        if Path("growing.data").read_bytes() == Path("perf.data").read_bytes():
            differing = {name for name in [*views, *followed] if followed.get(name) != views.get(name) and not name.startswith("where/")}
            assert differing <= {"README"}, f"{sorted(differing)} differ under -o follow"

    def attempt(self, seed, sound_views):
        pick = random.Random(f"{self.name} {seed}")
        victim = Path(pick.choice(self.scene.victims))
        sound = victim.read_bytes()
        part_name, part = pick.choice(self.parts[victim.name])
        mutate, data = MUTATIONS[seed % len(MUTATIONS)], bytearray(sound)
        self.story = f"seed {seed}: {victim}, in {part_name}: {mutate(data, part, pick)}"
        overwrite(victim, data)
        try:
            views = self.views()
            check_views(views)
            self.check_exports(views)
            # Bytes that are changed may still make sense, and so may text and pipes that end early.
            if mutate is cut and views and (sound.startswith(ELF_MAGIC) and len(data) >= ELF_HEADER_SIZE or sound[:9] == b"PERFILE2h"):
                check_not_silent(views, sound_views)
            if victim.name == "perf.data" and pick.randrange(2):
                self.follow(sound, views, pick)
            return views
        finally:
            overwrite(victim, sound)

    def sound_views(self):
        self.story = "without damage"
        views = self.views()
        check_views(views)
        assert None not in views.values() and any(name.endswith("/diff.svg") for name in views)
        assert not re.search(rb"area=(?!stack|sched|syscall|losses|base subject=samples)", views["problems"]), views["problems"]
        return views


def overwrite(path, data):
    """Keeps its time, or it would be refused as newer than the capture."""
    before = path.stat()
    path.write_bytes(data)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def samples_in(summary):
    return [line for line in summary.splitlines() if line.startswith(b"samples: ")]


def check_sums(views, event):
    """Each table has all of the event's weight. Sums stop at the largest number."""
    def total(numbers):
        return min(sum(map(int, numbers)), 2 ** 64 - 1)

    weight = total(line.rsplit(b" ", 1)[1] for line in views[f"{event}/folded"].splitlines())
    for name, data in views.items():
        if name.startswith(f"{event}/by/") and data is not None:
            assert total(row.split(b"\t")[1] for row in data.splitlines()[1:]) == weight, f"{name} lacks some weight"


def check_views(views):
    assert views.get("problems", b"") is not None, "problems cannot be read"
    for name, data in views.items():
        suffix = Path(name).suffix
        if data is None:
            continue
        try:
            PARSERS.get(suffix, len)(data if suffix in BINARY else data.decode())
        except (ValueError, ElementTree.ParseError, tarfile.TarError) as error:
            raise AssertionError(f"{name}: {error}")
        if name.endswith("/folded"):
            check_sums(views, os.path.dirname(name))


def check_not_silent(views, sound):
    changed = [name for name in sound if views.get(name) != sound[name] and name.endswith(("folded", "by/line", "diff"))]
    said = set(views["problems"].splitlines()) - set(sound["problems"].splitlines())
    # Without its build ID or its header, a binary is another file or none.
    is_refused = len(REFUSED.findall(views.get("profile/binaries") or b"")) > len(REFUSED.findall(sound["profile/binaries"]))
    is_explained = is_refused or any(b"area=stack" not in line for line in said)
    assert not changed or is_explained, f"{changed[0]} has changed, and problems does not say why"


def main(perffs, name, mountpoint, seeds, memory="unlimited"):
    trials = Trials(perffs, name, mountpoint, memory)
    sound_views = trials.sound_views()
    failures = 0
    for seed in range(*map(int, seeds.split(":"))):
        try:
            trials.attempt(seed, sound_views)
        except AssertionError as failure:
            print(f"{trials.story}\n    {failure}")
            failures += 1
    return failures > 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
