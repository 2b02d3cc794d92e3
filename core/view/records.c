#include "view/records.h"

#include <stdio.h>

#include "format/container/reader.h"
#include "format/records/describe.h"
#include "view/record_line.h"

/** A chunk is a block's records of one type. */
static bool render_records(struct pd_chunk *chunk, enum pd_style style)
{
	uint32_t type = (uint32_t)chunk->argument;
	struct pd_line_writer writer;
	struct pd_reader reader = { 0 };
	struct pd_record record;
	struct pd_error problem;
	pd_line_writer_init(&writer, chunk->capture, chunk->out, style, chunk->job);
	pd_reader_load(&reader, chunk->capture, chunk->number, pd_type_bit(type), chunk->job);
	chunk->past_end = reader.block.records == 0;
	while (pd_reader_next(&reader, &record, &chunk->job->error)) {
		if (record.type != type)
			continue;
		pd_begin_line(&writer.sink);
		pd_write_record(&writer, &record, &problem);
		pd_end_line(&writer.sink);
	}
	pd_reader_deinit(&reader);
	return !pd_failed(&chunk->job->error);
}

static bool render_text(struct pd_chunk *chunk)
{
	return render_records(chunk, PD_LOGFMT);
}

static bool render_json(struct pd_chunk *chunk)
{
	return render_records(chunk, PD_JSON);
}

static bool offer_all_types(struct pd_listing *listing, const char *suffix)
{
	if (!pd_index_finish(listing->capture, listing->job))
		return false;
	pd_each(tally, &listing->capture->index.totals.types) {
		char room[PD_TYPE_NAME_SIZE];
		if (!pd_offerf(listing, tally->type, "%s%s", pd_record_type_name(tally->type, room),
			       suffix))
			return false;
	}
	return true;
}

/** Looking up a known type waits only until the first such record has been seen. */
static bool offer_types(struct pd_listing *listing, const char *suffix)
{
	if (!listing->wanted || pd_starts_with(pd_bytes_of(listing->wanted), "unknown_"))
		return offer_all_types(listing, suffix);
	if (!pd_ends_with(pd_bytes_of(listing->wanted), suffix))
		return true;
	char name[PD_TYPE_NAME_SIZE];
	int length = (int)(strlen(listing->wanted) - strlen(suffix));
	snprintf(name, sizeof(name), "%.*s", length, listing->wanted);
	const struct pd_record_kind *kind = pd_record_kind_named(name);
	bool found = false;
	if (kind &&
	    !pd_index_find_types(listing->capture, pd_type_bit(kind->type), &found, listing->job))
		return false;
	return !found || pd_offer(listing, listing->wanted, kind->type);
}

static bool offer_text(struct pd_listing *listing)
{
	return offer_types(listing, ".txt");
}

static bool offer_json(struct pd_listing *listing)
{
	return offer_types(listing, ".jsonl");
}

bool pd_offer_with_records(struct pd_listing *listing)
{
	return pd_offer_with_types(listing, PD_ALL_TYPES);
}

const struct pd_row pd_records_rows[] = {
	{ .render = render_text, .offer = offer_text, .flags = PD_CHUNKED },
	{ 0 },
};

const struct pd_row pd_jsonl_rows[] = {
	{ .render = render_json, .offer = offer_json, .flags = PD_CHUNKED },
	{ 0 },
};
