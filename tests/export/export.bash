# Shared by the tests of the exports: `load export`, after `load ../helpers`.

# take PATH...: copies files of the tree of `capture` here, under their base names.
take() {
	local path
	for path in "$@"; do
		"$PERFFS" cat capture "$path" >"${path##*/}" || return
	done
}

# same_file EXPORT FILTER PATH: the export has at PATH what `capture` has under the filter.
same_file() {
	assert_same <("$PERFFS" cat capture "$2/$3") <("$PERFFS" cat "$1" "$3")
}

need_perf() {
	command -v perf >/dev/null || skip "perf is not installed"
}

# perf_counts CAPTURE: how many samples perf prints.
perf_counts() {
	perf script -f -G -F tid -i "$1" >perf.printed && wc -l <perf.printed
}

# samples_in CAPTURE [FILTER]
samples_in() {
	"$PERFFS" cat "$1" "${2:-.}/summary" | sed -n 's/^samples: //p'
}
