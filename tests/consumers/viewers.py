"""Usage: viewers.py COMMAND FILE [ARG]. Prints what a viewer finds in a file."""

import base64
import json
import os
import select
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from browser import Page


def wait_for(find):
    deadline = time.monotonic() + 60
    while not (found := find()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return found


def gecko(path):
    """Each sample as `PID/TID NAME TIME STACK`, by the format's description, with a category's initial before each frame."""
    profile = json.loads(Path(path).read_text())
    initials = [category["name"][0] for category in profile["meta"]["categories"]]
    for thread in profile["threads"]:
        samples, stacks, frames = ([dict(zip(sorted(table["schema"], key=table["schema"].get), row)) for row in table["data"]]
                                   for table in (thread["samples"], thread["stackTable"], thread["frameTable"]))
        texts = []
        for stack in stacks:
            frame = frames[stack["frame"]]
            before = "" if stack["prefix"] is None else texts[stack["prefix"]] + ";"
            texts.append(f"{before}{initials[frame['category']]}:{thread['stringTable'][frame['location']]}")
        for sample in samples:
            print(f"{thread['pid']}/{thread['tid']} {thread['name']} {sample['time']:.6f} {texts[sample['stack']]}")


def print_callees(node, indent):
    for callee in node["children"]:
        print(f"{indent}{callee['nameWithLibrary']} {callee['totalSamples']}")
        print_callees(callee, indent + "  ")


def firefox(path):
    """Each thread's call tree and categories, from Firefox Profiler's own loader. It must ask for no symbols."""
    with socket.create_server(("127.0.0.1", 0)) as symbol_server, tempfile.TemporaryDirectory() as sessions:
        os.environ.update(PROFILER_CLI_SESSION_DIR=sessions, PROFILER_CLI_NO_SYMBOLICATE="1")

        def ask(*words):
            answer = subprocess.run(["profiler-cli", *words, "--session", "test", "--json"], capture_output=True)
            return json.loads(answer.stdout) if answer.returncode == 0 else None

        # This is what `profiler-cli load` starts. That gives up after half a second, which a busy machine may need.
        daemon = subprocess.Popen(["profiler-cli", "--daemon", Path(path).absolute(), "--session", "test",
                                   "--symbol-server", f"http://127.0.0.1:{symbol_server.getsockname()[1]}"])
        try:
            wait_for(lambda: any(Path(sessions).glob("*.json")))
            listed = wait_for(lambda: ask("thread", "list"))
            for thread in listed["threads"]:
                chosen = ["--thread", thread["threadHandle"]]
                categories = ask("thread", "samples", *chosen)["categoryBreakdown"]["categories"]
                print("{pid}/{tid} {name} of {processName}:".format(**thread),
                      ", ".join(sorted("{name} {samples}".format(**category) for category in categories)))
                print_callees(ask("thread", "samples-top-down", *chosen)["regularCallTree"], "  ")
            print("{start} to {end} ms".format(**listed["context"]["rootRange"]))
        finally:
            daemon.terminate()
            daemon.wait()
        assert not select.select([symbol_server], [], [], 0)[0]


def speedscope(path, package):
    """The rows of its table of functions: name, self and total."""
    content = base64.b64encode(Path(path).read_bytes()).decode()
    Path("load.js").write_text(f"speedscope.loadFileFromBase64('{Path(path).name}', '{content}')")
    start = f"{Path(package).resolve().as_uri()}/dist/release/index.html#localProfilePath={Path.cwd()}/load.js&view=sandwich"
    with Page() as page:
        page.open(start)
        rows = wait_for(lambda: page.value("[...document.querySelectorAll('tr:has(td)')].map(row => row.innerText.trim().split(/\\s+/))"))
    print(*sorted(f"{name} {own} {total}" for total, _, own, _, name in rows), sep="\n")


{"gecko": gecko, "firefox": firefox, "speedscope": speedscope}[sys.argv[1]](*sys.argv[2:])
