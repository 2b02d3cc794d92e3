#include "view/profile/profile.h"

#include "profile/counter_rises.h"
#include "profile/sample_counts.h"
#include "view/consumers/consumers.h"
#include "view/event_names.h"
#include "view/flame/flame.h"
#include "view/profile/views.h"

enum {
	NAMES_IN_CHUNKS = PD_CHUNKED | PD_LIMITED
};

const struct pd_row pd_stack_rows[] = {
	{ "folded", pd_render_folded, .flags = NAMES_IN_CHUNKS },
	{ "top", pd_render_top, .flags = NAMES_IN_CHUNKS },
	{ "flamegraph.svg", pd_render_flamegraph, .flags = PD_LIMITED },
	{ "diff", pd_render_diff, .offer = pd_offer_diff, .flags = NAMES_IN_CHUNKS },
	{ "diff.svg", pd_render_diff_graph, .offer = pd_offer_diff, .flags = PD_LIMITED },
	{ "calls", pd_render_calls, .flags = NAMES_IN_CHUNKS },
	{ "by", .rows = pd_by_rows },
	{ "profile.pprof", pd_render_pprof, .flags = NAMES_IN_CHUNKS },
	{ "lbr", .rows = pd_lbr_rows, .offer = pd_offer_lbr },
	{ 0 },
};

/** Indexes only as far as the event's first sample, if a block can tell whose samples it has. */
static bool find_samples(struct pd_capture *capture, size_t event, bool *found, struct pd_job *job)
{
	struct pd_block block;
	for (size_t number = 0; pd_index_block(capture, number, &block, job); number++) {
		*found = block.events & PD_BIT(event % 64) && capture->events.count <= 64;
		if (*found)
			return true;
		if (block.records == 0) {
			*found = capture->events.list[event]->samples;
			return true;
		}
	}
	return false;
}

bool pd_offer_with_event_samples(struct pd_listing *listing)
{
	struct pd_capture *capture = listing->capture;
	bool found = false;
	if (!find_samples(capture, listing->argument, &found, listing->job))
		return false;
	/* A group's member has no samples of its own, but weighs in its leader's. */
	if (pd_capture_has_counters(capture)) {
		const struct pd_sample_counts *counts PD_AUTO_RELEASE =
			pd_sample_counts_of(pd_root(capture)->query, listing->job);
		if (!counts)
			return false;
		found = pd_count_for(&counts->events, listing->argument);
	}
	return !found || pd_offer(listing, NULL, listing->argument);
}

/** Leaves `busiest` alone if the query keeps nothing. */
static bool count_for_busiest(const struct pd_query *query, size_t *busiest, struct pd_job *job)
{
	const struct pd_sample_counts *counts PD_AUTO_RELEASE = pd_sample_counts_of(query, job);
	if (!counts)
		return false;
	pd_each(event, &counts->events) {
		if (event->value > pd_count_for(&counts->events, *busiest))
			*busiest = event->key;
	}
	return true;
}

/** The first of the events with the most samples; SIZE_MAX if none has any. */
static bool find_busiest_event(const struct pd_query *query, size_t *busiest, struct pd_job *job)
{
	struct pd_capture *capture = query->capture;
	*busiest = SIZE_MAX;
	if (!pd_index_finish(capture, job))
		return false;
	if (pd_capture_has_counters(capture))
		return count_for_busiest(pd_root(capture)->query, busiest, job) &&
		       count_for_busiest(query, busiest, job);
	uint64_t most = 0;
	size_t with_samples = 0;
	for (size_t i = 0; i < capture->events.count; i++) {
		uint64_t samples = capture->events.list[i]->samples;
		with_samples += samples > 0;
		*busiest = samples > most ? i : *busiest;
		most = PD_MAX(most, samples);
	}
	return with_samples < 2 || !query->filter || count_for_busiest(query, busiest, job);
}

static bool render_link(struct pd_chunk *chunk)
{
	const struct pd_names *names = pd_event_file_names(chunk->capture, chunk->job);
	size_t event;
	if (!names || !find_busiest_event(chunk->query, &event, chunk->job))
		return false;
	pd_out_printf(chunk->out, "../events/%s/%s",
		      (const char *)names->list.items[event < names->list.count ? event : 0].data,
		      chunk->node->name);
	return true;
}

/** Which event a link leads to is left open until it is read, since that takes a pass. */
static bool offer_link(struct pd_listing *listing)
{
	return listing->capture->events.count == 0 || pd_offer(listing, NULL, 0);
}

static const struct pd_row sample_rows[] = {
	{ "script.txt", pd_render_script, .flags = NAMES_IN_CHUNKS },
	{ "samples.tsv", pd_render_samples_tsv, .flags = NAMES_IN_CHUNKS },
	{ "firefox.json", pd_render_firefox, .flags = NAMES_IN_CHUNKS },
	{ "top", render_link, .offer = offer_link, .flags = PD_SYMLINK },
	{ "folded", render_link, .offer = offer_link, .flags = PD_SYMLINK },
	{ "flamegraph.svg", render_link, .offer = offer_link, .flags = PD_SYMLINK },
	{ 0 },
};

static bool offer_with_samples(struct pd_listing *listing)
{
	return pd_offer_with_types(listing, pd_type_bit(PD_RECORD_SAMPLE));
}

const struct pd_row pd_profile_rows[] = {
	{ "binaries", pd_render_binaries, .flags = PD_CHUNKED },
	{ .rows = sample_rows, .offer = offer_with_samples, .flags = PD_INCLUDED },
	{ 0 },
};

bool pd_offer_profile(struct pd_listing *listing)
{
	return pd_offer_with_types(listing, pd_type_bit(PD_RECORD_SAMPLE) | PD_MAPPING_TYPES);
}
