#!/usr/bin/env bats
# Tables, registers and dumps that no compiler or kernel would make.

load ../helpers

# sample_in_table CFI [ARCH]: one x86-64 sample in a function with these directives, whose stack is full of its own address.
sample_in_table() {
	[[ $(uname -m) == x86_64 ]] || skip "needs an x86-64 assembler"
	printf '.globl f\n.type f, @function\nf: .cfi_startproc\n%s\n.fill 16, 1, 0x90\n.cfi_endproc\n.size f, 16\n' "$1" >f.s
	cc -shared -nostdlib -Wl,--build-id -o f.so f.s
	build_capture perf.data "${2:-x86_64}" <<'PY'
from builder.symbols import PID, Elf
c.arch(ARGS[0])
c.event("cycles", sample_type="ip tid time period callchain regs_user stack_user", sample_regs_user=0x1c0, sample_stack_user=65000)
c.comm(PID, PID, "app")
here = Elf("f.so").map(c).at("f", 8)
c.sample(ip=here, pid=PID, time=1, period=1, regs_user=[0x7000, 0x7000, here], stack_user=c.u64(here) * 8000)
PY
	capped cat perf.data events/cycles/folded >folded
	capped cat perf.data problems >problems.txt
}

@test "an expression may branch, compute and read the dump" {
	# The CFA is sp + (the top of the stack > 0 ? 4000 * 8 : 1).
	sample_in_table '.cfi_escape 0x0f, 19, 0x77, 0, 0x12, 0x06, 0x30, 0x2b, 0x28, 4, 0, 0x31, 0x2f, 5, 0, 0x0a, 0xa0, 0x0f, 0x38, 0x1e, 0x22'
	assert_text folded <<<'app;[truncated];f;f;f 1'
	assert_match problems.txt 'too short'
}

@test "an expression that loops, divides by zero or overflows its stack stops the unwinding" {
	local expression
	for expression in '3, 0x2f, 0xfd, 0xff' '3, 0x31, 0x30, 0x1b' '4, 0x31, 0x2f, 0xfc, 0xff' '1, 0x22' '2, 0x8f, 0'; do
		sample_in_table ".cfi_escape 0x0f, $expression"
		assert_text folded <<<'app;[truncated];f 1'
		assert_match problems.txt 'area=stack.*100.*does not fit'
	done
}

@test "a frame that leads to itself is not repeated" {
	sample_in_table $'.cfi_def_cfa_offset 0\n.cfi_offset 16, 0'
	assert_text folded <<<'app;[truncated];f;f 1'
}

@test "signal frames that lead to each other end at the limit" {
	sample_in_table $'.cfi_signal_frame\n.cfi_def_cfa_offset 0\n.cfi_offset 16, 0'
	assert_match folded '^app;\[truncated\];f;f;'
	assert_equal "$(tr ';' '\n' <folded | grep -c '^f')" 4096
}

@test "a table that would take gigabytes is not read" {
	local directives
	for directives in '.cfi_offset 20000000, -8' $'.cfi_offset 500, -8\n.rept 100000\n.cfi_escape 0x0a\n.endr'; do
		sample_in_table "$directives"
		assert_text folded <<<'app;[truncated];f 1'
		assert_match problems.txt 'no unwind table'
	done
}

@test "the dumps of another architecture are said to be left alone" {
	sample_in_table '' riscv64
	assert_text folded <<<'app;[truncated];f 1'
	assert_match problems.txt 'kind=unsupported area=stack .*100.*architecture'
}
