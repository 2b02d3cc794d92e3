/*
 * A capture never changes, so a recording that grows is a series of captures. Each one takes over
 * the index of the one before it, and reads only what has been added.
 */
#pragma once

#include "format/capture.h"

static inline bool pd_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/** The change time would be stricter, but a backup's hard link moves it too. */
static inline bool pd_same_content(const struct stat *a, const struct stat *b)
{
	return pd_same_file(a, b) && a->st_size == b->st_size &&
	       a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

/** Whether the header leaves room for more records, and someone has a file open for writing. */
bool pd_has_recorder(const struct pd_capture *capture, bool if_unknown);

/** Whether the files of a newer capture are those of an older, with only more at their ends. */
bool pd_has_grown_into(const struct pd_capture *older, const struct pd_capture *newer);

/** Whether a record that both captures have is shown the same by both. */
bool pd_reads_alike(const struct pd_capture *older, const struct pd_capture *newer);

/**
 * Gives a capture that has just been opened the index of one that has grown into it, and reads
 * alike. Only one capture can do so. False, with no error, if the index is of no use to it.
 */
bool pd_take_over_index(struct pd_capture *newer, struct pd_capture *older, struct pd_job *job);
