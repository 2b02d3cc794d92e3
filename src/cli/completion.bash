# shellcheck shell=bash
# Completion for perffs(1). It needs nothing from the bash-completion package.

# The last of a list of options, and the path after its "=".
_perffs_option() {
	local option=${1##*,}
	case $option in
	sizes=*) mapfile -t COMPREPLY < <(compgen -W 'lazy exact' -- "${option#*=}") ;;
	inlines=*) mapfile -t COMPREPLY < <(compgen -W 'on off' -- "${option#*=}") ;;
	redact=*) mapfile -t COMPREPLY < <(compgen -W 'numbers md5' -- "${option#*=}") ;;
	symfs=*) _perffs_files -d "${option#*=}" ;;
	*=*) _perffs_files -f "${option#*=}" ;;
	*)
		# The shell replaces only what follows the last "=".
		local before=${1%"$option"}
		mapfile -t COMPREPLY < <(compgen -P "${before##*=}" \
			-W 'follow ro output= nobackup symfs= vmlinux= kallsyms= debuginfod inlines= base= redact= sizes= allow_other allow_root' -- "$option")
		[[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace 2>/dev/null
		;;
	esac
}

_perffs_files() {
	compopt -o filenames 2>/dev/null
	mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$1" -- "$2")
}

# _perffs_tree CAPTURE WORD LS_COMMAND...: paths in the capture's tree.
_perffs_tree() {
	local capture=${1/#\~\//$HOME/} word=$2 folder=${2%"${2##*/}"} names name path
	shift 2
	# Listing a FIFO would use it up.
	[[ -f $capture || -d $capture ]] || return
	mapfile -t names < <("$@" -- "$capture" "/$folder" 2>/dev/null)
	# No listing shows a filter.
	if ((${#names[@]} > 0)) && [[ $folder =~ ^/?where/([^/]*=[^/]*/)*$ ]]; then
		names+=({pid,tid,cpu,comm,process,binary,function,time}'=' mode={user,kernel})
	fi
	for name in "${names[@]}"; do
		[[ $folder$name == "$word"* ]] || continue
		path=$folder$name
		# The shell replaces only what follows a ":" or "=". A name from a capture must be quoted.
		printf -v name %q "${path#"${word%"${word##*[:=]}"}"}"
		COMPREPLY+=("${name#\'\'}")
	done
	((${#COMPREPLY[@]} == 1)) || return
	if [[ $path != *= ]]; then
		"$@" -- "$capture" "$path/." &>/dev/null || return
		COMPREPLY[0]+=/
	fi
	compopt -o nospace 2>/dev/null
}

_perffs() {
	local words operands=() options=() i command=mount
	# COMP_WORDS is also split at "=" and ":". Without -r, a backslash keeps a space.
	# shellcheck disable=SC2162
	read -a words <<<"${COMP_LINE:0:COMP_POINT}."
	local word=${words[-1]%.}
	for ((i = 1; i < ${#words[@]} - 1; i++)); do
		if [[ ${words[i - 1]} == -o ]]; then
			# Only these add files to the tree.
			[[ ,${words[i]} =~ ,(base=[^,]*) ]] && options+=(-o "${BASH_REMATCH[1]}")
			[[ ,${words[i]} =~ ,(symfs=[^,]*) ]] && options+=(-o "${BASH_REMATCH[1]}")
		elif [[ ${words[i]} != -?* ]]; then
			operands+=("${words[i]}")
		fi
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
		ls:1 | cat:*) _perffs_tree "${operands[0]}" "$word" "$1" ls "${options[@]}" ;;
		esac
	fi
	return 0
}

complete -F _perffs perffs
