#!/usr/bin/env bats
# What a save does to the capture and to the mount.
# shellcheck disable=SC2016,SC2094 # Quoted scripts expand their own variables, and some write what they read.

load ../helpers
load saving

rename_server() {
	sed -i "s,^/[a-z0-9]*/server,/$1/server," "$MNT/filenames"
}

@test "the whole tree shows a save, also from a working directory inside it" {
	mount_new_capture
	assert_text "$MNT/last-save" </dev/null
	cd "$MNT/records"
	size=$(stat -c %s mmap2.txt)
	rename_server muchlongerthanitwasbefore
	grep -F filename=/muchlongerthanitwasbefore/server mmap2.txt
	grep -F /muchlongerthanitwasbefore/server ../buildids ../last-save
	assert_equal "$(stat -c %s mmap2.txt)" "$(wc -c < <(cat mmap2.txt))"
	((size < $(stat -c %s mmap2.txt)))
	assert_equal "$(env pwd -P)" "$MNT/records"
}

@test "an open reader finishes on the old capture, with the old size" {
	mount_new_capture
	python <<'PY'
old = open("records/mmap2.txt", "rb").read()
fd = os.open("records/mmap2.txt", os.O_RDONLY)
start = os.read(fd, 10)
subprocess.run(["sed", "-i", "s,/app/,/somewhere/else/,", "filenames"], check=True)
assert os.stat("records/mmap2.txt").st_size > len(old)
assert os.fstat(fd).st_size == len(old)
assert start + os.read(fd, 9999) == old
PY
}

@test "only a mount's first save keeps a backup, under a name that is free" {
	mount_new_capture
	rename_server one
	assert_match "$MNT/last-save" 'perf\.data\.orig'
	rename_server two
	assert_line "$MNT/last-save" "note: the original is kept as $(realpath disk)/perf.data.orig"
	assert_folder perf.data perf.data.orig
	cp disk/perf.data second
	mount_perffs disk/perf.data
	rename_server three
	cmp disk/perf.data.orig original
	cmp disk/perf.data.orig.1 second
	rm disk/perf.data.orig.1
	rename_server four
	assert_no_match "$MNT/last-save" 'kept as'
}

@test "nobackup keeps none, and mode and symbolic link stay" {
	make_capture
	chmod 640 disk/perf.data
	ln -s disk/perf.data link
	mount_perffs link nobackup
	rename_server one
	assert_names /one/server /lib/libc.so /app/plugin.so
	assert_folder perf.data
	assert_equal "$(stat -c %a disk/perf.data)" 640
	[[ -L link ]]
}

@test "a directory capture and a piped one are saved too" {
	for form in directory pipe; do
		rm -rf disk original
		make_capture "$form"
		mount_perffs disk/perf.data
		sed -i s,/app/,/one/, "$MNT/filenames"
		sed -i s,/one/,/two/, "$MNT/filenames"
		assert_names /two/server /lib/libc.so /two/plugin.so
		assert_folder perf.data perf.data.orig
		diff -r disk/perf.data.orig original
	done
}

@test "output= takes every save, and the capture stays" {
	mount_new_capture output=out.data
	rename_server one
	sed -i s,libc,libd, "$MNT/filenames"
	assert_untouched
	assert_equal "$("$PERFFS" cat out.data filenames | xargs)" '/one/server /lib/libd.so /app/plugin.so'
	assert_line "$MNT/filenames" /one/server
	[[ ! -e out.data.orig ]]
}

@test "output= keeps a file that was there, and makes standard input editable" {
	make_capture
	echo precious >out.data
	mount_perffs - output=out.data < <(cat original)
	rename_server one
	"$PERFFS" cat out.data filenames | grep -x /one/server
	assert_text out.data.orig <<<precious
	assert_refusal 1 'no/such/out.*writable folder' "$PERFFS" -o output=no/such/out original mnt
}

@test "output= keeps what another mount has saved there since" {
	mount_new_capture output=out.data
	first=$MNT
	mount_perffs disk/perf.data output=out.data
	rename_server one
	MNT=$first rename_server two
	"$PERFFS" cat out.data.orig filenames | grep -x /one/server
	"$PERFFS" cat out.data filenames | grep -x /two/server
}

@test "a directory capture is not saved into itself" {
	make_capture directory
	assert_refusal 1 'inside the capture' "$PERFFS" write -o output=disk/perf.data/copy disk/perf.data filenames </dev/null
	assert_untouched
}

@test "ro refuses saves, and last-save says why" {
	mount_new_capture ro
	run ! rename_server one
	[[ $output == *'Read-only file system'* && ! -w $MNT/filenames ]]
	assert_text "$MNT/last-save" <<<'read-only: the option ro forbids saves'
	assert_untouched
	mount_perffs - < <(cat original)
	assert_match "$MNT/last-save" '^read-only: .*output='
}

@test "with sizes=lazy, appending and sed -i work all the same" {
	mount_new_capture sizes=lazy
	echo '/lib/libc.so -> /lib/libd.so' >>"$MNT/filenames"
	rename_server one
	assert_names /one/server /lib/libd.so /app/plugin.so
}

@test "saving nothing, or the same text, rewrites nothing" {
	mount_new_capture
	for command in ': >$F' 'grep -v / $F >$F' 'cat $F >same; cat same >$F' 'sed -i s/absent// $F' 'rm $F' \
		'mv $F $F.away' 'truncate -s 0 $F' 'touch $F' 'chmod 000 $F' 'echo "# a comment" >>$F'; do
		for name in buildids filenames; do
			F=$MNT/$name bash -c "$command" || [[ $command == grep* ]]
			on_disk "$name" | cmp - "$MNT/$name"
		done
	done
	assert_untouched
	assert_text "$MNT/last-save" </dev/null
}

@test "a removed file is hidden from its remover alone, until it is made again" {
	mount_new_capture
	python <<'PY'
os.unlink("filenames")
assert not os.path.exists("filenames") and "filenames" not in os.listdir()
subprocess.run(["test", "-s", "filenames"], check=True)
with open("filenames", "x") as f:
    f.write("/app/server -> /one/server\n")
assert open("filenames").readline() == "/one/server\n"
PY
}

@test "moving sed's backup back undoes its edit" {
	mount_new_capture
	sed -i.bak s,/app/,/one/, "$MNT/filenames"
	mv "$MNT/filenames.bak" "$MNT/filenames"
	assert_names /app/server /lib/libc.so /app/plugin.so
}

@test "bad text fails with EBADMSG, and with its line where it has one" {
	mount_new_capture
	refused 'filenames: line 4: .*/absent' bash -c 'echo "/absent -> /x" >>"$0"' "$MNT/filenames"
	refused 'filenames: ' sed -i 2d "$MNT/filenames"
	refused 'buildids: line 1: ' cp original "$MNT/buildids"
	refused 'limit of 64 MiB' dd of="$MNT/buildids" bs=1M seek=64 conv=notrunc <<<x
	run ! tee -a "$MNT/buildids" <<<'123 /odd'
	[[ $output == *'Bad message'* ]]
	assert_untouched
}

@test "a shell's own printf fails once its lines prove that some were added, dropped or reordered" {
	mount_new_capture
	put() { printf '%s\n' "$@" >"$MNT/filenames"; }
	add() { echo "$1" >>"$MNT/filenames"; }
	refused 'line 4: .*cannot be added' add /new/name
	refused 'line 1: /lib/libc.so: .*line 2.*reordered' put /lib/libc.so /app/server /app/plugin.so
	refused 'line 1: /lib/libc.so: .*dropped' put /lib/libc.so /app/plugin.so
	refused 'line 2: /app/server: .*line 1' put /one/server /app/server
	assert_untouched
	put /lib/libc.so '/lib/libc.so -> /lib/libc.so' /app/plugin.so
	assert_names /lib/libc.so /app/plugin.so
}

@test "a text is private until it is saved" {
	mount_new_capture
	python <<'PY'
before = open("filenames").read()
fd = os.open("filenames", os.O_RDWR | os.O_TRUNC)
os.write(fd, b"/app/server -> /one/server\n")
assert os.fstat(fd).st_size == os.lseek(fd, 0, os.SEEK_END) == 27 and os.pread(fd, 4, 0) == b"/app"
assert open("filenames").read() == before
os.fsync(fd)
assert open("filenames").readline() == "/one/server\n"
PY
}

@test "a killed writer saves nothing" {
	mount_new_capture
	run -137 sh -c 'exec >"$0"; env echo "$1 /app/server"; kill -KILL $$' "$MNT/buildids" "$NEW_ID"
	assert_match "$MNT/last-save" '^refused: buildids: the writer was killed'
	bash -c '{ sh -c "echo $1 /app/server; kill -TERM \$\$"; true; } >"$0"' "$MNT/buildids" "$NEW_ID"
	unmount_perffs
	assert_untouched
}

@test "a program with threads that exits without closing is not taken for killed" {
	mount_new_capture
	for n in {1..8}; do
		N=$n python <<'PY'
for _ in range(4):
    threading.Thread(target=time.sleep, args=[60], daemon=True).start()
os.write(os.open("buildids", os.O_WRONLY | os.O_APPEND), f"0{os.environ['N']} /app/server\n".encode())
os._exit(0)
PY
		assert_line "$MNT/buildids" "0$n /app/server"
	done
}

@test "what a child writes after the opener has gone is saved in the end" {
	mount_new_capture
	mkfifo go
	bash -c 'exec >>"$0"; cat go &' "$MNT/filenames" 3>&-
	echo '/app/server -> /one/server' >go
	wait_until grep -qx /one/server "$MNT/filenames"
}

@test "each save through one descriptor starts from the capture at open" {
	mount_new_capture
	exec {fd}>>"$MNT/filenames"
	dd conv=fsync status=none <<<'/app/server -> /one/server' >&"$fd"
	assert_names /one/server /lib/libc.so /app/plugin.so
	echo '/app/plugin.so -> /app/server' >&"$fd"
	exec {fd}>&-
	assert_names /one/server /lib/libc.so /app/server
}

@test "a descriptor that fails takes its earlier save back, and stays failed" {
	mount_new_capture
	exec {fd}>>"$MNT/buildids"
	dd conv=fsync status=none <<<"$NEW_ID /app/server" >&"$fd"
	assert_line "$MNT/buildids" "$NEW_ID /app/server"
	append() { echo "$1" >&"$fd"; }
	refused 'line 4: ' append 'xyz /app/server'
	refused 'line 4: ' append "$NEW_ID /lib/libc.so"
	exec {fd}>&-
	cmp disk/perf.data original
	assert_line "$MNT/buildids" "$SERVER_ID /app/server"
}

@test "a list that is refused while incomplete is saved once it is whole" {
	mount_new_capture
	exec {fd}>"$MNT/filenames"
	for name in /one/server /lib/libc.so /app/plugin.so; do
		dd conv=fsync status=none <<<"$name" >&"$fd" || [[ $name != /app/plugin.so ]]
	done
	exec {fd}>&-
	assert_names /one/server /lib/libc.so /app/plugin.so
	assert_match "$MNT/last-save" '^saved: '
}

@test "writers that append at once all get their lines in" {
	mount_new_capture
	seq 10 29 | xargs -P 8 -n 1 sh -c 'echo "ab$1 /new/$1" >>"$0"' "$MNT/buildids"
	assert_equal "$(on_disk buildids | grep -c /new/)" 20
}

@test "of two writers of a whole list the second is refused, unless the first left that list alone" {
	mount_new_capture
	python <<'PY'
first, second, names = (os.open(name, os.O_WRONLY | os.O_TRUNC) for name in ("buildids", "buildids", "filenames"))
os.write(first, b"aa /app/server\n")
os.write(second, b"bb /app/server\n")
os.write(names, b"/lib/libc.so -> /lib/libd.so\n")
os.close(first)
os.close(names)
try:
    os.close(second)
    assert False
except OSError as error:
    assert error.errno == errno.ESTALE
PY
	assert_match "$MNT/last-save" '^refused: buildids: another save came first'
	assert_equal "$(on_disk buildids)" 'aa /app/server'
	assert_names /app/server /lib/libd.so /app/plugin.so
}

@test "sed -i does not undo a save that came while it ran" {
	mount_new_capture
	refused 'another save came first' sed -i -e "1e sed -i s,libc,libd, '$MNT/filenames'" -e s,/app/,/one/, "$MNT/filenames"
	assert_names /app/server /lib/libd.so /app/plugin.so
}

@test "a writer outside the daemon's PID namespace can save" {
	need_mount_namespace
	make_capture
	new_mountpoint
	unshare --pid --fork "$PERFFS" -f disk/perf.data "$MNT" 3>&- &
	wait_until test -e "$MNT/header"
	sed s,/app/,/one/, "$MNT/filenames" >new
	cp new "$MNT/filenames"
	assert_names /one/server /lib/libc.so /one/plugin.so
	sed -i.bak s,/one/,/two/, "$MNT/filenames"
	assert_names /two/server /lib/libc.so /two/plugin.so
	rm "$MNT/filenames"
	wait_until test -e "$MNT/filenames"
}

@test "scratch files behave as files, in the root only" {
	mount_new_capture
	cd "$MNT"
	echo one >a
	echo two >>a
	echo other >b
	mv a b
	assert_text b <<<$'one\ntwo'
	truncate -s 3 b
	assert_equal "$(echo [a-b])" b
	exec {fd}<b
	rm b
	assert_equal "$(cat <&"$fd")" one
	exec {fd}<&-
	[[ ! -e b && ! -w header && -w buildids && ! -w records ]]
	touch a
	for command in 'touch records/a' 'mv a records/' 'mv -f a header' 'mv header b' 'mv buildids filenames' 'mkdir b' \
		'ln -s a b' 'ln a b' 'cp a last-save' 'rm -f last-save'; do
		run ! bash -c "$command"
	done
}

@test "scratch files are limited in number and size" {
	mount_new_capture
	touch "$MNT/"file{1..64}
	run ! touch "$MNT/file65"
	[[ $output == *'No space left'* ]]
	rm "$MNT/"file{3..64}
	echo x >"$MNT/file1"
	run ! truncate -s 256M "$MNT/file2"
	[[ $output == *'No space left'* ]]
	run ! dd of="$MNT/file2" bs=1G seek=1000 conv=notrunc <<<x
	rename_server one
}

@test "perffs write saves, reports and keeps a backup" {
	make_capture
	on_disk filenames | "$PERFFS" write disk/perf.data filenames
	assert_untouched
	"$PERFFS" write disk/perf.data filenames <<<'/app/server -> /one/server' >report 2>errors
	assert_match report '/app/server.*/one/server'
	assert_text errors </dev/null
	"$PERFFS" write -o nobackup disk/perf.data buildids <<<"$NEW_ID /one/server"
	assert_equal "$(on_disk buildids)" "$NEW_ID /one/server"
	assert_folder perf.data perf.data.orig
	cmp disk/perf.data.orig original
}

@test "perffs write makes its output even if nothing changes" {
	make_capture
	"$PERFFS" write -o output=out.data disk/perf.data filenames </dev/null
	cmp out.data original
	assert_untouched
}

@test "perffs write refuses in one line" {
	make_capture
	assert_refusal 1 'perf.data: buildids: line 2: ' "$PERFFS" write disk/perf.data buildids <<<$'aa /x\nxyz /y'
	assert_refusal 1 'header: not writable' "$PERFFS" write disk/perf.data header </dev/null
	assert_refusal 1 'option ro' "$PERFFS" write -o ro disk/perf.data buildids </dev/null
	assert_refusal 1 'limit of 64 MiB' "$PERFFS" write disk/perf.data buildids </dev/zero
	assert_refusal 1 'cannot read standard input' "$PERFFS" write disk/perf.data buildids <disk
	assert_refusal 2 'name a file' "$PERFFS" write - buildids <original
	assert_refusal 2 'buildids or filenames' "$PERFFS" write disk/perf.data
	assert_untouched
}

@test "one save can add a million build IDs, and no more" {
	make_capture
	seq -f '01 /%.0f' 1000003 >too-many
	assert_refusal 1 'line 1000003: .*limit of 1000000$' "$PERFFS" write disk/perf.data buildids <too-many
	assert_untouched
	sed '$s/.*/# end/' too-many | "$PERFFS" write disk/perf.data buildids >/dev/null
	assert_equal "$(on_disk buildids | wc -l)" 1000002
}
