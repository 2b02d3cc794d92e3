# Shared by follow*.bats. recorder.py plays perf, so that each test says when the capture grows.

# recording <<'PY': a script in which `recorder` has written the start of ./perf.data, which is mounted at `mnt`.
# $FOLLOW_OPTIONS are for the mount and for fresh().
recording() {
	new_mountpoint
	PYTHONPATH=$TESTS/mount /usr/bin/python3 -BS -c "
import errno, os, re, subprocess
from pathlib import Path
from recorder import Recorder
mnt = Path('$MNT')
options = '${FOLLOW_OPTIONS:+-o $FOLLOW_OPTIONS}'.split()
def fresh(file, capture='perf.data'):
    return subprocess.run(['$PERFFS', 'cat', *options, capture, file], check=True, capture_output=True).stdout
def times(text):
    return [int(time) for time in re.findall(rb' time=(\d+) ', text)]
def daemon():
    pid, = subprocess.check_output(['pgrep', '-f', f'perffs -o follow .*{mnt}\$'], text=True).split()
    return pid
def bytes_read():
    return int(re.search(r'rchar: (\d+)', Path(f'/proc/{daemon()}/io').read_text())[1])
recorder = Recorder('finished', 'perf.data')
recorder.step(9001)
subprocess.run(['$PERFFS', '-o', 'follow', *options, 'perf.data', mnt], check=True)
$(cat)" 3>&-
}

# make_spinning [compressed] <<'PY': ./finished, which runs ./spin. In the script, run(SECONDS) adds 100 samples a second.
make_spinning() {
	compile_program spin
	{
		cat <<'PY'
import random
from contextlib import nullcontext
from builder.symbols import *
random.seed(1)
c.event("cycles", sample_type="ip tid time cpu period callchain")
c.comm(PID, PID, "app", time=1)
spin = Elf("spin").map(c, build_id=None, time=2)
code = [spin.at(name, 4) for name in ("hot", "warm", "main")]
pids = [PID]
SECOND = 10 ** 9
now = 100 * SECOND
def run(seconds):
    global now
    with c.compressed(every=5000) if ARGS else nullcontext():
        for now in range(now + 10 ** 7, now + seconds * SECOND + 1, 10 ** 7):
            stack, pid = random.choices(code, k=random.randint(1, 4)), random.choice(pids)
            c.sample(ip=stack[0], pid=pid, tid=pid, time=now, cpu=random.randrange(4), period=random.randint(1, 9), callchain=stack)
PY
		cat
	} | build_capture finished "$@"
}
