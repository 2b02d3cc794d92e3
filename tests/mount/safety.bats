#!/usr/bin/env bats
# A mount in awkward surroundings.
# shellcheck disable=SC2016 # The quoted scripts expand their own variables.

load ../helpers
load ../saving/saving

teardown() {
	common_teardown
	[[ -z ${PUBLIC-} ]] || rm -rf "$PUBLIC"
}

# go_public: moves to a folder that any user can reach, which the test's own is not.
go_public() {
	PUBLIC=$(mktemp -d)
	chmod 755 "$PUBLIC"
	cd "$PUBLIC" || return
	umask 022
}

unmount_later() {
	mapfile -t -O "${#MOUNTS[@]}" MOUNTS < <(realpath -m "$@")
}

as_nobody() {
	setpriv --reuid=65534 --regid=65534 --clear-groups "$@"
}

@test "a truncated capture gives read errors, whose reason goes to the system log" {
	make_capture file 20000
	mount_with_fault error 0
	truncate -s 300000 disk/perf.data
	run ! cat "$MNT/records/sample.txt"
	assert_match syslog '/disk/perf.data: records/sample.txt: .*shrunk'
	assert_line "$MNT/header" 'form: file'
}

@test "a capture that is replaced goes on showing as it was" {
	mount_new_capture
	cp "$DEMO" other
	mv other disk/perf.data
	"$PERFFS" cat original records/sample.txt | cmp - "$MNT/records/sample.txt"
}

@test "a capture that is overwritten in place does not bring the mount down" {
	make_capture file 20000
	mount_perffs disk/perf.data
	cat "$MNT/summary"
	tr '\0-\376' '\1-\377' <original | dd of=disk/perf.data conv=notrunc status=none
	grep -rc . "$MNT" || true
	run ! cat "$MNT/records/sample.txt"
	assert_line "$MNT/header" 'form: file'
}

@test "a capture that is overwritten in place by a longer one fails with ESTALE" {
	for form in file pipe directory; do
		rm -rf disk original
		FIRST_TIME=5000 make_capture "$form" 30000
		mv original longer
		rm -r disk
		make_capture "$form" 10000
		mount_perffs disk/perf.data
		assert_line "$MNT/summary" 'samples: 10000'
		cp -RT longer disk/perf.data
		for file in records/sample.txt timeline/records.txt export/perf.data; do
			run ! cat "$MNT/$file"
			[[ $output == *'Stale file handle'* ]]
		done
		rm -r longer
	done
}

@test "a capture that is appended to or touched stays readable" {
	make_capture pipe 10000
	mount_perffs disk/perf.data
	tail -c 4000 original >>disk/perf.data
	"$PERFFS" cat original records/sample.txt | assert_text "$MNT/records/sample.txt"
	touch -d yesterday disk/perf.data
	assert_line "$MNT/summary" 'samples: 10000'
}

@test "a binary that is truncated, replaced or deleted does not bring the mount down" {
	record_program perf.data spin -g
	cp spin whole
	for change in 'truncate -s 100 spin' 'cp perf.data other && mv other spin' 'rm spin'; do
		cp whole spin
		mount_perffs perf.data ro
		assert_match "$MNT/profile/binaries" '^ok.*/spin'
		bash -c "$change"
		grep -rc . "$MNT" >/dev/null || true
		assert_line "$MNT/header" 'form: file'
	done
}

@test "a binary that the capture names inside the mount is missing, and nothing hangs" {
	mount_new_capture
	for name in profile/binaries profile/script.txt events/cycles/folded; do
		sed -i "1s,.*,$MNT/$name," "$MNT/filenames"
		timeout 20 cat "$MNT/$name" >/dev/null
		assert_match "$MNT/profile/binaries" "^missing.*$MNT/$name"
	done
}

@test "a mount point must not hide what the daemon needs" {
	need_fuse
	make_capture directory
	mkdir empty
	unmount_later disk disk/perf.data disk/perf.data/m empty
	assert_refusal 1 'disk: .*hide the capture' "$PERFFS" disk/perf.data disk
	assert_refusal 1 'the capture itself' "$PERFFS" disk/perf.data disk/perf.data/
	assert_refusal 1 'inside the capture' "$PERFFS" disk/perf.data disk/perf.data/m
	assert_refusal 1 'hide the output' "$PERFFS" -o output=empty/out disk/perf.data empty
	TMPDIR=empty assert_refusal 1 'hide the temporary folder' "$PERFFS" disk/perf.data empty
	assert_untouched
}

@test "a mount point that is in use is refused" {
	mount_perffs "$DEMO" ro
	assert_refusal 1 'already mounted.*fusermount3 -u' "$PERFFS" "$DEMO" "$MNT"
	assert_equal "$(grep -cF " $MNT " /proc/mounts)" 1
}

@test "mounting again straight after an unmount works" {
	new_mountpoint
	for _ in {1..30}; do
		"$PERFFS" -o ro "$DEMO" "$MNT" 3>&-
		assert_line "$MNT/header" 'form: file'
		fusermount3 -u "$MNT"
	done
	wait_until test ! -e "$MNT"
}

@test "the daemon keeps none of its caller's descriptors, and needs no standard ones" {
	new_mountpoint
	"$PERFFS" -o ro "$DEMO" "$MNT" 7>&1 3>&- <&- >&- 2>&- | timeout 20 cat
	assert_equal "$(wc -l <"$MNT/records/sample.txt")" 197
}

@test "what fusermount3 objects to becomes one line" {
	need_mount_namespace
	go_public
	install -m 755 "$PERFFS" perffs
	install -m 644 "$DEMO" perf.data
	mkdir foreign device
	export -f as_nobody
	assert_refusal 1 'foreign: cannot mount: .*write access.*perffs cat' unshare --mount bash -ec '
		mount -t tmpfs tmpfs device
		mknod -m 666 device/fuse c 10 229
		mount --bind device/fuse /dev/fuse
		as_nobody ./perffs perf.data foreign'
}

@test "the options of an fstab line are accepted" {
	need_mount_namespace
	make_capture
	mkdir bin mnt
	cp "$PERFFS" bin/perffs
	echo "$PWD/disk/perf.data $PWD/mnt fuse.perffs defaults,noauto,user,nofail,relatime,x-systemd.automount,nobackup 0 0" >fstab
	unshare --mount bash -ec '
		mount --bind bin /usr/local/bin
		mount --fstab fstab "$PWD/mnt"
		trap "umount mnt" EXIT
		sed -i s,/app/,/one/, mnt/filenames' 3>&-
	on_disk filenames | grep -x /one/server
	assert_folder perf.data
}

# mount_for_all: with allow_other, at ./mnt.
mount_for_all() {
	MNT=$(realpath mnt)
	unmount_later mnt
	"$PERFFS" -o allow_other disk/perf.data "$MNT" 3>&-
}

# assert_others_read yes|no SETUP: another user reads the tree exactly if they can read the capture.
assert_others_read() {
	local capture=no tree=no
	rm -rf disk original
	make_capture "$FORM"
	bash -ec "$2"
	mount_for_all
	! as_nobody grep -rc . disk/perf.data &>/dev/null || capture=yes
	! as_nobody cat mnt/summary &>/dev/null || tree=yes
	unmount_perffs
	assert_equal "$2: $capture $tree" "$2: $1 $1"
}

@test "with allow_other the tree is as readable as the capture" {
	need_mount_namespace
	go_public
	for FORM in file directory; do
		assert_others_read yes true
		assert_others_read no 'chmod go= disk/perf.data'
		assert_others_read no 'chmod -R o= disk/perf.data'
		assert_others_read yes 'chmod -R o= disk/perf.data; chgrp -R 65534 disk/perf.data'
		assert_others_read no 'chmod go= disk'
	done
	assert_others_read no 'chmod go= disk/perf.data/data.0'
}

@test "with allow_other nobody else can save" {
	need_mount_namespace
	go_public
	make_capture
	chmod 666 disk/perf.data
	mount_for_all
	for command in 'echo aa /x >>mnt/buildids' 'sed -i s/app/x/ mnt/filenames' 'touch mnt/new' 'rm -f mnt/buildids'; do
		run ! as_nobody sh -c "$command"
	done
	assert_untouched
}

@test "a capture or folder that the user cannot write is mounted read-only" {
	need_mount_namespace
	go_public
	install -m 755 "$PERFFS" perffs
	make_capture
	mkdir device
	install -d -o 65534 mnt
	export -f as_nobody
	for locked in disk disk/perf.data; do
		chown -R 65534 disk
		chmod -R u+w disk
		chmod a-w "$locked"
		unshare --mount bash -ec '
			mount -t tmpfs tmpfs device
			mknod -m 666 device/fuse c 10 229
			mount --bind device/fuse /dev/fuse
			as_nobody ./perffs disk/perf.data mnt
			trap "as_nobody fusermount3 -u mnt" EXIT
			as_nobody sed -i s/app/x/ mnt/filenames || as_nobody cat mnt/last-save' >report 3>&-
		assert_match report '^read-only: .*Permission denied'
	done
	assert_untouched
}

@test "a copy that cannot keep its owner or group hands out none of the saver's rights" {
	need_mount_namespace
	grep -qx 1 /proc/sys/fs/protected_hardlinks || skip "another user's file would be linked, not copied"
	go_public
	make_capture directory
	cp "$PERFFS" perffs
	install -m 6755 /bin/true disk/perf.data/program
	chmod 640 disk/perf.data/data
	chown 65534 disk/perf.data/data
	install -d -o 65534 out
	as_nobody ./perffs write -o output=out/copy disk/perf.data filenames </dev/null
	assert_equal "$(stat -c '%u %a' out/copy/program out/copy/data | xargs)" '65534 755 65534 600'
}

@test "a save does not take on the default access list of its folder" {
	make_capture
	chmod 640 disk/perf.data
	/usr/bin/python3 -S - <<'PY' || skip "this file system has no access lists"
import os, struct
entries = [(1, 6, -1), (2, 4, 65534), (4, 4, -1), (16, 4, -1), (32, 0, -1)]
os.setxattr("disk", "system.posix_acl_default", struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *e) for e in entries))
PY
	"$PERFFS" write disk/perf.data filenames <<<'/app/server -> /one/server'
	/usr/bin/python3 -S -c 'import os; assert "system.posix_acl_access" not in os.listxattr("disk/perf.data")'
}

@test "the daemon opens no network socket, even for missing binaries with debuginfod set up" {
	need_traced_mount
	make_capture
	new_mountpoint
	mkdir debuginfod
	DEBUGINFOD_URLS=file://$PWD/debuginfod ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 \
		strace -f -b execve -qq -o calls -e trace=%network,openat -e signal=none "$PERFFS" -f disk/perf.data "$MNT" 3>&- &
	wait_until test -e "$MNT/header"
	find "$MNT" -type f -exec cat {} + >/dev/null
	assert_match "$MNT/profile/binaries" '^missing.*/app/server'
	sed -i s,/app/,/one/, "$MNT/filenames"
	unmount_perffs
	wait $!
	# libfuse gets its descriptor from fusermount3 over a pair of local sockets.
	assert_match calls 'socketpair\(AF_UNIX'
	run -1 grep -E '(socket|connect|sendto)\(|debuginfod' calls
}
