#include "view/attrs.h"

#include <stdio.h>

#include "format/records/describe.h"
#include "view/problems.h"

static bool render_attr(struct pd_chunk *chunk)
{
	const struct pd_event *event = chunk->capture->events.list[chunk->argument];
	struct pd_sink sink;
	pd_sink_init(&sink, chunk->out, PD_LINES);
	pd_put_text(&sink, "name", event->name);
	pd_describe_attr(&event->attr, chunk->capture->header.big_endian, &sink);
	if (event->unit.size)
		pd_put_text(&sink, "unit", event->unit);
	if (event->scale != 0) {
		pd_key(&sink, "scale");
		pd_value_real(&sink, event->scale, false);
	}
	pd_key(&sink, "ids");
	pd_begin_list(&sink);
	pd_each(id, &event->ids)
		pd_value_uint(&sink, *id);
	pd_end_list(&sink);
	pd_end_line(&sink);
	return true;
}

static bool offer_range(struct pd_listing *listing, size_t first, size_t end)
{
	for (size_t i = first; i < end; i++) {
		if (!pd_offerf(listing, i, "%zu", i))
			return false;
	}
	return true;
}

static bool offer_attrs(struct pd_listing *listing)
{
	struct pd_capture *capture = listing->capture;
	size_t early = capture->events.count_at_open;
	if (!offer_range(listing, 0, early))
		return false;
	if (listing->done || capture->header.form != PD_FORM_PIPE)
		return true;
	return pd_index_finish(capture, listing->job) &&
	       offer_range(listing, early, capture->events.count);
}

const struct pd_row pd_attrs_rows[] = {
	{ .render = render_attr, .offer = offer_attrs, .flags = PD_NO_PASS },
	{ 0 },
};

bool pd_offer_with_events(struct pd_listing *listing)
{
	if (listing->capture->events.count_at_open)
		return pd_offer(listing, NULL, 0);
	return listing->capture->header.form != PD_FORM_PIPE ||
	       pd_offer_with_types(listing, pd_type_bit(PD_RECORD_HEADER_ATTR));
}

static void report_cut(struct pd_chunk *chunk, const struct pd_event *event, const char *number,
		       const char *what)
{
	struct pd_error problem = { 0 };
	pd_fail(&problem, PD_UNSUPPORTED, event->offset, "its %s is cut at the limit of %d bytes",
		what, PD_MAX_EVENT_NAME);
	pd_report(chunk, "attr", number, 0, &problem);
}

bool pd_report_attrs(struct pd_chunk *chunk)
{
	const struct pd_events *events = &chunk->capture->events;
	for (size_t i = 0; i < events->count; i++) {
		const struct pd_event *event = events->list[i];
		struct pd_error problem = { 0 };
		char number[24];
		snprintf(number, sizeof(number), "%zu", i);
		if (!pd_check_attr(&event->attr, event->offset, &problem))
			pd_report(chunk, "attr", number, 0, &problem);
		if (event->name_is_cut)
			report_cut(chunk, event, number, "name");
		if (event->unit_is_cut)
			report_cut(chunk, event, number, "unit");
	}
	return true;
}
