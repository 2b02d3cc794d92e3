#include "symbols/debug/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "base/cleanup.h"

/* libdebuginfod's own limits are three tries of 90 s for each file, and no end to a download. */
enum {
	SECONDS_TO_ANSWER = 30,
	SECONDS_TO_FINISH = 600,
};

/** It is loaded on first use, since it brings some thirty libraries that would slow every start. */
struct library {
	typeof(debuginfod_begin) *begin;
	typeof(debuginfod_end) *end;
	typeof(debuginfod_find_debuginfo) *find_debuginfo;
	typeof(debuginfod_find_executable) *find_executable;
	typeof(debuginfod_get_url) *get_url;
	typeof(debuginfod_set_progressfn) *set_progressfn;
};

struct pd_debuginfod {
	pthread_mutex_t mutex;
	struct library library;
	bool is_loaded;
	bool has_given_up;
	struct pd_error problem;
};

struct request {
	const struct library *library;
	struct pd_job *job;
	time_t start;
	long seconds_to_answer;
	long seconds_to_finish;
	bool is_late;
};

/** The progress callback gets only the client, and could not ask it for more without this. */
static _Thread_local struct request *current_request;

struct pd_debuginfod *pd_debuginfod_create(struct pd_error *err)
{
	struct pd_debuginfod *debuginfod = pd_allocate(1, sizeof(*debuginfod), err);
	if (debuginfod)
		pthread_mutex_init(&debuginfod->mutex, NULL);
	return debuginfod;
}

void pd_debuginfod_destroy(struct pd_debuginfod *debuginfod)
{
	if (debuginfod)
		pthread_mutex_destroy(&debuginfod->mutex);
	free(debuginfod);
}

static bool load(struct library *library, struct pd_error *problem)
{
	/* It stays loaded: its TLS libraries cannot be unloaded safely. */
	void *file = dlopen(DEBUGINFOD_SONAME, RTLD_NOW | RTLD_NODELETE);
#define LOAD(name) (library->name = (typeof(library->name))dlsym(file, "debuginfod_" #name))
	bool ok = file && LOAD(begin) && LOAD(end) && LOAD(find_debuginfo) &&
		  LOAD(find_executable) && LOAD(get_url) && LOAD(set_progressfn);
#undef LOAD
	if (!ok)
		pd_fail(problem, PD_NOT_FOUND, PD_NO_OFFSET, "nothing is fetched: %s", dlerror());
	if (file)
		dlclose(file);
	return ok;
}

static bool is_usable(struct pd_debuginfod *debuginfod)
{
	pthread_mutex_lock(&debuginfod->mutex);
	if (!debuginfod->is_loaded && !debuginfod->has_given_up) {
		debuginfod->is_loaded = load(&debuginfod->library, &debuginfod->problem);
		debuginfod->has_given_up = !debuginfod->is_loaded;
	}
	bool usable = !debuginfod->has_given_up;
	pthread_mutex_unlock(&debuginfod->mutex);
	return usable;
}

static time_t now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec;
}

/** As for libdebuginfod, a setting of zero or less is no limit. */
static long limit_from(const char *variable, long otherwise)
{
	const char *text = secure_getenv(variable);
	long seconds = text ? strtol(text, NULL, 10) : otherwise;
	return seconds > 0 ? seconds : LONG_MAX;
}

/** Called at least once a second. Anything but 0 ends the request. */
static int should_stop(debuginfod_client *client, long done, long total)
{
	struct request *request = current_request;
	bool is_answered = request->library->get_url(client);
	request->is_late = now() - request->start >
			   (is_answered ? request->seconds_to_finish : request->seconds_to_answer);
	return request->is_late || !pd_keep_going(request->job);
}

/** An old capture pads an MD5 or a short hash with zeros, which a server would not match. */
static size_t unpadded_size(const struct pd_build_id *id)
{
	for (size_t size = 8; size <= 16 && id->size == PD_MAX_BUILD_ID; size += 8) {
		if (pd_all_zero((struct pd_bytes){ id->bytes + size, id->size - size }))
			return size;
	}
	return id->size;
}

/**
 * libdebuginfod 0.188 caches a request that we stop as a miss: an empty file. After Ctrl-C, the
 * next try would then find nothing for ten minutes.
 */
static void forget_miss(const struct pd_build_id *id, bool wants_code)
{
	static const struct {
		const char *variable;
		const char *below;
	} caches[] = {
		{ DEBUGINFOD_CACHE_PATH_ENV_VAR, "" },
		{ "XDG_CACHE_HOME", "/debuginfod_client" },
		{ "HOME", "/.cache/debuginfod_client" },
		{ "HOME", "/.debuginfod_client_cache" },
	};
	for (size_t i = 0; i < PD_COUNT(caches); i++) {
		const char *root = secure_getenv(caches[i].variable);
		char path[PATH_MAX];
		struct stat status;
		if (!root)
			continue;
		snprintf(path, sizeof(path), "%s%s/%s/%s", root, caches[i].below,
			 pd_build_id_text(id, unpadded_size(id)).digits,
			 wants_code ? "executable" : "debuginfo");
		if (lstat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size == 0)
			unlink(path);
	}
}

static void note_failure(struct pd_debuginfod *debuginfod, const struct request *request, int error)
{
	pthread_mutex_lock(&debuginfod->mutex);
	/* Otherwise each of a hundred libraries would wait for the same timeout. */
	if (request->is_late || error == ETIME) {
		debuginfod->has_given_up = true;
		debuginfod->problem = (struct pd_error){ 0 };
		pd_fail(&debuginfod->problem, PD_NOT_FOUND, PD_NO_OFFSET,
			"a server took too long, so no more files were asked for; raise "
			"DEBUGINFOD_TIMEOUT or DEBUGINFOD_MAXTIME");
	} else if (error == ENOSYS) {
		pd_fail(&debuginfod->problem, PD_NOT_FOUND, PD_NO_OFFSET,
			"nothing is fetched: DEBUGINFOD_URLS names no server");
	} else if (error != ENOENT) {
		pd_fail(&debuginfod->problem, PD_NOT_FOUND, PD_NO_OFFSET,
			"a file could not be fetched: %s",
			strerrordesc_np(error) ?: "unknown error");
	}
	pthread_mutex_unlock(&debuginfod->mutex);
}

static void fetch(struct pd_debuginfod *debuginfod, struct pd_search *search, bool wants_code)
{
	if (!debuginfod || search->done || !search->id.size || !pd_keep_going(search->job) ||
	    !is_usable(debuginfod))
		return;
	const struct library *library = &debuginfod->library;
	debuginfod_client *client = library->begin();
	if (!client) {
		pd_fail_memory(&search->job->error);
		return;
	}
	struct request request = { library, search->job, now(),
				   limit_from(DEBUGINFOD_TIMEOUT_ENV_VAR, SECONDS_TO_ANSWER),
				   limit_from(DEBUGINFOD_MAXTIME_ENV_VAR, SECONDS_TO_FINISH) };
	current_request = &request;
	library->set_progressfn(client, should_stop);
	PD_AUTO_FREE char *path = NULL;
	int result = (wants_code ? library->find_executable : library->find_debuginfo)(
		client, search->id.bytes, (int)unpadded_size(&search->id), &path);
	library->end(client);
	current_request = NULL;
	if (result >= 0) {
		close(result);
		/* The cache's path may be relative. The file's ID is checked, as any other's. */
		PD_AUTO_FREE char *absolute = realpath(path, NULL);
		pd_search_path(search, "%s", absolute ?: path);
		return;
	}
	bool is_cancelled = pd_failed(&search->job->error);
	if (is_cancelled || request.is_late)
		forget_miss(&search->id, wants_code);
	if (!is_cancelled)
		note_failure(debuginfod, &request, -result);
}

void pd_fetch_binary(struct pd_debuginfod *debuginfod, struct pd_search *search)
{
	fetch(debuginfod, search, true);
	if (!search->file.elf)
		fetch(debuginfod, search, false);
}

void pd_fetch_debug_file(struct pd_debuginfod *debuginfod, struct pd_search *search)
{
	fetch(debuginfod, search, false);
}

void pd_debuginfod_problem(struct pd_debuginfod *debuginfod, struct pd_error *problem)
{
	if (!debuginfod)
		return;
	pthread_mutex_lock(&debuginfod->mutex);
	*problem = debuginfod->problem;
	pthread_mutex_unlock(&debuginfod->mutex);
}
