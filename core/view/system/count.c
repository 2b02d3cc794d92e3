#include <math.h>

#include "base/sink.h"
#include "system/counts.h"
#include "view/system/system.h"

bool pd_offer_count(struct pd_listing *listing)
{
	/* perf stat takes no samples, which spares the listings of other captures a pass. */
	uint64_t stat = pd_type_bit(PD_RECORD_STAT);
	bool found;
	if (listing->query->filter)
		return true;
	if (!pd_index_find_types(listing->capture, stat | pd_type_bit(PD_RECORD_SAMPLE), &found,
				 listing->job))
		return false;
	if (!(pd_index_types_seen(&listing->capture->index) & stat))
		return true;
	const struct pd_count *counts = pd_counts_of(listing->capture, listing->job);
	return counts &&
	       (!counts[listing->argument].present || pd_offer(listing, NULL, listing->argument));
}

static struct pd_bytes unit_of(const struct pd_event *event)
{
	const uint64_t task_clock = 1;
	bool is_clock = event->attr.type == PD_TYPE_SOFTWARE && event->attr.config <= task_clock;
	return event->unit.size ? event->unit : pd_bytes_of(is_clock ? "ns" : "events");
}

static void put_scaled(struct pd_sink *sink, const char *key, double value, double scale)
{
	pd_key(sink, key);
	/* 1e-6 is not exact in binary, but its inverse is. */
	pd_value_real(sink, scale == 1 ? round(value) : value / (1 / scale), false);
}

bool pd_render_count(struct pd_chunk *chunk)
{
	const struct pd_count *counts = pd_counts_of(chunk->capture, chunk->job);
	if (!counts)
		return false;
	const struct pd_count *count = &counts[chunk->argument];
	const struct pd_event *event = chunk->capture->events.list[chunk->argument];
	double scale = event->scale ?: 1;
	struct pd_sink sink;
	pd_sink_init(&sink, chunk->out, PD_LINES);
	if (scale == 1)
		pd_put_uint(&sink, "value", count->value);
	else
		put_scaled(&sink, "value", (double)count->value, scale);
	pd_put_uint(&sink, "enabled", count->enabled);
	pd_put_uint(&sink, "running", count->running);
	pd_put_text(&sink, "unit", unit_of(event));
	if (scale != 1)
		pd_put_uint(&sink, "raw", count->value);
	if (count->running && count->running < count->enabled)
		put_scaled(&sink, "estimate", count->estimate, scale);
	pd_end_line(&sink);
	return true;
}
