#!/usr/bin/env bats
# features/NAME when a feature is damaged, cut or huge.

load ../helpers
load features

@test "a damaged feature shows what it can, then the cause and the rest, and spoils no other" {
	build_capture bad.data <<'PY'
from builder import features
c.event()
c.hostname("box")
c.feature(10, c.u64(5) + b"more")
c.feature(13, features.cpu_topology(c, [], [], [(1, 2, 0)]))
c.feature(16, c.u32(2, 4) + c.string("cpu", 4) + c.u32(1, 99) + b"soft")
c.feature(20, c.u32(2, 7))
c.feature(40, b"who knows")
c.feature(132, features.file2_entry(c, "/a", 2, extra=features.message((9, 1))) + features.sized(c, b"\x0a\x7f"))
PY
	mount_perffs bad.data
	show hostname total_mem cpu_topology pmu_mappings cache unknown_40 file2 >shown
	cat "$MNT/problems" >>shown
	assert_text shown <<'END'
== hostname
box
== total_mem
5
damage: offset=0x1bc cause="4 bytes follow the last known field"
00000008: 6d6f 7265                                more
== cpu_topology
damage: offset=0x1c8 cause="the list of CPUs cannot be read without the count in nrcpus"
00000008: 0100 0000 0200 0000                      ........
== pmu_mappings
pmu: type=4 name=cpu
damage: offset=0x1e8 cause="name needs 99 bytes, 4 left"
00000010: 0100 0000 6300 0000 736f 6674            ....c...soft
== cache
version: 2
damage: offset=0x1ec cause="the layout of version 2 is unknown"
00000004: 0700 0000                                ....
== unknown_40
00000000: 7768 6f20 6b6e 6f77 73                   who knows
== file2
file: min_vaddr=0x0 symbols=0 type=elf_file path=/a
message: 0a022f61100218004801
damage: offset=0x20f cause="a file entry is not a valid protobuf message"
0000000e: 0200 0000 0a7f                           ......
offset=0x1bc kind=unsupported area=feature subject=total_mem cause="4 bytes follow the last known field"
offset=0x1c8 kind=malformed area=feature subject=cpu_topology cause="the list of CPUs cannot be read without the count in nrcpus"
offset=0x1e8 kind=truncated area=feature subject=pmu_mappings cause="name needs 99 bytes, 4 left"
offset=0x1ec kind=unsupported area=feature subject=cache cause="the layout of version 2 is unknown"
offset=0x1f4 kind=unsupported area=feature subject=unknown_40 cause="unknown feature 40: 9 bytes, shown as hex"
offset=0x201 kind=unsupported area=feature subject=file2 cause="unknown protobuf field 9; its message is shown as hex too"
offset=0x20f kind=malformed area=feature subject=file2 cause="a file entry is not a valid protobuf message"
END
}

@test "a feature that the file's end cuts short says so" {
	build_capture whole.data <<'PY'
c.event()
c.hostname("box")
c.feature(18, c.u64(3, 0x100, 48, 0x200, 48, 0x300, 48))
c.clock_data(1, 2, 3)
PY
	head -c -48 whole.data >cut.data
	mount_perffs cut.data
	assert_text "$MNT/features/hostname" <<<box
	assert_line "$MNT/features/auxtrace" "entry: offset=0x100 size=48"
	assert_match "$MNT/features/auxtrace" '^damage: '
	assert_match "$MNT/features/clock_data" '^damage: .*the capture ends before this feature does'
	assert_equal "$(grep -c 'kind=truncated area=feature' "$MNT/problems")" 2
}

@test "a protobuf message that repeats one field cannot take all memory" {
	build_capture greedy.data <<'PY'
from builder import features
c.event()
c.feature(132, features.sized(c, features.message((5, features.message((1, b"\1")))) * 200000))
PY
	mount_perffs greedy.data
	assert_match "$MNT/problems" 'kind=malformed area=feature subject=file2 '
}

@test "big features are whole across their chunks, up to and after damage" {
	command -v xxd >/dev/null || skip "xxd is not installed"
	build_capture big.data <<'PY'
import random
from builder import features
c.event()
blob = random.Random(1).randbytes(300001)
open("blob", "wb").write(blob)
c.feature(200, blob)
symbols = [(n, 1, f"symbol_{n}") for n in range(100)]
c.feature(128, b"".join(features.file_entry(c, f"/{n}", 2, 0, symbols) for n in range(400)) + c.u32(1 << 30) + blob)
binary = (3, features.message((1, 16), (2, features.message((1, b"\xff" * 1000), (2, 2), (3, 1)))))
c.feature(133, features.message(*((2, features.message((1, f"/{n}"), binary)) for n in range(700))))
PY
	mount_perffs big.data
	xxd blob | cmp - "$MNT/features/unknown_200"
	assert_equal "$(sed -n 's|^file: .* path=/||p' "$MNT/features/file")" "$(seq 0 399)"
	assert_equal "$(grep -c '^symbol: ' "$MNT/features/file")" 40000
	sed '1,/^damage: /d' "$MNT/features/file" | xxd -r | tail -c 300001 | cmp - blob
	assert_equal "$(sed -n 's|^binary: .* path=/||p' "$MNT/features/etm_branch_list")" "$(seq 0 699)"
	assert_equal "$(stat -c %s "$MNT/features/file")" "$(tac "$MNT/features/file" | wc -c)"
}

@test "whatever is done to the features' bytes, each is shown and its damage is named" {
	build_capture unused.data <<'PY'
import random
from builder import features
for seed in range(40):
    rng = random.Random(seed)
    c = Capture(byte_order=rng.choice(["little", "big"]))
    c.event("cycles")
    c.build_id("00" * 20, "/a")
    features.add_linux_features(c)
    features.add_simpleperf_features(c)
    for number, data in c.all_features().items():
        data = bytearray(data)
        for _ in range(rng.randrange(3) if data else 0):
            data[rng.randrange(len(data))] = rng.choice([0, 1, 0x7f, 0xff, rng.randrange(256)])
        c.feature(number, bytes(data[:rng.randrange(len(data) + 1)] if rng.random() < 0.3 else data))
    c.write(f"{seed}.data")
PY
	local seed name names
	for seed in {0..39}; do
		mount_perffs "$seed.data"
		names=("$MNT"/features/*)
		assert_equal "${#names[@]}" 42
		cat "${names[@]}" >shown
		iconv -f utf-8 -t utf-8 shown >/dev/null
		for name in $(cd "$MNT/features" && grep -l '^damage: offset=' -- *); do
			assert_match "$MNT/problems" "area=feature subject=$name "
		done
		unmount_perffs "$MNT"
	done
}
