"""stress.py MOUNT SECONDS: sixteen readers, three savers and a stream of interrupts on one mount, all at once.

The mount holds the capture of saving.bash. Exits with a traceback if anyone sees a torn file or loses a save.
"""

import errno
import os
import random
import re
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

mount = Path(sys.argv[1])
files = sorted(Path(folder, name) for folder, _, names in os.walk(mount) for name in names)
deadline = time.monotonic() + float(sys.argv[2])


def rounds():
    """At least two, however slow the machine."""
    number = 0
    while number < 2 or time.monotonic() < deadline:
        number += 1
        yield number


def read(seed):
    pick = random.Random(seed)
    for _ in rounds():
        path = pick.choice(files + [mount / "records/mmap2.txt"] * 10)
        os.listdir(path.parent)
        with open(path, "rb", buffering=0) as file:
            at = pick.randrange(1 << pick.randrange(20))
            piece = os.pread(file.fileno(), 5000, at)
            text = file.readall()
            assert text[at:at + 5000] == piece, path
            assert len(text) == os.fstat(file.fileno()).st_size or path.name == "last-save", path
        if path.name == "mmap2.txt":
            folders = re.findall(rb"filename=(/\w+)/(?:server|plugin)", text)
            assert len(folders) == 2 and folders[0] == folders[1], text


def rename():
    for number in rounds():
        folder = f"/app{'x' * (number % 30)}{number}/"
        done = subprocess.run(["sed", "-i", f"s,^/app[^/]*/,{folder},", mount / "filenames"], capture_output=True, text=True)
        if done.returncode == 0:
            assert (mount / "filenames").read_text().startswith(folder)
        else:
            assert os.strerror(errno.ESTALE) in done.stderr, done.stderr


def append(name):
    lines = set()
    for number in rounds():
        line = f"{number:08x} /{name}/{number}\n"
        with open(mount / "buildids", "a") as file:
            file.write(line)
        lines.add(line)
        time.sleep(0.05)
    assert lines <= set((mount / "buildids").read_text().splitlines(keepends=True))


def interrupt():
    pick = random.Random(0)
    save = ["sh", "-c", 'echo "aa /cut" >>"$0"', mount / "buildids"]
    for _ in rounds():
        command = pick.choice([["cat", pick.choice(files)], ["ls", "-lR", mount], save])
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            time.sleep(pick.random() * 0.03)
            process.send_signal(pick.choice([signal.SIGTERM, signal.SIGKILL]))
            process.wait(60)


with ThreadPoolExecutor(20) as pool:
    jobs = [pool.submit(read, seed) for seed in range(16)]
    jobs += [pool.submit(rename), pool.submit(append, "one"), pool.submit(append, "two"), pool.submit(interrupt)]
    for job in jobs:
        job.result()
