#!/usr/bin/env bats
# A sample at every instruction of a program under qemu, against the callers that it really had.

load ../helpers

steps() {
	PYTHONPATH=$TESTS /usr/bin/python3 -SB "$TESTS/unwind/steps.py" "$@"
}

# unwinds ARCH PERCENT COMPILER [FLAG...]: never a wrong caller, and so many stacks are whole. $FORM is the capture's.
unwinds() {
	local arch=$1 percent=$2 compiler=$3
	shift 3
	command -v "qemu-$arch" >/dev/null || skip "qemu-$arch is not installed"
	command -v "$compiler" >/dev/null || skip "$compiler is not installed"
	"$compiler" -O2 -no-pie -fno-inline -Wl,--build-id,-z,max-page-size=4096 -o app "$TESTS/programs/unwind_steps.c" "$@"
	if [[ -n ${PERFFS_SEEDS:-} ]]; then
		install -D app "$PERFFS_SEEDS-unwind/$BATS_TEST_NUMBER"
	fi
	steps record "$arch" ./app "${FORM:-dump}"
	mount_perffs perf.data inlines=off
	steps check "$MNT/profile/script.txt" "$percent"
}

@test "x86-64: .eh_frame, through lazy binding and a signal" {
	unwinds x86_64 100 cc
}

@test "x86-64: a compressed .debug_frame" {
	unwinds x86_64 100 cc -g -gz -fno-asynchronous-unwind-tables
}

@test "x86-64: frame pointers, and a PLT without a table" {
	unwinds x86_64 90 cc -fno-omit-frame-pointer -fno-asynchronous-unwind-tables -Wl,--no-ld-generated-unwind-info
}

@test "x86-64: with neither tables nor frame pointers, no caller is made up" {
	unwinds x86_64 0 cc -fomit-frame-pointer -fno-asynchronous-unwind-tables
	assert_match "$MNT/problems" 'area=stack.*no unwind table'
}

@test "i386 under a 64-bit kernel" {
	unwinds i386 98 i686-linux-gnu-gcc
}

# glibc's table is wrong at the first instruction of lazy binding on arm64.
@test "arm64: signed return addresses, and a signal through a missing vdso" {
	LD_BIND_NOW=1 unwinds aarch64 99 aarch64-linux-gnu-gcc -mbranch-protection=pac-ret
}

@test "arm64: frame pointers between functions that have tables" {
	LD_BIND_NOW=1 unwinds aarch64 85 aarch64-linux-gnu-gcc -fno-asynchronous-unwind-tables -fno-unwind-tables
}

@test "arm64: a call chain gains the caller that is only in the link register" {
	FORM=chain LD_BIND_NOW=1 unwinds aarch64 100 aarch64-linux-gnu-gcc -mbranch-protection=pac-ret
}

@test "Thumb: .ARM.exidx, also in prologues and epilogues" {
	unwinds arm 96 arm-linux-gnueabihf-gcc -funwind-tables
}

@test "Arm code under a 64-bit kernel" {
	FORM=compat unwinds arm 96 arm-linux-gnueabihf-gcc -marm -funwind-tables
}

@test "Thumb without any table" {
	unwinds arm 96 arm-linux-gnueabihf-gcc
}
