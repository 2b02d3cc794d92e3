/* etm/profile/: the text that AutoFDO's create_llvm_prof reads, and BOLT's pre-aggregated text. */
#include "etm/profile.h"

#include <ctype.h>
#include <stdio.h>

#include "base/escape.h"
#include "view/etm/files.h"

/* A build ID is padded to this with zeros, as simpleperf writes it. */
enum {
	BUILD_ID_SIZE = 20
};

static void write_tallies(struct pd_out *out, const struct pd_etm_tally *tallies, size_t count,
			  const char *start, const char *between, const char *before_count,
			  const char *end)
{
	for (size_t i = 0; i < count; i++) {
		pd_out_string(out, start);
		pd_out_hex(out, tallies[i].from);
		pd_out_string(out, between);
		pd_out_hex(out, tallies[i].to);
		pd_out_string(out, before_count);
		pd_out_uint(out, tallies[i].count);
		pd_out_string(out, end);
	}
}

static void write_name(struct pd_out *out, const struct pd_binary *binary)
{
	struct pd_bytes id = binary->recorded_id.size ? binary->recorded_id : binary->found_id;
	pd_out_string(out, "// build_id: 0x");
	pd_out_hex_bytes(out, id);
	pd_out_repeat(out, '0', 2 * (BUILD_ID_SIZE - PD_MIN(id.size, BUILD_ID_SIZE)));
	pd_out_string(out, "\n// ");
	pd_out_escaped(out, binary->name, "");
	pd_out_string(out, "\n\n");
}

static void write_binary(struct pd_out *out, const struct pd_etm_profile *profile, size_t number,
			 enum pd_etm_addressing addressing)
{
	const struct pd_etm_profile_binary *entry = &profile->binaries.items[number];
	const struct pd_etm_tally *tallies =
		profile->tallies[addressing].items + entry->rows[addressing].first;
	size_t ranges = entry->rows[addressing].ranges;
	size_t branches = entry->rows[addressing].branches;
	if (addressing == PD_ETM_ELF_ADDRESSES) {
		write_tallies(out, tallies, ranges, "F ", " ", " ", "\n");
		write_tallies(out, tallies + ranges, branches, "B ", " ", " ", " 0\n");
		return;
	}
	pd_out_printf(out, "%zu\n", ranges);
	write_tallies(out, tallies, ranges, "", "-", ":", "\n");
	/* Between the two comes a section of sampled addresses, of which a trace has none. */
	pd_out_printf(out, "0\n%zu\n", branches);
	write_tallies(out, tallies + ranges, branches, "", "->", ":", "\n");
	write_name(out, entry->binary);
}

static void write_gaps(struct pd_out *out, const struct pd_etm_profile *profile)
{
	struct pd_sink sink;
	pd_sink_init(&sink, out, PD_LOGFMT);
	pd_each(gap, &profile->gaps) {
		pd_out_string(out, "// ");
		pd_put_etm_gap(&sink, gap->gap);
		pd_put_uint(&sink, "count", gap->count);
		if (gap->binary)
			pd_put_text(&sink, "file", gap->binary->name);
		pd_end_line(&sink);
	}
}

/** A chunk for each binary, and then one for the gaps. */
static bool render_all(struct pd_chunk *chunk, enum pd_etm_addressing addressing)
{
	const struct pd_etm_profile *profile = pd_etm_profile_of(chunk->capture, chunk->job);
	if (!profile)
		return false;
	size_t count = profile->binaries.count;
	if (chunk->number == 0 && count > 1)
		pd_out_string(chunk->out, "// The tools take one binary at a time: by-binary/ has "
					  "a file for each.\n");
	if (chunk->number < count)
		write_binary(chunk->out, profile, chunk->number, addressing);
	/* BOLT reads no comments, so they are left out where it could read the file. */
	if (chunk->number < count && addressing == PD_ETM_ELF_ADDRESSES && count > 1)
		write_name(chunk->out, profile->binaries.items[chunk->number].binary);
	if (chunk->number == count && (addressing == PD_ETM_FILE_OFFSETS || count != 1))
		write_gaps(chunk->out, profile);
	chunk->past_end = chunk->number > count;
	return true;
}

static bool render_autofdo(struct pd_chunk *chunk)
{
	return render_all(chunk, PD_ETM_FILE_OFFSETS);
}

static bool render_bolt(struct pd_chunk *chunk)
{
	return render_all(chunk, PD_ETM_ELF_ADDRESSES);
}

/** The argument is twice the binary's number, and the addressing. */
static bool render_one(struct pd_chunk *chunk)
{
	const struct pd_etm_profile *profile = pd_etm_profile_of(chunk->capture, chunk->job);
	if (profile)
		write_binary(chunk->out, profile, chunk->argument / 2, chunk->argument % 2);
	return profile;
}

enum {
	MAX_STEM = 200
};

/** The last part of a path, with _ for what a shell would want quoted. */
static void make_stem(struct pd_bytes path, char stem[MAX_STEM + 1])
{
	const uint8_t *slash = path.size ? memrchr(path.data, '/', path.size) : NULL;
	size_t start = slash ? (size_t)(slash + 1 - path.data) : 0;
	size_t size = PD_MIN(path.size - start, MAX_STEM);
	for (size_t i = 0; i < size; i++) {
		char c = (char)path.data[start + i];
		stem[i] = c > 0 && (isalnum(c) || strchr(".+-", c)) ? c : '_';
	}
	stem[size] = '\0';
}

static bool offer_binaries(struct pd_listing *listing)
{
	const struct pd_etm_profile *profile = pd_etm_profile_of(listing->capture, listing->job);
	struct pd_names stems = { 0 };
	bool ok = profile;
	for (size_t i = 0; ok && i < profile->binaries.count; i++) {
		char stem[MAX_STEM + 24];
		make_stem(profile->binaries.items[i].binary->name, stem);
		/* No stem has a comma of its own. */
		if (pd_names_find(&stems, pd_bytes_of(stem)) != PD_NO_NAME)
			sprintf(stem + strlen(stem), ",%zu", i);
		ok = pd_names_add(&stems, pd_bytes_of(stem), &listing->job->error) != PD_NO_NAME &&
		     pd_offerf(listing, 2 * i + PD_ETM_FILE_OFFSETS, "%s.autofdo", stem) &&
		     pd_offerf(listing, 2 * i + PD_ETM_ELF_ADDRESSES, "%s.bolt", stem);
	}
	pd_names_deinit(&stems);
	return ok;
}

static const struct pd_row binary_rows[] = {
	{ .render = render_one, .offer = offer_binaries },
	{ 0 },
};

const struct pd_row pd_etm_profile_rows[] = {
	{ "autofdo", render_autofdo, .flags = PD_CHUNKED },
	{ "bolt", render_bolt, .flags = PD_CHUNKED },
	{ "by-binary", .rows = binary_rows },
	{ 0 },
};
