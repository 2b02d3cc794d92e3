"""Drives headless Chromium through its DevTools pipe, with real mouse, touch and key events."""

import base64
import fcntl
import json
import os
import shutil
import subprocess
import time
from pathlib import Path

CONTROL = 2
FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update
    --disable-sync --remote-debugging-pipe""".split()


class Page:
    def __init__(self):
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
        self.call("Browser.grantPermissions", permissions=["clipboardReadWrite", "clipboardSanitizedWrite"])
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in "Page", "Runtime", "Network":
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.commands.close()
        self.process.wait()

    def open(self, path, width=1200, height=600, dark=False, phone=False, script=True):
        """`path` may also be an address."""
        self.load("Page.navigate", url="about:blank")
        self.resize(width, height, phone)
        self.call("Emulation.setTouchEmulationEnabled", enabled=phone)
        self.call("Emulation.setScriptExecutionDisabled", value=not script)
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": "dark" if dark else "light"}])
        self.load("Page.navigate", url=path if path.startswith("file:") else Path(path).absolute().as_uri())

    def resize(self, width, height, phone=False):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=phone)

    def load(self, method, **params):
        seen = len(self.seen("Page.loadEventFired"))
        self.call(method, **params)
        while len(self.seen("Page.loadEventFired")) == seen:
            self.receive()

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def receive(self):
        text = bytearray()
        while (byte := self.answers.read(1)) != b"\0":
            assert byte, "Chromium has ended"
            text += byte
        message = json.loads(text)
        self.events.append(message)
        return message

    def call(self, method, **params):
        self.commands.write(json.dumps({"id": 1, "method": method, "params": params, **self.session}).encode() + b"\0")
        while "id" not in (message := self.receive()):
            pass
        assert "result" in message, message
        return message["result"]

    def value(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def wait_until(self, expression):
        deadline = time.monotonic() + 30
        while not self.value(expression):
            assert time.monotonic() < deadline, f"timed out waiting for {expression}"
            time.sleep(0.02)

    def middle_of(self, element):
        """`element` is JavaScript that gives one."""
        return self.value(f"(box => ({{x: box.x + box.width / 2, y: box.y + box.height / 2}}))({element}.getBoundingClientRect())")

    def point_at(self, element):
        place = self.middle_of(element)
        self.call("Input.dispatchMouseEvent", type="mouseMoved", **place)
        return place

    def tap(self, element):
        self.call("Input.dispatchTouchEvent", type="touchStart", touchPoints=[self.middle_of(element)])
        self.call("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])

    def click(self, element):
        place = self.point_at(element)
        for kind in "mousePressed", "mouseReleased":
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **place)

    def press(self, *keys, modifiers=0):
        for key in keys:
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key, modifiers=modifiers,
                      text=key if len(key) == 1 and not modifiers else "")

    def screenshot(self, path):
        Path(path).write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
