#include "view/events.h"

#include "view/event_names.h"
#include "view/profile/profile.h"
#include "view/system/system.h"
#include "view/timeline.h"
#include "view/tracepoints.h"

static bool render_attr_link(struct pd_chunk *chunk)
{
	for (const struct pd_node *above = chunk->node->parent; above != above->parent;
	     above = above->parent)
		pd_out_string(chunk->out, "../");
	pd_out_printf(chunk->out, "attrs/%" PRIu64, chunk->argument);
	return true;
}

static const struct pd_row event_rows[] = {
	{ "attr", render_attr_link, .flags = PD_SYMLINK },
	{ "samples.txt", pd_render_event_samples_text, .flags = PD_CHUNKED },
	{ "samples.jsonl", pd_render_event_samples_json, .flags = PD_CHUNKED },
	{ "format", pd_render_format, .offer = pd_offer_with_format, .flags = PD_NO_PASS },
	{ "fields", pd_render_format_fields, .offer = pd_offer_with_format, .flags = PD_NO_PASS },
	{ "count", pd_render_count, .offer = pd_offer_count },
	{ .rows = pd_stack_rows, .offer = pd_offer_with_event_samples, .flags = PD_INCLUDED },
	{ 0 },
};

static bool offer_events(struct pd_listing *listing)
{
	const struct pd_names *names = pd_event_file_names(listing->capture, listing->job);
	for (size_t i = 0; names && i < names->list.count; i++) {
		if (!pd_offer(listing, (const char *)names->list.items[i].data, i))
			return false;
	}
	return names;
}

const struct pd_row pd_events_rows[] = {
	{ .rows = event_rows, .offer = offer_events },
	{ 0 },
};
