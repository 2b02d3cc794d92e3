# Shared by the tests of features/.

# show NAME...: each feature's text under a heading.
show() {
	local name
	for name in "$@"; do
		echo "== $name"
		cat "$MNT/features/$name"
	done
}
