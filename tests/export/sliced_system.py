"""sliced_system.py PERFFS FIRST_SEED SEEDS: simulates a machine, records it in one of several ways, and holds the
sched/ and syscalls/ of random slices against what happened."""

import collections
import random
import shutil
import subprocess
import sys
from pathlib import Path

from builder.capture import Capture
from builder.sample import CONTEXT_USER
from builder.system import System

PERFFS = sys.argv[1]
CPUS = 3
PIDS = {7: 7, 8: 7, 9: 7, 20: 20, 21: 20, 30: 30}
LIBRARIES = {"load": 0x1000, "save": 0x2000, "nap": 0x3000}  # With no symbols, each is one function.
CALLS = ["read", "write"]
RECORDINGS = ["all", "all with records", "all with losses", "all in a namespace", "cpu 0", "process", "process with records"]


class Machine:
    """`runs` and `calls` have the truth, by the tid and the time of the line that would tell of it."""

    def __init__(self, pick, recording):
        self.pick, self.recording = pick, recording
        self.capture = c = Capture()
        self.system = System(c)
        self.system.pids = PIDS
        self.system.trace("sched_switch", "sched_waking", "sys_enter", "sys_exit")
        c.arch("x86_64"), c.hostname("box"), c.nrcpus(CPUS, CPUS)
        c.id_index([(100, cpu, cpu, -1) for cpu in range(1 if recording == "cpu 0" else CPUS)])
        c.thread_map([(7, "t7")] if "process" in recording else [(-1, "")])
        for tid, pid in PIDS.items():
            c.comm(pid, tid, f"t{tid}", time=1)
            for name, start in LIBRARIES.items():
                c.mmap2(pid, pid, start, 0x1000, 0, f"/opt/{name}", time=1)
        self.now = 1000
        self.on_cpu = [0] * CPUS
        self.losing = set()
        self.runs, self.calls = {}, {}
        self.threads = {tid: {"asleep": True, "last": {}, "call": None} for tid in PIDS}
        for _ in range(600):
            self.now += pick.randrange(1, 50)
            pick.choices([self.switch, self.wake, self.call, self.exec, self.lose], [30, 20, 30, 1, 2])[0](pick.randrange(CPUS))

    def sees(self, cpu, tid):
        if cpu in self.losing or (self.recording == "cpu 0" and cpu):
            return False
        return "process" not in self.recording or PIDS.get(tid) == 7

    def kernel_tid(self, tid):
        return tid + 5000 if tid and "namespace" in self.recording else tid

    def place(self, cpu):
        ip = self.pick.choice([*LIBRARIES.values()])
        return {"cpu": cpu, "ip": ip, "callchain": [CONTEXT_USER, ip], "mode": self.pick.choice(["user", "kernel"])}

    def record_switch(self, cpu, tid, peer, **flags):
        if "records" not in self.recording or not self.sees(cpu, tid):
            return
        who = {"pid": PIDS.get(tid, 0), "tid": tid, "time": self.now, "cpu": cpu, **flags}
        if "process" in self.recording:
            self.capture.switch(**who)
        else:
            self.capture.switch_cpu_wide(PIDS.get(peer, 0), peer, **who)

    def switch(self, cpu):
        prev = self.on_cpu[cpu]
        next = self.pick.choice([tid for tid, t in self.threads.items() if not t["asleep"] and tid not in self.on_cpu] or [0])
        state = self.pick.choice(["S", "D", "R+"] if next else ["S"]) if prev else "R"
        if prev == next:
            return
        if self.sees(cpu, prev):
            self.system.switch(self.now, self.kernel_tid(prev), self.kernel_tid(next), state, tid=prev, **self.place(cpu))
        self.record_switch(cpu, prev, next, out=True, preempt=state == "R+")
        self.record_switch(cpu, next, prev)
        self.on_cpu[cpu] = next
        if prev:
            t = self.threads[prev]
            t["last"] = self.runs[prev, self.now] = {**t["run"], "running": self.now - t["since"], "state": state[0]}
            t.update(asleep=state != "R+", since=self.now, ready=self.now, waker=None, is_told=True)
        if next:
            t = self.threads[next]
            if t["last"]:
                t["last"]["off"] = self.now - t["since"]
                t["last"]["sleeping"] = (t["ready"] if t["is_told"] else self.now) - t["since"]
            t["run"] = self.runs[next, None] = {"waiting": self.now - t["ready"], "waker": t["waker"]}
            t.setdefault("waits", set()).add(t["run"]["waiting"])
            t["since"] = self.now

    def wake(self, cpu):
        tid, by = self.pick.choice([*PIDS]), self.on_cpu[cpu]
        if not self.threads[tid]["asleep"]:
            return
        if self.sees(cpu, by):
            self.system.wake(self.now, self.kernel_tid(tid), by, kernel_tid=self.kernel_tid(by), **self.place(cpu))
        self.threads[tid].update(asleep=False, ready=self.now, waker=by or "interrupt", is_told=self.sees(cpu, by))

    def call(self, cpu):
        tid = self.on_cpu[cpu]
        if not tid:
            return
        t = self.threads[tid]
        if t["call"]:
            start, number = t["call"]
            result = self.pick.choice([0, 5, -2])
            self.calls[tid, start].update(duration=self.now - start, result=result)
            self.calls[tid, self.now] = {"syscall": CALLS[number], "result": result}
            t["call"], write = None, self.system.leave
        else:
            number, result = self.pick.choice([0, 0, 0, 1]), 0
            self.calls[tid, self.now] = {"syscall": CALLS[number]}
            t["call"], write = (self.now, number), self.system.enter
        if self.sees(cpu, tid):
            write(self.now, tid, number, result, **self.place(cpu))

    def exec(self, cpu):
        if self.on_cpu[cpu] == 30 and self.threads[30]["last"] and self.recording in RECORDINGS[:2]:
            self.capture.comm(30, 30, "t30", exec=True, time=self.now, cpu=cpu)

    def lose(self, cpu):
        if self.losing:
            self.capture.lost(100, 1, time=self.now, cpu=self.losing.pop())
        elif "losses" in self.recording and self.now < 5000:
            self.losing.add(cpu)


def cat(capture, path):
    """Nothing if the capture has no such file."""
    done = subprocess.run([PERFFS, "cat", capture, path], capture_output=True)
    assert done.returncode == 0 or b"no such file" in done.stderr, done.stderr
    return done.stdout


def lines(capture, path):
    return [dict(pair.split("=", 1) for pair in line.split()) for line in cat(capture, path).decode().splitlines()]


def random_filter(pick, end):
    first, last = sorted(pick.randrange(1000, end) for _ in range(2))
    choices = [("time", f"{first}..{last}"), ("time", f"{first}..{first + 300}"), ("cpu", pick.randrange(CPUS)), ("mode", "user"),
               ("function", f"*{pick.choice([*LIBRARIES])}*"), ("pid", pick.choice([7, 20, 30])), ("tid", pick.choice([*PIDS]))]
    return "where/" + "/".join(f"{key}{pick.choice(['=', '!='])}{value}" for key, value in pick.sample(choices, pick.choice([1, 1, 2])))


def check_truth(machine, capture, counts):
    for line in lines(capture, "sched/runs.txt"):
        tid = int(line["tid"]) % 5000
        if line.keys().isdisjoint(["state", "running", "sleeping"]) and "waiting" in line:
            assert int(line["waiting"]) in machine.threads[tid]["waits"], line
            continue
        truth = machine.runs[tid, int(line["time"])]
        for key in line.keys() & {"waiting", "running", "sleeping", "state", "waker"}:
            # A sleep whose wakeup nobody can attribute, or that a redaction has no fields for, lasts until the next run.
            is_vague = key == "sleeping" and ("namespace" in machine.recording or capture == "redacted.data")
            assert line[key] == str(truth[key]) or (is_vague and line[key] == str(truth["off"])), (key, line, truth)
            counts[key] += 1
    for line in lines(capture, "syscalls/calls.txt"):
        truth = machine.calls[int(line["tid"]), int(line["time"])]
        for key in line.keys() & {"syscall", "duration", "result"}:
            assert line[key] == str(truth.get(key)), (key, line, truth)
            counts[key] += 1


def check_perf(capture):
    """perf has nothing to complain of, and counts no loss."""
    for command in "script", "report --stdio", "sched latency", "sched timehist":
        done = subprocess.run(["perf", *command.split(), "-f", "-i", capture], capture_output=True, text=True, errors="replace")
        said = (done.stdout + done.stderr).lower().replace("total lost samples: 0", "")
        assert done.returncode == 0 and "lost" not in said and "unknown event" not in said, (command, done.stderr)


def check_slices(seed, counts):
    pick = random.Random(seed)
    recording = RECORDINGS[seed % len(RECORDINGS)]
    machine = Machine(pick, recording)
    machine.capture.write("perf.data")
    check_truth(machine, "perf.data", collections.Counter())
    for _ in range(3):
        where, further = random_filter(pick, machine.now), random_filter(pick, machine.now)
        print(f"seed {seed}, {recording}: {where}, then {further}", flush=True)
        Path("slice.data").write_bytes(cat("perf.data", f"{where}/export/perf.data"))
        Path("again.data").write_bytes(cat("slice.data", f"{further}/export/perf.data") or cat("slice.data", "export/perf.data"))
        Path("redacted.data").write_bytes(cat("perf.data", f"{where}/export/redacted.data"))
        for capture in "slice.data", "again.data", "redacted.data":
            check_truth(machine, capture, counts)
        if recording == "all":
            assert cat("slice.data", "sched/off-cpu/folded") == cat("perf.data", f"{where}/sched/off-cpu/folded")
    if shutil.which("perf") and seed < 2 and cat("slice.data", "sched/runs.txt"):
        check_perf("slice.data")


checked = collections.Counter()
for seed in range(int(sys.argv[2]), int(sys.argv[2]) + int(sys.argv[3])):
    check_slices(seed, checked)
print(dict(checked))
assert len(checked) == 8 and min(checked.values()) > 100
