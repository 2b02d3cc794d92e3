# The programs that read our files. scripts/setup-consumers installs them.

CONSUMERS=$TESTS/../build-consumers
PATH=$CONSUMERS/node/bin:$CONSUMERS/node_modules/.bin:$PATH:/usr/lib/llvm-19/bin

need_consumer() {
	command -v "$1" >/dev/null || skip "$1 is not installed (scripts/setup-consumers installs it)"
}

# recipe HEADING: runs its commands, as they stand in docs/recipes.md.
recipe() {
	run_documented recipes.md "$1"
}
