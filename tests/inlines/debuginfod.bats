#!/usr/bin/env bats
# -o debuginfod, against the real server and against one that does not answer.

load ../helpers
load inlines

teardown() {
	[[ -z ${SERVER-} ]] || kill "$SERVER"
	common_teardown
}

# publish_app: app.data, and a stripped ./app whose whole build is only in ./served.
publish_app() {
	export DEBUGINFOD_CACHE_PATH=$PWD/cache no_proxy=127.0.0.1
	unset DEBUGINFOD_TIMEOUT DEBUGINFOD_MAXTIME
	build_app
	sample_app
	mkdir served
	[[ ${1-} != dwz ]] || { cp app twin && dwz -m served/common.debug -M /nowhere/common.debug app twin; }
	separate_debug_file served/app.dbg
	strip app
	cp app served/program
}

# start_debuginfod: it listens on every address, so it gets a network of its own, which $PERFFS then joins.
start_debuginfod() {
	need debuginfod debuginfod-find ip
	unshare --map-root-user --net true 2>/dev/null || skip "network namespaces are not permitted here"
	unshare --map-root-user --net sh -c 'ip link set lo up && exec debuginfod -vv -d :memory: -p 8002 -F served' >server.log 2>&1 3>&- &
	SERVER=$!
	export DEBUGINFOD_URLS=http://127.0.0.1:8002
	local join="nsenter --target $SERVER --user --preserve-credentials --net"
	printf '#!/bin/sh\nexec %s "%s" "$@"\n' "$join" "$PERFFS" >perffs
	chmod +x perffs
	PERFFS=$PWD/perffs
	wait_until grep -q 'started http server' server.log
	wait_until has_scanned "$join"
}

# has_scanned JOIN: the server has each file.
has_scanned() {
	local file kind
	for file in served/*; do
		kind=debuginfo
		[[ $file != */program ]] || kind=executable
		rm -rf probe
		DEBUGINFOD_CACHE_PATH=$PWD/probe $1 debuginfod-find "$kind" "$(id_path "$file" | tr -d /)" >/dev/null 2>&1 || return
	done
}

# start_slow_server: it answers nothing until ./awake exists, and then has the debug file.
start_slow_server() {
	/usr/bin/python3 -S - >port 2>/dev/null 3>&- <<-'PY' &
		import http.server, pathlib, time

		class Handler(http.server.BaseHTTPRequestHandler):
		    def do_GET(self):
		        with open("requests", "a") as log:
		            print(self.path, file=log)
		        if not pathlib.Path("awake").exists():
		            time.sleep(600)
		        body = pathlib.Path("served/app.dbg").read_bytes()
		        self.send_response(200)
		        self.send_header("Content-Length", str(len(body)))
		        self.end_headers()
		        self.wfile.write(body)

		server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
		print(server.server_port, flush=True)
		server.serve_forever()
	PY
	SERVER=$!
	wait_until test -s port
	DEBUGINFOD_URLS=http://127.0.0.1:$(<port)
	export DEBUGINFOD_URLS
}

@test "a debug file, its dwz file and a missing binary are fetched" {
	need dwz
	publish_app dwz
	start_debuginfod
	assert_all_known debuginfod
	rm -r app cache
	assert_all_known debuginfod
	show profile/binaries debuginfod >binaries
	assert_match binaries "^ok.*$PWD/cache/[0-9a-f]+/executable$"
}

@test "a server that has only the debug file still gives names and lines" {
	publish_app
	rm app served/program
	start_debuginfod
	assert_all_known debuginfod
}

@test "a file that no server has is no problem of the server's" {
	publish_app
	rm served/app.dbg
	start_debuginfod
	show problems debuginfod >problems.txt
	assert_no_match problems.txt debuginfod
	assert_match server.log 'GET /buildid/[0-9a-f]+/debuginfo 404'
}

@test "without the option no request is made, whatever the environment says" {
	need strace
	publish_app
	start_slow_server
	touch awake
	local file
	for file in events/cycles/{folded,by/line} profile/{script.txt,binaries} problems; do
		ASAN_OPTIONS=detect_leaks=0 strace -f -A -o trace -e trace=%network,openat "$PERFFS" cat app.data "$file" >/dev/null
	done
	assert_no_match trace 'socket\(|libdebuginfod'
	mv app away
	mount_perffs app.data
	find "$MNT" -type f -exec cat {} + >/dev/null
	[[ ! -e requests && ! -e cache ]]
	mv away app
	assert_stack "$NESTED" debuginfod
	[[ -s requests ]]
}

@test "a server that does not answer is given up, and problems says so" {
	publish_app
	start_slow_server
	rm app
	DEBUGINFOD_TIMEOUT=1 show problems debuginfod >problems.txt
	assert_match problems.txt 'area=debuginfod .*a server took too long'
	assert_no_match requests debuginfo
	touch awake
	assert_stack "$NESTED" debuginfod
}

@test "Ctrl-C ends the wait for a server, and the next reader gets the file" {
	publish_app
	start_slow_server
	export DEBUGINFOD_TIMEOUT=0
	mount_perffs app.data debuginfod
	env --default-signal=INT cat "$MNT/events/cycles/folded" 3>&- &
	local reader=$! status=0
	wait_until test -s requests
	kill -INT "$reader"
	wait "$reader" || status=$?
	assert_equal "$status" 130
	touch awake
	assert_text "$MNT/events/cycles/folded" <<<"$NESTED"
	assert_no_problems
}

@test "problems says when no server is named" {
	publish_app
	DEBUGINFOD_URLS='' show problems debuginfod >problems.txt
	assert_match problems.txt 'area=debuginfod .*DEBUGINFOD_URLS names no server'
}
