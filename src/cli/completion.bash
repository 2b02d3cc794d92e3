# shellcheck shell=bash
# Completion for perffs(1). It needs nothing from the bash-completion package.

# The last of a list of options, and the path after its "=".
_perffs_option() {
	local option=${1##*,}
	case $option in
	sizes=*) mapfile -t COMPREPLY < <(compgen -W 'lazy exact' -- "${option#*=}") ;;
	symfs=*) _perffs_files -d "${option#*=}" ;;
	*=*) _perffs_files -f "${option#*=}" ;;
	*)
		# The shell replaces only what follows the last "=".
		local before=${1%"$option"}
		mapfile -t COMPREPLY < <(compgen -P "${before##*=}" \
			-W 'follow ro output= nobackup symfs= vmlinux= kallsyms= debuginfod inlines= base= redact= sizes= allow_other' -- "$option")
		[[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace 2>/dev/null
		;;
	esac
}

_perffs_files() {
	compopt -o filenames 2>/dev/null
	mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$1" -- "$2")
}

# _perffs_tree PERFFS CAPTURE WORD: paths in the capture's tree.
_perffs_tree() {
	local capture=${2/#\~\//$HOME/} folder=${3%"${3##*/}"} name path
	# Listing a FIFO would use it up.
	[[ -f $capture || -d $capture ]] || return
	while IFS= read -r name; do
		[[ $folder$name == "$3"* ]] || continue
		path=$folder$name
		# The shell replaces only what follows a ":". A name from a capture must be quoted.
		printf -v name %q "${path#"${3%"${3##*:}"}"}"
		COMPREPLY+=("$name")
	done < <("$1" ls -- "$capture" "/$folder" 2>/dev/null)
	if ((${#COMPREPLY[@]} == 1)) && "$1" ls -- "$capture" "$path/." &>/dev/null; then
		COMPREPLY[0]+=/
		compopt -o nospace 2>/dev/null
	fi
}

_perffs() {
	local words operands=() i command=mount
	# COMP_WORDS is also split at "=" and ":". Without -r, a backslash keeps a space.
	# shellcheck disable=SC2162
	read -a words <<<"${COMP_LINE:0:COMP_POINT}."
	local word=${words[-1]%.}
	for ((i = 1; i < ${#words[@]} - 1; i++)); do
		[[ ${words[i]} == -?* || ${words[i - 1]} == -o ]] || operands+=("${words[i]}")
	done
	if [[ ${operands[0]-} == @(ls|cat|write) ]]; then
		command=${operands[0]}
		operands=("${operands[@]:1}")
	fi

	COMPREPLY=()
	if [[ ${words[-2]} == -o ]]; then
		_perffs_option "$word"
	elif [[ $word == -* ]]; then
		mapfile -t COMPREPLY < <(compgen -W '-f -o --help --version' -- "$word")
	else
		case $command:${#operands[@]} in
		mount:0)
			mapfile -t COMPREPLY < <(compgen -W 'ls cat write' -- "$word")
			_perffs_files -f "$word"
			;;
		*:0) _perffs_files -f "$word" ;;
		mount:1) _perffs_files -d "$word" ;;
		write:1) mapfile -t COMPREPLY < <(compgen -W 'buildids filenames' -- "$word") ;;
		ls:1 | cat:*) _perffs_tree "$1" "${operands[0]}" "$word" ;;
		esac
	fi
	return 0
}

complete -F _perffs perffs
