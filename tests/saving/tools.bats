#!/usr/bin/env bats
# Each tool has its own way to save a file. All must save once, before they return, and say so if they cannot.
# shellcheck disable=SC2016 # The quoted commands get their variables from try().

load ../helpers
load saving

teardown() {
	[[ ! -S $BATS_TEST_TMPDIR/tmux ]] || tmux -S "$BATS_TEST_TMPDIR/tmux" kill-server 2>/dev/null || true
	common_teardown
}

# try ID COMMAND: $F is buildids, the sed script $S gives the server $ID, and the file $N holds the result.
try() {
	local -x ID=$1 OLD=$SERVER_ID F=$MNT/buildids N=$PWD/new S="s/^$SERVER_ID/$1/" HOME=$PWD
	sed "$S" "$F" >"$N"
	bash -c "$2" 3>&-
}

assert_saved() {
	assert_equal "$(on_disk buildids)" "$NEW_ID /app/server"$'\n'"$LIBRARY_ID /lib/libc.so"
	on_disk buildids | cmp - "$MNT/buildids"
	assert_match "$MNT/last-save" '^saved: buildids to /.*/disk/perf.data$'
	assert_folder perf.data perf.data.orig
	cmp disk/perf.data.orig original
}

assert_bad_id_refused() {
	assert_match "$MNT/last-save" '^refused: buildids: line [13]: '
	assert_untouched
	assert_line "$MNT/buildids" "$SERVER_ID /app/server"
}

# saves COMMAND: it fails for a bad ID, and then saves a good one.
saves() {
	mount_new_capture
	if try xyz "$1"; then
		fail "a bad ID went unreported"
	fi
	assert_bad_id_refused
	try "$NEW_ID" "$1"
	assert_saved
}

@test "echo >>" { saves 'echo "$ID /app/server" >>"$F"'; }
@test "echo >" { saves 'echo "$(cat "$N")" >"$F"'; }
@test "cat >" { saves 'cat "$N" >"$F"'; }
@test "dash's >" { saves 'sh -c "cat \$N >\$F"'; }
@test "several commands into one >" { saves '{ head -n 1 "$N"; tail -n +2 "$N"; } >"$F"'; }
@test "a last line with no newline" { saves 'printf %s "$ID /app/server" | tee -a "$F"'; }
@test "a byte at a time" { saves 'dd if="$N" of="$F" bs=1'; }
@test "dd in place" { saves 'dd if="$N" of="$F" bs=7 conv=notrunc,fsync'; }
@test "tee" { saves 'tee "$F" <"$N"'; }
@test "cp" { saves 'cp "$N" "$F"'; }
@test "cp -p" { saves 'cp -p "$N" "$F"'; }
@test "mv" { saves 'mv "$N" "$F"'; }
@test "mv within the mount" { saves 'cp "$N" "$F.new" && mv "$F.new" "$F"'; }
@test "install" { saves 'install -m 644 "$N" "$F"'; }
@test "sed -i" { saves 'sed -i "$S" "$F"'; }
@test "sed -i.bak" { saves 'sed -i.bak "$S" "$F"'; }
@test "perl -i" { need perl && saves 'perl -pi -e "$S" "$F"'; }
@test "gawk -i inplace" { need gawk && saves 'gawk -i inplace "{ sub(/$OLD/, \"$ID\") } 1" "$F"'; }
@test "sponge" { need sponge && saves 'sed "$S" "$F" | sponge "$F"'; }
@test "ed" { need ed && saves 'printf "%s\n" "1$S" w q | ed -s "$F"'; }
@test "patch" { need patch && saves 'diff -u "$F" "$N" >change; patch "$F" change'; }
@test "rsync" { need rsync && saves 'rsync -I "$N" "$F"'; }

@test "Python, reading and writing through one descriptor" {
	saves '/usr/bin/python3 -c "
with open(\"$F\", \"r+\") as f:
    text = f.read()
    f.seek(0)
    f.write(text.replace(\"$OLD\", \"$ID\"))
    f.truncate()"'
}

# vim and emacs make no backup under /tmp unless they are told to.
vim_saves() {
	need vim
	saves "vim -es -u NONE -i NONE -c 'set nocp updatecount=200 backupskip= $1' -c \"%\$S\" -c wq \"\$F\" </dev/null"
}

@test "vim, renaming the file away" { vim_saves 'writebackup backupcopy=no'; }
@test "vim, copying the file" { vim_saves 'backup backupcopy=yes'; }
@test "vim, choosing for itself" { vim_saves 'writebackup backupcopy=auto'; }

emacs_saves() {
	need emacs
	cat >edit.el <<END
(setq make-backup-files t backup-enable-predicate (lambda (name) t) write-region-inhibit-fsync nil $1)
(find-file (getenv "F"))
(search-forward (getenv "OLD"))
(replace-match (getenv "ID"))
(save-buffer)
(unless (verify-visited-file-modtime) (error "the file seems to have changed since it was saved"))
END
	saves 'emacs -Q --batch -l edit.el </dev/null'
}

@test "emacs" { emacs_saves ''; }
@test "emacs, with a precious file" { emacs_saves 'file-precious-flag t'; }

terminal() {
	tmux -S "$BATS_TEST_TMPDIR/tmux" -f /dev/null "$@" 3>&-
}

screen_shows() {
	terminal capture-pane -p | grep -qE "$1"
}

@test "nano, which shows the error and lets the user mend the line" {
	need nano
	need tmux
	mount_new_capture
	terminal new-session -d -x 200 "nano --ignorercfiles --locking '$MNT/buildids'"
	wait_until screen_shows /app/server
	terminal send-keys C-k 'xyz /app/server' Enter C-s
	wait_until screen_shows 'Error writing .*Bad message'
	assert_bad_id_refused
	terminal send-keys Up C-k "$NEW_ID /app/server" Enter C-s
	wait_until screen_shows 'Wrote 2 lines'
	assert_saved
	terminal send-keys Up C-k "abcd /app/server" Enter C-s
	wait_until grep -qx 'abcd /app/server' "$MNT/buildids"
	terminal send-keys Up C-k C-k C-s
	wait_until test ! -s "$MNT/buildids"
}

@test "vim saves twice in one sitting, with no warning that the file has changed" {
	need vim
	need tmux
	mount_new_capture
	terminal new-session -d -x 200 "vim -u NONE -i NONE -c 'set nocp writebackup backupskip=' '$MNT/filenames'"
	wait_until screen_shows /app/server
	terminal send-keys ':1s/app/one/ | w' Enter
	wait_until screen_shows written
	terminal send-keys ':1s/one/two/ | wq' Enter
	wait_until grep -qx /two/server "$MNT/filenames"
	assert_names /two/server /lib/libc.so /app/plugin.so
}

@test "perf finds a moved program again after a rename, and shows an edited ID" {
	mkdir disk moved
	record_program disk/perf.data spin
	report() { HOME=$PWD perf report -i disk/perf.data --stdio -s symbol 2>/dev/null; }
	report | grep -w hot
	mv spin moved/
	report >without-program
	assert_no_match without-program '\bhot\b'

	mount_perffs disk/perf.data
	sed -i 's,/spin$,/moved/spin,' "$MNT/filenames"
	report | grep -w hot
	echo "$NEW_ID $(realpath moved/spin)" >>"$MNT/buildids"
	perf buildid-list -i disk/perf.data | grep -xF "$NEW_ID $(realpath moved/spin)"
}
