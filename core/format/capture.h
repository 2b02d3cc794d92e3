/* An open capture. Its files never change for it; all else is derived from them on demand. */
#pragma once

#include <limits.h>

#include "base/pool.h"
#include "format/container/container.h"
#include "format/container/index.h"
#include "format/features/feature.h"
#include "format/records/event.h"

enum pd_following {
	PD_FOLLOW_OFF,
	PD_FOLLOW_ON,
	/* The recording has ended, but is read as before: its features could change any line. */
	PD_FOLLOW_LAST
};

/** Paths are absolute. */
struct pd_options {
	PD_VECTOR(char *) symfs;
	char *vmlinux;
	char *kallsyms;
	char *base;
	bool without_inlines;
	bool debuginfod;
	bool redact_by_md5;
	enum pd_following follow; /* Only pd_follow() sets it. */
};

struct pd_capture {
	struct pd_options options;
	char *path; /* Absolute, with links resolved; NULL unless opened by a path that has one. */
	char backup_name[NAME_MAX + 16]; /* Beside it, if the saves that made it have kept one. */
	struct pd_header header;
	bool recording; /* It is followed, and more records may come. */
	PD_VECTOR(struct pd_part) parts;
	struct pd_events events;
	struct pd_feature features[PD_FEATURE_COUNT];
	struct pd_feature late_features[PD_FEATURE_COUNT];
	uint8_t hidden_copies_named[PD_FEATURE_COUNT]; /* In `problems`, for each feature. */
	struct pd_arena feature_copies; /* Of those that were inside compressed or split records. */
	uint64_t feature_copies_size;
	char arch[32]; /* As `uname -m` gave it; empty if unknown. */
	struct pd_problems problems;
	struct pd_index index;
	bool indexing_again; /* What the records say about the capture has been taken in already. */
	struct pd_pool pool;
	struct pd_analyses *analyses;
	struct pd_analyses *shared_analyses; /* With the captures that it has grown from or into. */
	struct pd_tree *tree;
};
