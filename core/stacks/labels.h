/*
 * The names of threads and functions as a folded stack shows them, escaped and numbered, so that a
 * stack is a row of numbers. The numbers depend on who came first: order by rank instead.
 */
#pragma once

#include <pthread.h>

#include "base/map.h"
#include "base/out.h"

enum {
	PD_MAX_NAME_SIZE = 64 << 10 /* What a name has beyond this is not shown. */
};

static inline struct pd_bytes pd_clip_name(struct pd_bytes name)
{
	return (struct pd_bytes){ name.data, PD_MIN(name.size, PD_MAX_NAME_SIZE) };
}

struct pd_label {
	const char *text; /* Followed by PD_OUT_SLACK bytes that can be read. */
	uint32_t size;
	uint32_t number;
};

/** One for a capture. Any number of threads may use it. */
struct pd_label_table;

struct pd_label_table *pd_label_table_of(struct pd_capture *capture, struct pd_job *job);

/** The label for a name from the capture; it lives as long as the capture. NULL on failure. */
const struct pd_label *pd_label_for(struct pd_label_table *table, struct pd_bytes name,
				    struct pd_error *err);

/** By text, for qsort(). */
int pd_compare_labels(const void *left, const void *right);

/** The labels that existed at some moment, by number. Starts zeroed. */
struct pd_ranking {
	size_t count;
	struct pd_label *labels;
	uint32_t *ranks; /* From 1 up, in the order of their text. */
};

/** Brings a ranking up to date. */
bool pd_rank_labels(struct pd_label_table *table, struct pd_ranking *ranking, struct pd_error *err);

void pd_ranking_deinit(struct pd_ranking *ranking);

/** Copies text that is followed by slack to a place that is too, and returns its end there. */
PD_INLINE char *pd_copy_padded(char *to, const char *from, size_t size)
{
	size_t done = 0;
	do {
		memcpy(to + done, from + done, PD_OUT_SLACK);
		done += PD_OUT_SLACK;
	} while (done < size);
	return to + size;
}

PD_INLINE void pd_out_padded(struct pd_out *out, const char *text, size_t size)
{
	char *at = pd_out_room(out, size);
	if (at)
		pd_copy_padded(at, text, size);
	out->size += size;
}

PD_INLINE void pd_out_label(struct pd_out *out, const struct pd_label *label)
{
	pd_out_padded(out, label->text, label->size);
}
