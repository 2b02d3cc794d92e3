"""Drives headless Chromium through its DevTools pipe, with real mouse and key events."""

import base64
import fcntl
import json
import os
import shutil
import subprocess
from pathlib import Path

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update
    --disable-sync --remote-debugging-pipe""".split()


class Page:
    def __init__(self, path, width=1200, height=600):
        theirs_in, commands = os.pipe()
        answers, theirs_out = os.pipe()

        def give_pipes():
            ends = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 10) for end in (theirs_in, theirs_out)]
            os.dup2(ends[0], 3)
            os.dup2(ends[1], 4)

        command = [shutil.which("chromium"), *FLAGS, *["--no-sandbox"] * (os.geteuid() == 0), f"--user-data-dir={Path.cwd()}/chromium"]
        self.process = subprocess.Popen(command, preexec_fn=give_pipes, close_fds=False, stdout=subprocess.DEVNULL,
                                        stderr=subprocess.DEVNULL)
        os.close(theirs_in)
        os.close(theirs_out)
        self.commands = open(commands, "wb", buffering=0)
        self.answers = open(answers, "rb")
        self.session = {}
        self.events = []
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)
        self.call("Page.enable")
        self.call("Runtime.enable")
        self.call("Page.navigate", url=Path(path).absolute().as_uri())
        while "Page.loadEventFired" not in self.events:
            self.receive()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.commands.close()
        self.process.wait()
        assert "Runtime.exceptionThrown" not in self.events

    def receive(self):
        text = bytearray()
        while (byte := self.answers.read(1)) != b"\0":
            assert byte, "Chromium has ended"
            text += byte
        message = json.loads(text)
        self.events.append(message.get("method"))
        return message

    def call(self, method, **params):
        self.commands.write(json.dumps({"id": 1, "method": method, "params": params, **self.session}).encode() + b"\0")
        while "id" not in (message := self.receive()):
            pass
        assert "result" in message, message
        return message["result"]

    def value(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def point_at(self, element):
        """`element` is JavaScript that gives one."""
        place = self.value(f"(box => ({{x: box.x + box.width / 2, y: box.y + box.height / 2}}))({element}.getBoundingClientRect())")
        self.call("Input.dispatchMouseEvent", type="mouseMoved", **place)
        return place

    def click(self, element):
        place = self.point_at(element)
        for kind in "mousePressed", "mouseReleased":
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **place)

    def press(self, *keys):
        for key in keys:
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key, text=key if len(key) == 1 else "")

    def screenshot(self, path):
        Path(path).write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
