#!/usr/bin/env bats
# Names for the kernel and its modules, and those that simpleperf stores in a capture.

load ../helpers
load symbols

# make_vmlinux OUT [ID]: _text, then start_kernel at 0x100 and schedule at 0x200.
make_vmlinux() {
	as -o vmlinux.o <<-'END'
		.global _text, _stext; _text: .zero 0x100
		_stext: .type start_kernel, %function; .global start_kernel; start_kernel: .zero 0x100; .size start_kernel, 0x100
		.type schedule, %function; schedule: .zero 0x100; .size schedule, 0x100
	END
	ld "--build-id=0x${2:-aabbccdd00112233}" -e 0 -Ttext 0xffffffff81000000 -o "$1" vmlinux.o
}

# make_module OUT [ID]: probe at 0x40 of .text, and at the same offset of another section, setup.
make_module() {
	as -o module.o <<-'END'
		.section .init.text, "ax"; .zero 0x40; .global setup; .type setup, %function; setup: .zero 0x40; .size setup, 0x40
		.text; .zero 0x40; .type probe, %function; probe: .zero 0x40; .size probe, 0x40
	END
	ld -r "--build-id=0x${2:-0011223344556677}" -o "$1" module.o
}

write_kallsyms() {
	cat >"$1" <<-END
		0000000000000000 A fixed_percpu_data
		ffffffff81000000 T _text
		ffffffff81000100 T _stext
		ffffffff81000100 t listed_start
		ffffffff81000200 T listed_schedule
		ffffffff81000280 r constant
		ffffffff81000300 T _etext
		ffffffffc0000080 t listed_remove	[snd_pcm]
		ffffffffc0000040 t listed_probe	[snd_pcm]
	END
}

# kernel_capture OUT SHIFT [PYTHON]: two samples in the kernel, and two in a module.
kernel_capture() {
	symbols_capture "$@" <<-'PY'
		start = KERNEL_BASE + int(ARGS[0], 0)
		map_kernel(c, start, "aabbccdd00112233")
		map_module(c, 0xFFFFFFFFC0000000, "/lib/modules/0/snd-pcm.ko", "0011223344556677")
		exec("".join(ARGS[1:]))
		hit(c, start + 0x104, start + 0x288, 0xFFFFFFFFC0000044, 0xFFFFFFFFC0000010, mode="kernel")
	PY
}

@test "vmlinux names a kernel that was moved at boot, and a module's file names its .text" {
	make_vmlinux image
	make_module snd-pcm.ko
	kernel_capture kernel.data 0x1e00000
	mount_perffs kernel.data vmlinux=image symfs=.
	assert_frames <<-'END'
		start_kernel+0x4 ([kernel.kallsyms])
		schedule+0x88 ([kernel.kallsyms])
		probe+0x4 (/lib/modules/0/snd-pcm.ko)
		[unknown] (/lib/modules/0/snd-pcm.ko)
	END
	assert_binary '[kernel.kallsyms]' ok image
	assert_binary /lib/modules/0/snd-pcm.ko ok snd-pcm.ko
}

@test "a vmlinux or a module of another build lends no names" {
	make_vmlinux vmlinux 0123456789abcdef
	make_module snd-pcm.ko 0123456789abcdef
	kernel_capture kernel.data 0
	mount_perffs kernel.data vmlinux=vmlinux symfs=.
	assert_names '[unknown]' '[unknown]' '[unknown]' '[unknown]'
	assert_binary '[kernel.kallsyms]' mismatch vmlinux
	assert_binary /lib/modules/0/snd-pcm.ko mismatch snd-pcm.ko
}

@test "the kernel's entry may be a path, and simpleperf places the kernel by _stext" {
	make_vmlinux image
	symbols_capture kernel.data "$PWD/image" <<-'PY'
		c.build_id("0011223344556677", "/lib/modules/0/first.ko", mode="kernel")
		map_kernel(c, 0xFFFFFF9A5DC9D000, "aabbccdd00112233", name="[kernel.kallsyms]_stext", pgoff=0, listed_as=ARGS[0])
		hit(c, 0xFFFFFF9A5DC9D104, mode="kernel")
	PY
	mount_perffs kernel.data
	assert_frames <<<'schedule+0x4 (image)'
}

# make_arm64_module OUT RELEASE: the loader's sections come before .text, as lld orders them.
# Five of its branches get a stub: near is in .text, far is called twice, and .init.text has its own stubs.
make_arm64_module() {
	command -v aarch64-linux-gnu-as >/dev/null || skip "aarch64-linux-gnu-as is not installed"
	aarch64-linux-gnu-as -o module.o <<-END
		.section .modinfo, "a"; .asciz "name=m"; .asciz "vermagic=$2 SMP mod_unload aarch64"
		.section .plt, "a"; .byte 0
		.section .text.ftrace_trampoline, "a"; .byte 0
		.section .init.text, "ax"; bl only_at_load
		.section .exit.text, "ax"; bl far
		.text; .balign 8
		.global near; .type near, %function; near: bl far; bl far; b far; bl far + 4; bl other; bl near; .size near, . - near
		.type probe, %function; probe: nop; nop; .size probe, . - probe
	END
	echo 'SECTIONS { .plt 0 : { *(.plt) } .init.text 0 : { *(.init.text) }
		.text.ftrace_trampoline 0 : { *(.text.ftrace_trampoline) } .text 0 : { *(.text) } }' >module.lds
	aarch64-linux-gnu-ld -r -T module.lds --build-id=0x0011223344556677 -o "$1" module.o
}

# mount_module_hits OFFSET...: samples at these offsets into the mapping of m.ko.
# $MIDR is the processor, and $TEXT the kernel's address: by default a Cortex-A76, and a random one.
mount_module_hits() {
	symbols_capture module.data "${MIDR-0x00000000414fd0b0}" "${TEXT:-0xffffd2a5c8000000}" "$@" <<-'PY'
		c.feature(9, c.string(ARGS[0]))
		map_kernel(c, int(ARGS[1], 0))
		map_module(c, 0xFFFFFFFFC0000000, "/lib/modules/0/m.ko", "0011223344556677")
		hit(c, *(0xFFFFFFFFC0000000 + int(offset, 0) for offset in ARGS[2:]), mode="kernel")
	PY
	mount_perffs module.data symfs=.
}

@test "an arm64 module's .text lies behind the stubs that the loader makes" {
	# 12 bytes for each stub and a spare, then one or two for ftrace, rounded up to 8.
	for case in '6.12.0 88' '6.1.0 96'; do
		make_arm64_module m.ko "${case% *}"
		mount_module_hits 4 "${case#* }" $((${case#* } + 28))
		assert_frames <<-'END'
			[unknown] (/lib/modules/0/m.ko)
			near+0x0 (/lib/modules/0/m.ko)
			probe+0x4 (/lib/modules/0/m.ko)
		END
	done
}

@test "an arm64 module lends no names where the loader may have laid it out otherwise" {
	local midr
	make_arm64_module m.ko 6.12.0
	for midr in 0x00000000410fd034 ''; do
		MIDR=$midr mount_module_hits 88
		assert_names '[unknown]'
		assert_binary /lib/modules/0/m.ko no-symbols m.ko
	done
	TEXT=0xffff800080000000 mount_module_hits 88
	assert_names near
	make_arm64_module m.ko 6.1.0
	TEXT=0xffff800008000000 mount_module_hits 96
	assert_names '[unknown]'
}

@test "a module's .text lies behind any other code that comes first" {
	make_module plain.ko
	as -o hot.o <<<'.section .text.hot, "ax"; .zero 0x100'
	echo 'SECTIONS { .text.hot 0 : { *(.text.hot) } .text 0 : { *(.text) } }' >module.lds
	ld -r -T module.lds --build-id=0x0011223344556677 -o m.ko module.o hot.o
	mount_module_hits 0x44 0x144
	assert_names '[unknown]' probe
}

@test "a module whose .text cannot be placed lends no names" {
	make_arm64_module m.ko 4.19.0
	mount_module_hits 0 0x80
	assert_names '[unknown]' '[unknown]'
	assert_binary /lib/modules/0/m.ko no-symbols m.ko
}

@test "compressed modules are expanded" {
	make_module plain.ko
	xz <plain.ko >one.ko.xz
	zstd -q plain.ko -o two.ko.zst
	symbols_capture modules.data <<-'PY'
		for start, name in (0xFFFFFFFFC0000000, "one.ko.xz"), (0xFFFFFFFFC0010000, "two.ko.zst"):
		    map_module(c, start, f"{Path.cwd()}/{name}", "0011223344556677")
		    hit(c, start + 0x40, mode="kernel")
	PY
	mount_perffs modules.data
	assert_names probe probe
}

@test "kallsyms names the kernel and its modules as it does for perf" {
	write_kallsyms kallsyms
	kernel_capture kernel.data 0
	mount_perffs kernel.data kallsyms=kallsyms
	assert_names listed_start listed_schedule listed_probe '[unknown]'
	assert_binary '[kernel.kallsyms]' unverified kallsyms
	assert_binary /lib/modules/0/snd-pcm.ko unverified kallsyms
	assert_agrees_with_perf kernel.data --kallsyms kallsyms
}

@test "a cached kallsyms from another boot names the kernel, but no module" {
	mkdir -p 'home/.debug/[kernel.kallsyms]/aabbccdd00112233'
	write_kallsyms 'home/.debug/[kernel.kallsyms]/aabbccdd00112233/kallsyms'
	kernel_capture kernel.data 0x1e00000
	mount_perffs kernel.data
	assert_names listed_start listed_schedule '[unknown]' '[unknown]'
	assert_binary '[kernel.kallsyms]' ok 'home/.debug/[kernel.kallsyms]/aabbccdd00112233/kallsyms'
	assert_binary /lib/modules/0/snd-pcm.ko missing
}

# The cached copy is parsed only where it is hit; one that is given is parsed whole.
@test "a long kallsyms, cached or given, names every address as one that is parsed whole does" {
	local cached='home/.debug/[kernel.kallsyms]/aabbccdd00112233/kallsyms' layout
	mkdir -p "${cached%/*}"
	for layout in modules-above modules-below stray-line; do
		echo "layout: $layout"
		symbols_capture kernel.data "$layout" "$cached" <<-'PY'
			import random
			random.seed(3)
			module = KERNEL_BASE + (-0x100000 if ARGS[0] == "modules-below" else 0x100000)
			lines = ["0000000000000000 A fixed_percpu_data", f"{KERNEL_BASE:x} T _text"]
			address = KERNEL_BASE
			for n in range(9000):
			    address += random.choice([0, 16, 32])
			    lines.append(f"{address:x} {random.choice('TtttWrd')} {'_' * (n % 3)}name_{n}")
			lines += [f"{module + 64 * n:x} t probe_{n}\t[snd_pcm]" for n in (2, 0, 1)]
			lines += [f"{KERNEL_BASE + 0x5008:x} T stray"] * (ARGS[0] == "stray-line")
			with open(ARGS[1], "w") as out:
			    out.write("\n".join(lines))
			map_kernel(c, KERNEL_BASE, "aabbccdd00112233")
			map_module(c, module, "/lib/modules/0/snd-pcm.ko")
			hit(c, *range(KERNEL_BASE + 8, address + 0x3000, 16), module + 4, module + 68, mode="kernel")
		PY
		# Lines that end in CR are never left for later.
		sed 's/$/\r/' "$cached" >whole
		"$PERFFS" cat -o kallsyms=whole kernel.data profile/script.txt >given
		"$PERFFS" cat -o "kallsyms=$cached" kernel.data profile/script.txt | cmp - given
		"$PERFFS" cat kernel.data profile/script.txt | cmp - given
		assert_match given 'name_8[0-9]{3}\+0x8 ' 'probe_1\+0x4 '
	done
	assert_match given ' stray\+0x0 '
}

@test "a kallsyms that hides its addresses is no-symbols" {
	write_kallsyms kallsyms
	sed -i 's/^[0-9a-f]*/0000000000000000/' kallsyms
	kernel_capture kernel.data 0
	mount_perffs kernel.data kallsyms=kallsyms
	assert_names '[unknown]' '[unknown]' '[unknown]' '[unknown]'
	assert_binary '[kernel.kallsyms]' no-symbols kallsyms
}

@test "a capture's own kallsyms may end without a newline, at any length" {
	local name
	for name in n na nam name; do
		kernel_capture record.data 0 "c.kernel_symbol('ffffffff81000000 T $name')"
		"$PERFFS" cat record.data profile/script.txt | grep -q " $name+0x"
		kernel_capture record.data 0 "c.kernel_symbol('$name')"
		"$PERFFS" cat record.data profile/binaries | grep -q '^no-symbols.*kernel.kallsyms'
	done
}

@test "a capture's own kallsyms is used: simpleperf's record, or kcore_dir" {
	write_kallsyms kallsyms
	kernel_capture record.data 0 'c.kernel_symbol(open("kallsyms").read())'
	mount_perffs record.data
	assert_names listed_start listed_schedule listed_probe '[unknown]'
	assert_binary '[kernel.kallsyms]' ok '[capture]'
	mkdir -p folder/kcore_dir
	mv kallsyms folder/kcore_dir
	kernel_capture folder/data 0
	mount_perffs folder
	assert_names listed_start listed_schedule listed_probe '[unknown]'
	assert_binary /lib/modules/0/snd-pcm.ko ok folder/kcore_dir/kallsyms
}

@test "the running kernel lends its names only to a capture with its build ID" {
	need_perf_record
	local id start address
	id=$(perf buildid-list -k) || skip "the kernel's build ID cannot be read"
	start=$(awk '$3 == "_text" || $3 == "_stext" { print $1, $3; exit }' /proc/kallsyms)
	address=$(awk '$3 == "schedule" { print $1; exit }' /proc/kallsyms)
	[[ $address == *[1-9a-f]* ]] || skip "/proc/kallsyms hides its addresses"
	local case
	for case in "$id schedule" "0123456789abcdef [unknown]" " [unknown]"; do
		symbols_capture kernel.data "${case% *}" "$start" "$address" <<-'PY'
			start, landmark = ARGS[1].split()
			c.mmap(-1, 0, int(start, 16), 1 << 28, int(start, 16), "[kernel.kallsyms]" + landmark, mode="kernel")
			if ARGS[0]:
			    c.build_id(ARGS[0], "[kernel.kallsyms]", mode="kernel")
			hit(c, int(ARGS[2], 16), mode="kernel")
		PY
		mount_perffs kernel.data
		assert_names "${case#* }"
	done
}

@test "a KSYMBOL record names its function" {
	symbols_capture bpf.data <<-'PY'
		c.ksymbol(0xFFFFFFFFC0100000, 0x80, "bpf_prog_1234_filter", mode="kernel")
		hit(c, 0xFFFFFFFFC0100012, mode="kernel")
	PY
	mount_perffs bpf.data
	assert_frames <<<'bpf_prog_1234_filter+0x12 (bpf_prog_1234_filter)'
}

check_simpleperf_tables() {
	symbols_capture tables.data "$1" <<-'PY'
		from builder import features
		entry = features.file_entry if ARGS[0] == "128" else features.file2_entry
		apk = "/data/app/base.apk!/lib/arm64-v8a/libgame.so"
		c.feature(int(ARGS[0]), b"".join([
		    entry(c, apk, 2, 0x5000, [(0x6100, 0x10, "_ZN4game4drawEi"), (0x5000, 0x10, "first")], offset=0x4000),
		    entry(c, "/data/app/base.vdex", 3, 0, [(0x2040, 0x10, "app.Main.run")], dex=[0x28]),
		    entry(c, "jit_app_cache:0-784", 2, 0, [(0x30000, 0x10, "app.Main.hot")], offset=0),
		    entry(c, "[kernel.kallsyms]", 0, 0, [(KERNEL_BASE, 0x10, "schedule"), (0xFFFFFFFFC0000800, 0x10, "by_address")]),
		    entry(c, "/vendor/wlan.ko", 1, 0x20, [(0x40, 0x10, "wlan_poll")], offset=0x120),
		]))
		c.mmap2(PID, PID, 0x10000, 0x1000, 0x5000, apk)
		c.mmap2(PID, PID, 0x20000, 0x1000, 0x2000, "/data/app/base.vdex")
		c.mmap2(PID, PID, 0x30000, 0x10, 0x310, "jit_app_cache:0-784", prot=0x4000)
		map_kernel(c, name="[kernel.kallsyms]", pgoff=0)
		map_module(c, 0xFFFFFFFFC0000000, "/vendor/wlan.ko")
		hit(c, 0x10104, 0x10110, 0x20044, 0x30004)
		hit(c, KERNEL_BASE + 4, 0xFFFFFFFFC0000144, 0xFFFFFFFFC0000804, mode="kernel")
	PY
	mount_perffs tables.data
	assert_frames <<-'END'
		game::draw(int)+0x4 (/data/app/base.apk!/lib/arm64-v8a/libgame.so)
		[unknown] (/data/app/base.apk!/lib/arm64-v8a/libgame.so)
		app.Main.run+0x4 (/data/app/base.vdex)
		app.Main.hot+0x4 (jit_app_cache:0-784)
		schedule+0x4 ([kernel.kallsyms])
		wlan_poll+0x4 ([wlan])
		by_address+0x4 ([wlan])
	END
	assert_binary /data/app/base.vdex ok '[capture]'
}

@test "simpleperf's FILE and FILE2 name libraries in APKs, dex, JIT code, the kernel and modules" {
	in_both_orders check_simpleperf_tables 128
	check_simpleperf_tables 132
}

@test "simpleperf's DSO and SYMBOL records name a library" {
	symbols_capture records.data <<-'PY'
		c.dso(2, 77, 0x400000, "/system/bin/old")
		c.symbol(0x400100, 0x10, 77, "work")
		c.symbol(0x400200, 0x10, 78, "of_no_dso")
		c.mmap(PID, PID, 0x10000, 0x1000, 0, "/system/bin/old")
		hit(c, 0x10104, 0x10204)
	PY
	mount_perffs records.data
	assert_names work '[unknown]'
}

@test "the kernel's symbols are not opened for a capture without kernel samples" {
	strace -o /dev/null true 2>/dev/null || skip "strace cannot trace here"
	write_kallsyms listing
	for mode in user kernel; do
		build_capture perf.data "$mode" <<'PY'
from builder import profile
c.event("cycles", sample_type=profile.WITH_CHAINS)
start = 0xFFFFFFFF81000000
c.mmap(-1, 0, start, 0x1000, start, "[kernel.kallsyms]_text", mode="kernel")
app = profile.Program(c, "/app", ["main"]).map(7, 0x1000)
c.raw(c.sample(ip=app["main"], pid=7, time=1, period=1).data * 100000)
c.sample(ip=start + 0x210, pid=7, time=2, period=1, mode=ARGS[0])
PY
		ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 strace -f -qq -o "$mode.calls" -e trace=%file -e signal=none \
			"$PERFFS" cat -o kallsyms=listing perf.data events/cycles/folded >"$mode.folded"
	done
	assert_line kernel.folded ":7;listed_schedule 1"
	grep -q 'open.*listing"' kernel.calls
	assert_no_match user.calls 'open.*listing"'
}
