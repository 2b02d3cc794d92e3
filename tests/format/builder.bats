#!/usr/bin/env bats
# The builder is the other tests' source of truth, so real perf must agree with it.

load ../helpers

setup() {
	common_setup
	command -v perf >/dev/null || skip "perf is not installed"
}

# perf_reads FORM [COMPRESSED_TYPE]
perf_reads() {
	build_capture perf.data "$@" <<'PY'
import contextlib
c.form = ARGS[0]
c.hostname("box")
c.arch("x86_64")
c.event("cycles", sample_type="ip tid time cpu period identifier", precise_ip=2)
c.comm(7, 7, "app", time=1)
c.mmap2(7, 7, 0x1000, 0x1000, 0, "/opt/app", time=2)
out = c.part() if c.form == "directory" else c
with out.compressed(int(ARGS[1]), every=50) if ARGS[1:] else contextlib.nullcontext():
    for n in range(3):
        out.sample(ip=0x1100 + n, pid=7, tid=7, cpu=n, time=1000 * (n + 1), period=10 + n)
PY
	perf script -i perf.data -F comm,pid,cpu,time,period,ip,dso | tr -s ' ' >script.txt
	assert_text script.txt <<'END'
 app 7 [000] 0.000001: 10 1100 (/opt/app)
 app 7 [001] 0.000002: 11 1101 (/opt/app)
 app 7 [002] 0.000003: 12 1102 (/opt/app)
END
}

@test "perf reads a built file, in both byte orders" {
	in_both_orders perf_reads file
}

@test "perf reads a built pipe" {
	perf_reads pipe
}

@test "perf reads a built directory" {
	perf_reads directory
}

@test "perf reads built compressed records that straddle payloads" {
	perf_reads file 81
}

@test "perf finds each sample field where the builder put it" {
	build_capture perf.data <<'PY'
c.arch("x86_64")
c.event("cycles", read_format="id group total_time_enabled", branch_sample_type="any hw_index", sample_regs_user=0b11,
        sample_regs_intr=0b100, sample_stack_user=8,
        sample_type="ip tid time addr id read callchain raw branch_stack regs_user stack_user weight_struct data_src "
                    "transaction regs_intr phys_addr data_page_size code_page_size")
c.sample(ip=1, pid=7, read=[counter(0x55, id=100)], time_enabled=0x66, callchain=[0xc1], raw=b"abcd",
         branch_stack=[branch(0xb1, 0xb2, mispred=1, cycles=9)], regs_user=[0xa1, 0xa2], stack_user=b"12345678",
         weight_struct=(1, 2, 3), data_src=0x142, transaction=6, regs_intr=[0xa3], phys_addr=0xfee,
         data_page_size=4096, code_page_size=2 << 20)
PY
	perf report -D -i perf.data >dump.txt
	for pattern in 'time enabled 0+66' 'id 0+64, value 0+55' '0: 0+c1' '0+b1 -> 0+b2 9 cycles +M' 'BX +0x0+a2' 'CX +0x0+a3' \
		'ustack: size 8' 'weight: 1,0x2,' 'data_src: 0x142' 'transaction: 6' 'phys_addr: 0xfee' 'code page size: 2M'; do
		assert_match dump.txt "$pattern"
	done
}
