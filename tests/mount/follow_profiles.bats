#!/usr/bin/env bats
# Profiles of a growing recording go on from their last sums, and must equal those of a fresh start.

load ../helpers
load follow

# following <<'PY': as `recording`, with check() for all kinds of sums.
following() {
	cat >script.py <<'PY'
views = [f"events/cycles/{name}" for name in ("top", "folded", "calls", "by/process", "by/comm", "by/time", "by/line", "by/binary")]
views += ["profile/binaries", "where/time=1s..20s/summary", "where/comm=app/function=hot/profile/top", "where/time!=3s..5s/profile/folded"]
def check(names=views):
    for name in names:
        assert (mnt / name).read_bytes() == fresh(name), name
PY
	cat >>script.py
	recording <script.py
}

follows_late_records() {
	make_spinning "$@" <<'PY'
for n in range(1, 25):
    run(2)
    # Most come in order or a moment late, as from another CPU. Some change what was summed long ago.
    time = now - random.choice([0, 0, SECOND // 2, 9 * SECOND])
    if n % 3 == 0:
        pids.append(PID + n)
        c.fork(PID + n, PID, PID + n, PID, time=time)
    elif n % 3 == 1:
        c.comm(*[random.choice(pids)] * 2, random.choice(["app", f"name{n}"]), time=time)
    else:
        code.append(n << 32)
        run(3)
        c.mmap2(PID, PID, n << 32, 0x1000, 0, f"/lib/late{n}.so", time=time)
    if n == 20:
        c.sample(ip=code[0], pid=PID, tid=PID, time=99 * SECOND, period=1, callchain=code[:1])
PY
	following <<'PY'
import random
random.seed(1)
size = Path("finished").stat().st_size
while recorder.step(size // random.choice([30, 60, 2000])):
    check(random.sample(views, 4))
check()
recorder.finish()
check()
PY
}

@test "records that come late still count for the samples before them" { follows_late_records; }
@test "the same in a compressed recording" { follows_late_records compressed; }

@test "old samples are named anew when a program or a JIT map changes" {
	make_spinning <<'PY'
c.mmap2(PID, PID, 0x8000, 0x1000, 0, "//anon", time=3)
code += [0x8000, 0x8010]
run(40)
PY
	FOLLOW_OPTIONS=symfs=. following <<'PY'
def after(command, shown):
    subprocess.run(command, shell=True, check=True)
    assert recorder.step(30000)
    check()
    top = (mnt / "profile/top").read_text()
    assert set(re.findall(r"\t(hot|cold|first|second)\t", top)) == set(shown.split()), top
after("true", "hot")
after("echo 8000 10 first >perf-4194399.map", "hot first")
after("echo 8010 10 second >>perf-4194399.map", "hot first second")
after("mv spin away", "first second")
after("mv away spin", "hot first second")
after("objcopy --redefine-sym hot=cold spin", "cold first second")
PY
}

@test "old samples are named anew when the given kallsyms changes" {
	make_spinning <<'PY'
start = 0xFFFFFFFF81000000
c.mmap(-1, 0, start, 0x1000, start, "[kernel.kallsyms]_text", mode="kernel", time=3)
c.sample(ip=start + 0x110, pid=PID, tid=PID, time=now, period=1, callchain=[start + 0x110], mode="kernel")
run(20)
PY
	printf 'ffffffff81000%s\n' '000 T _text' '100 T before' '200 T _etext' >kallsyms
	FOLLOW_OPTIONS=kallsyms=kallsyms following <<'PY'
for name in "before", "before", "before", "after":
    if name == "after":
        subprocess.run(["sed", "-i", "s/before/after/", "kallsyms"], check=True)
    assert recorder.step(30000)
    check(["profile/top"])
    assert f"\t{name}\t" in (mnt / "profile/top").read_text()
PY
}

@test "an update of a profile reads what was added, and no more" {
	make_spinning <<'PY'
for n in range(1, 400):
    run(1)
    c.comm(PID, PID, "app", time=now - SECOND // 2)
PY
	following <<'PY'
# The steps of by/time grow with the recording, and it is then summed anew.
views.remove("events/cycles/by/time")
recorder.step(2900000)
check()
assert recorder.step(9000)
check()
assert recorder.step(9000)
before = bytes_read()
check()
assert bytes_read() - before < 1500000, bytes_read() - before
PY
}

@test "a file that is read late shows the recording as it was when it was opened" {
	make_spinning <<'PY'
run(20)
for n in range(1, 3001):
    c.mmap2(PID, PID, n << 32, 0x1000, 0, f"/lib/late{n}.so", time=now)
run(1)
PY
	FOLLOW_OPTIONS=sizes=lazy following <<'PY'
def step_to(name):
    recorder.step(Path("finished").read_bytes().index(name) - recorder.done[0])
recorder.step(100000)
check(["profile/top"])
step_to(b"/lib/late1.so")
expected = fresh("profile/top")
with open(mnt / "profile/top", "rb") as early:
    step_to(b"/lib/late3000.so")
    check(["profile/binaries", "profile/top"])
    assert early.read() == expected
PY
}

uses_late_debug_file() {
	make_spinning <<'PY'
run(20)
PY
	objcopy --only-keep-debug spin away
	strip "$1" spin
	following <<'PY'
recorder.step(50000)
check()
assert b"spin.c:" not in (mnt / "events/cycles/by/line").read_bytes()
os.rename("away", "spin.debug")
recorder.step(50000)
check()
assert re.search(rb"spin.c:\d+\thot\t", (mnt / "events/cycles/by/line").read_bytes())
PY
}

@test "a debug file that is installed during the recording gives names" { uses_late_debug_file --strip-all; }
@test "a debug file that is installed during the recording gives lines" { uses_late_debug_file --strip-debug; }

@test "the old builds of a program do not pile up" {
	make_spinning <<'PY'
run(20)
PY
	# With this much DWARF, each build that is kept has a descriptor.
	printf '.section .debug_str,"MS",%%progbits,1\n.fill 300000,1,65\n.byte 0\n' >padding.s
	compile_program spin padding.s -Wa,--noexecstack
	FOLLOW_OPTIONS=symfs=. following <<'PY'
for build in range(30):
    assert recorder.step(2000)
    subprocess.run("cp spin new && truncate -s 10M new && mv new spin", shell=True, check=True)
    check(["events/cycles/by/line"])
    kept = sum("/spin" in os.readlink(fd) for fd in Path(f"/proc/{daemon()}/fd").iterdir())
    assert 0 < kept < 12, kept
PY
}
