# Captures that the profile tests share.

# shop_capture OUT: two events, two processes and three threads, with names for all but two frames.
shop_capture() {
	build_capture "$1" <<'PY'
from builder import profile
cycles = c.event("cycles", sample_type=profile.WITH_CHAINS)
faults = c.event("page-faults", sample_type="ip tid time period identifier")
c.event("dummy", sample_type=profile.WITH_CHAINS)
kernel = profile.kernel(c, ["do_syscall", "vfs_read"])
shop = profile.Program(c, "/opt/shop", ["main", "parse", "walk", "serve"])
c.comm(7, 7, "shop", exec=True, time=1)
shop.map(7, 0x400000, time=2, maj=8, min=1, ino=1234)
c.mmap2(7, 7, 0x7f0000000000, 0x2000, 0x1000, "/no/such/lib.so", build_id="ab" * 20, time=3)
c.mmap2(7, 7, 0x7f0000100000, 0x1000, 0, "/no/such/unused.so", time=4)
c.fork(7, 7, 8, 7, time=5)
c.comm(7, 8, "worker", time=6)
c.fork(9, 7, 9, 7, time=7)
second = 10 ** 9
profile.sample(c, 7, 2 * second, shop.chain("main", "walk", "walk", "walk"), period=30)
profile.sample(c, 7, 1 * second, shop.chain("main", "parse"), period=100, cpu=1)
profile.sample(c, 7, 3 * second, shop.chain("main", "parse"), [kernel["vfs_read"] + 4, kernel["do_syscall"] + 8], period=20)
profile.sample(c, 7, 4 * second, [0x7f0000000010, shop["serve"], 0x99], tid=8, period=10)
profile.sample(c, 9, 5 * second, shop.chain("main", "parse"), period=40)
c.sample(faults, ip=shop["walk"], pid=9, time=6 * second + 1999, period=3)
PY
}

# odd_capture OUT: every name is made to break some format.
odd_capture() {
	build_capture "$1" <<'PY'
from builder import profile
c.event('<e a="1">\t&', sample_type=profile.WITH_CHAINS)
names = ["a;b", "tab\there", "line\nbreak", '"quoted" ]]> &amp;', "v<int>::operator,(é)"]
odd = profile.Program(c, '/opt/"my\tapp;\n', names).map(7, 0x400000)
c.comm(7, 7, "</text><script>", time=1)
c.comm(7, 8, b'"x;\t\n\xff', time=1)
profile.sample(c, 7, 10, odd.chain(*names), period=3)
profile.sample(c, 7, 20, odd.chain(names[3]), tid=8, period=1)
PY
}

# weight_of FILE...: the sum of the weights in folded files.
weight_of() {
	awk '{ sum += $NF } END { printf "%.0f\n", sum }' "$@"
}
