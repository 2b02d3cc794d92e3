#include "view/features.h"

#include "format/features/outline.h"
#include "view/problems.h"

enum {
	BYTES_PER_LINE = 16,
	BYTES_PER_CHUNK = 128 << 10,
	HEX_COLUMNS = 42,
};

/** A line as xxd writes it, so that `xxd -r` gives the bytes back. */
static void write_hex_line(struct pd_out *out, uint64_t position, struct pd_bytes bytes)
{
	static const char digits[] = "0123456789abcdef";
	char line[HEX_COLUMNS + BYTES_PER_LINE + 1];
	pd_out_repeat(out, '0', 8 - PD_MIN(pd_hex_length(position), 8));
	pd_out_hex(out, position);
	pd_out_char(out, ':');
	memset(line, ' ', HEX_COLUMNS);
	for (size_t i = 0; i < bytes.size && !out->counting; i++) {
		uint8_t byte = bytes.data[i];
		line[1 + 2 * i + i / 2] = digits[byte >> 4];
		line[2 + 2 * i + i / 2] = digits[byte & 15];
		line[HEX_COLUMNS + i] = (char)(byte >= ' ' && byte <= '~' ? byte : '.');
	}
	line[HEX_COLUMNS + bytes.size] = '\n';
	pd_out_write(out, line, HEX_COLUMNS + bytes.size + 1);
}

static bool render_hex(struct pd_chunk *chunk, const struct pd_feature *feature, uint64_t start)
{
	chunk->past_end = start >= feature->extent.size;
	if (chunk->past_end)
		return true;
	struct pd_extent extent = { feature->extent.offset + start,
				    PD_MIN(feature->extent.size - start, BYTES_PER_CHUNK) };
	pd_buffer buffer = { 0 };
	bool loaded = pd_source_load(&feature->source, extent, &buffer, &chunk->job->error);
	for (size_t at = 0; loaded && at < buffer.count; at += BYTES_PER_LINE) {
		struct pd_bytes line = { buffer.items + at,
					 PD_MIN(buffer.count - at, BYTES_PER_LINE) };
		write_hex_line(chunk->out, start + at, line);
	}
	free(buffer.items);
	return loaded;
}

static bool render_damage(struct pd_chunk *chunk, const struct pd_error *damage)
{
	struct pd_sink sink;
	pd_sink_init(&sink, chunk->out, PD_LINES);
	pd_begin_row(&sink, "damage");
	pd_put_hex(&sink, "offset", damage->offset);
	pd_put_text(&sink, "cause", pd_bytes_of(damage->message));
	pd_end_row(&sink);
	pd_end_line(&sink);
	return true;
}

/* The chunks are the pieces, then any damage, then what is left as hex. */
static bool render_feature(struct pd_chunk *chunk)
{
	const struct pd_outline *outline =
		pd_outline_feature(chunk->capture, (unsigned)chunk->argument, chunk->job);
	if (!outline)
		return false;
	if (chunk->number < outline->pieces.count)
		return pd_describe_piece(chunk->capture, outline, chunk->number, chunk->out,
					 chunk->job);
	size_t first_hex = outline->pieces.count + pd_failed(&outline->damage);
	if (chunk->number < first_hex)
		return render_damage(chunk, &outline->damage);
	return render_hex(chunk, outline->feature,
			  outline->rest + (uint64_t)(chunk->number - first_hex) * BYTES_PER_CHUNK);
}

static bool offer_feature(struct pd_listing *listing, unsigned number)
{
	char room[PD_TYPE_NAME_SIZE];
	return pd_offer(listing, pd_feature_name(number, room), number);
}

/* Those known at the opening come first, so that looking one up never waits for a pass. */
static bool offer_features(struct pd_listing *listing)
{
	for (unsigned number = 0; number < PD_FEATURE_COUNT; number++) {
		if (pd_feature_at_open(listing->capture, number) && !offer_feature(listing, number))
			return false;
	}
	for (unsigned number = 0; number < PD_FEATURE_COUNT && !listing->done; number++) {
		const struct pd_feature *late;
		if (pd_feature_at_open(listing->capture, number))
			continue;
		if (!pd_feature_find(listing->capture, number, &late, listing->job) ||
		    (late && !offer_feature(listing, number)))
			return false;
	}
	return true;
}

const struct pd_row pd_features_rows[] = {
	{ .render = render_feature, .offer = offer_features, .flags = PD_CHUNKED | PD_NO_PASS },
	{ 0 },
};

bool pd_offer_with_features(struct pd_listing *listing)
{
	const struct pd_feature *feature = NULL;
	for (unsigned number = 0; number < PD_FEATURE_COUNT && !feature; number++)
		feature = pd_feature_at_open(listing->capture, number);
	for (unsigned number = 0; number < PD_FEATURE_COUNT && !feature; number++) {
		if (!pd_feature_find(listing->capture, number, &feature, listing->job))
			return false;
	}
	return !feature || pd_offer(listing, NULL, 0);
}

static bool report_feature(struct pd_chunk *chunk, const struct pd_feature *feature)
{
	const struct pd_outline *outline =
		pd_outline_feature(chunk->capture, feature->number, chunk->job);
	if (!outline)
		return false;
	char room[PD_TYPE_NAME_SIZE];
	const char *name = pd_feature_name(feature->number, room);
	if (pd_failed(&outline->unknown))
		pd_report(chunk, "feature", name, 0, &outline->unknown);
	/* The container has reported the cut. */
	if (pd_failed(&outline->damage) && !feature->cut)
		pd_report(chunk, "feature", name, 0, &outline->damage);
	return true;
}

bool pd_report_features(struct pd_chunk *chunk)
{
	for (unsigned number = 0; number < PD_FEATURE_COUNT; number++) {
		const struct pd_feature *feature;
		if (!pd_feature_find(chunk->capture, number, &feature, chunk->job) ||
		    (feature && !report_feature(chunk, feature)))
			return false;
	}
	return true;
}
