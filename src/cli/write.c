#include "cli/write.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "cli/message.h"
#include "cli/target.h"
#include "save/text.h"

enum {
	QUIET_MILLISECONDS = 500,
	REDRAW_MILLISECONDS = 100
};

struct progress {
	int64_t next; /* When to draw again. */
	bool shown;
};

static atomic_int ending_signal;

static void note_signal(int number)
{
	ending_signal = number;
}

static bool is_signalled(void *context)
{
	return ending_signal;
}

/** Lets a save clear up after itself before a signal ends the process. */
static void defer_signals(void)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP };
	for (size_t i = 0; i < sizeof(numbers) / sizeof(*numbers); i++) {
		if (signal(numbers[i], note_signal) == SIG_IGN)
			signal(numbers[i], SIG_IGN);
	}
}

static void deliver_signal(void)
{
	if (!ending_signal)
		return;
	signal(ending_signal, SIG_DFL);
	raise(ending_signal);
}

static int64_t milliseconds(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void show_progress(void *context, uint64_t done, uint64_t total)
{
	struct progress *progress = context;
	if (milliseconds() < progress->next || total == 0)
		return;
	progress->next = milliseconds() + REDRAW_MILLISECONDS;
	progress->shown = true;
	fprintf(stderr, "\rsaving: %3.0f%% of %.0f MB", 100.0 * (double)done / (double)total,
		(double)total / 1e6);
}

static bool read_input(struct pfs_text *text, struct pd_job *job)
{
	char piece[64 << 10];
	for (size_t size; (size = fread(piece, 1, sizeof(piece), stdin));) {
		if (!pfs_check_text_size(text->size + size, job))
			return false;
		if (!pfs_text_append(text, piece, size))
			return pfs_fail_memory(job);
	}
	return !ferror(stdin) ||
	       pfs_fail(job, PD_IO, "cannot read standard input: %s", strerror(errno));
}

static struct pd_edits *read_edits(struct pd_capture *capture, const struct pd_node *node,
				   struct pd_job *job)
{
	struct pfs_text text = { 0 };
	struct pd_edits *edits = read_input(&text, job) ? pd_edits_create(capture, job) : NULL;
	if (edits)
		pd_edits_read_saved(edits, node, text.data ?: "", text.size, PD_TEXT_STREAMED, job);
	pfs_text_deinit(&text);
	return edits;
}

static bool save(struct pd_edits *edits, const struct pfs_arguments *arguments, struct pd_job *job)
{
	struct progress progress = { milliseconds() + QUIET_MILLISECONDS };
	struct pd_save_options options = {
		.output = arguments->output,
		.backup = !arguments->no_backup,
		.progress = isatty(STDERR_FILENO) ? show_progress : NULL,
		.context = &progress,
	};
	defer_signals();
	job->cancelled = is_signalled;
	pd_close(pd_save(edits, &options, job));
	if (progress.shown)
		fputs("\r\033[K", stderr);
	deliver_signal();
	return !pfs_failed(job);
}

static void apply(struct pd_edits *edits, const struct pfs_arguments *arguments, struct pd_job *job)
{
	/* Whoever names an output goes on to use it, changed or not. */
	if (!pd_edits_change_anything(edits) && !arguments->output)
		fputs(pfs_notes_of(edits, job), stdout);
	else if (save(edits, arguments, job))
		fputs(pd_edits_report(edits, job) ?: "", stdout);
}

int pfs_write(struct pd_capture *capture, const struct pfs_arguments *arguments)
{
	const char *path = arguments->operands[0];
	struct pd_job job = { 0 };
	struct pd_edits *edits = NULL;
	struct pd_node *node = pd_lookup(pd_root(capture), path, &job);
	if (node && !pd_node_is_writable(node))
		pfs_fail(&job, PD_INVALID, "not writable; only buildids and filenames are");
	if (!pfs_failed(&job) && pfs_may_save(capture, arguments, &job))
		edits = read_edits(capture, node, &job);
	if (!pfs_failed(&job))
		apply(edits, arguments, &job);
	pd_edits_destroy(edits);
	if (!pfs_failed(&job))
		return pfs_finish_output();
	pfs_complain_of(arguments->capture, path, &job.error);
	return PFS_EXIT_FAILURE;
}
