/* A mount's saves: one at a time, each followed by a new version and a report in `last-save`. */
#pragma once

#include "fuse/versions.h"
#include "save/last_save.h"

struct pfs_saver {
	const char *name;   /* The capture's, for messages. */
	const char *output; /* Where to save, or NULL for the capture's own place. */
	bool backup;	    /* Until the first save. */
	pthread_mutex_t turn;
	struct pfs_versions versions;
	struct pfs_last_save last_save;
};

/** Waits until no other save is under way. The current version then stays the current one. */
bool pfs_take_turn(struct pfs_saver *saver, struct pd_job *job);
void pfs_end_turn(struct pfs_saver *saver);

/** Fails early where a save is bound to fail, since a shell ignores what close() says. */
bool pfs_check_target(struct pfs_saver *saver, struct pd_job *job);

/** What a text of the writable file `name` asks of a version. */
struct pd_edits *pfs_read_edits(struct pfs_version *base, const char *name,
				const struct pfs_text *text, enum pd_delivery delivery,
				struct pd_job *job);

/** For edits that change nothing. `last-save` stays as it is, unless there is something to say. */
void pfs_report_unchanged(struct pfs_saver *saver, const char *name, struct pd_edits *edits,
			  bool in_any_case);

/**
 * During a turn, saves edits over the current version. Returns a reference to the new one, dated
 * `time`. The mount shows what is on disk, so if only the last sync fails, that is in the job's
 * error, and yet there is a new version.
 */
struct pfs_version *pfs_save(struct pfs_saver *saver, const char *name, struct pd_edits *edits,
			     struct timespec time, struct pd_job *job);

/**
 * Saves a whole text, and returns 0 or the errno value for the tool. `seen` is the serial of the
 * version that the text was made from, or 0 for any.
 */
int pfs_save_text(struct pfs_saver *saver, const char *name, const struct pfs_text *text,
		  uint64_t seen, struct timespec time, struct pd_job *job);

bool pfs_fail_conflict(struct pd_job *job);

/** The errno value for the tool that tried a save; 0 if there is no error. */
int pfs_save_errno(const struct pd_error *error);

/** Reports why a save has not taken effect, and returns that value. */
int pfs_refuse(struct pfs_saver *saver, const char *name, const struct pd_error *error);
