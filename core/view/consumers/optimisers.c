#include "view/consumers/optimisers.h"

#include <ctype.h>
#include <stdio.h>

#include "base/escape.h"
#include "base/number.h"
#include "profile/catalog.h"

enum {
	BUILD_ID_SIZE = 20, /* An ID is padded to this with zeros, as simpleperf writes it. */
	MAX_STEM = 200,
};

struct edge_line {
	uint64_t from;
	uint64_t to;
	uint64_t count;
	uint64_t mispredicted;
};

static struct edge_line line_of(const struct pd_edge *edge, enum pd_edge_format format)
{
	static const struct pd_edge_end elsewhere;
	const struct pd_edge_end *to = pd_local_target(edge);
	if (!to || (format == PD_AS_SIMPLEPERF && edge->is_indirect))
		to = &elsewhere;
	if (format == PD_FOR_BOLT)
		return (struct edge_line){ edge->from.address, to->address, edge->count,
					   edge->mispredicted };
	return (struct edge_line){ edge->from.offset, to->offset, edge->count };
}

/** Takes the next line off a list: the sum of the edges that the format does not tell apart. */
static bool take_line(struct pd_edge_list *list, enum pd_edge_format format, struct edge_line *line)
{
	if (!list->count)
		return false;
	*line = line_of(list->items, format);
	for (list->items++; --list->count; list->items++) {
		struct edge_line next = line_of(list->items, format);
		if (next.from != line->from || next.to != line->to)
			break;
		line->count += next.count;
		line->mispredicted += next.mispredicted;
	}
	return true;
}

/** The number of lines, and then the lines. Without a joint they have one address. */
static void write_autofdo_section(struct pd_out *out, struct pd_edge_list list,
				  enum pd_edge_format format, const char *joint)
{
	struct edge_line line;
	size_t count = 0;
	for (struct pd_edge_list rest = list; take_line(&rest, format, &line);)
		count++;
	pd_out_printf(out, "%zu\n", count);
	while (take_line(&list, format, &line)) {
		pd_out_hex(out, line.from);
		if (joint) {
			pd_out_string(out, joint);
			pd_out_hex(out, line.to);
		}
		pd_out_char(out, ':');
		pd_out_uint(out, line.count);
		pd_out_char(out, '\n');
	}
}

static void write_bolt_lines(struct pd_out *out, struct pd_edge_list list, char type)
{
	for (struct edge_line line; take_line(&list, PD_FOR_BOLT, &line);) {
		pd_out_char(out, type);
		pd_out_char(out, ' ');
		pd_out_hex(out, line.from);
		pd_out_char(out, ' ');
		pd_out_hex(out, line.to);
		pd_out_char(out, ' ');
		pd_out_uint(out, line.count);
		if (type == 'B') {
			pd_out_char(out, ' ');
			pd_out_uint(out, line.mispredicted);
		}
		pd_out_char(out, '\n');
	}
}

void pd_write_binary_comment(struct pd_out *out, const struct pd_binary *binary)
{
	struct pd_bytes id = binary->recorded_id.size ? binary->recorded_id : binary->found_id;
	pd_out_string(out, "// build_id: 0x");
	pd_out_hex_bytes(out, id);
	pd_out_repeat(out, '0', 2 * (BUILD_ID_SIZE - PD_MIN(id.size, BUILD_ID_SIZE)));
	pd_out_string(out, "\n// ");
	pd_out_escaped(out, binary->name, "");
	pd_out_string(out, "\n\n");
}

void pd_write_edges(struct pd_out *out, const struct pd_binary_edges *edges,
		    enum pd_edge_format format)
{
	const struct pd_edge_list *of_kind = edges->of_kind;
	if (format != PD_FOR_BOLT) {
		write_autofdo_section(out, of_kind[PD_EDGE_RANGE], format, "-");
		write_autofdo_section(out, of_kind[PD_EDGE_SAMPLE], format, NULL);
		write_autofdo_section(out, of_kind[PD_EDGE_BRANCH], format, "->");
		pd_write_binary_comment(out, edges->binary);
		return;
	}
	/*
	 * BOLT counts a fall-through only where an F line crosses the end of a basic block. If a
	 * call ends the block, an f line at the return address stands for that.
	 */
	write_bolt_lines(out, of_kind[PD_EDGE_RANGE], 'F');
	write_bolt_lines(out, of_kind[PD_EDGE_FALL_THROUGH], 'F');
	write_bolt_lines(out, of_kind[PD_EDGE_RETURN], 'f');
	write_bolt_lines(out, of_kind[PD_EDGE_ENTRY], 'B');
	write_bolt_lines(out, of_kind[PD_EDGE_BRANCH], 'B');
}

/** The last part of a path, with _ for what a shell would want quoted. */
static void make_stem(struct pd_bytes path, char stem[MAX_STEM + 1])
{
	struct pd_bytes name = pd_last_component(path);
	size_t size = PD_MIN(name.size, MAX_STEM);
	for (size_t i = 0; i < size; i++) {
		char c = (char)name.data[i];
		stem[i] = c > 0 && (isalnum(c) || strchr(".+-", c)) ? c : '_';
	}
	stem[size] = '\0';
}

/* A file's argument is twice its binary's number, and one more for BOLT. */

bool pd_offer_optimiser_files(struct pd_listing *listing, const struct pd_edge_profile *profile)
{
	struct pd_names stems = { 0 };
	bool ok = true;
	for (size_t i = 0; ok && i < profile->binaries.count; i++) {
		const struct pd_binary *binary = profile->binaries.items[i].binary;
		char stem[MAX_STEM + 24];
		make_stem(binary->name, stem);
		/* No stem has a comma of its own. */
		if (pd_names_find(&stems, pd_bytes_of(stem)) != PD_NO_NAME)
			sprintf(stem + strlen(stem), ",%zu", i);
		ok = pd_names_add(&stems, pd_bytes_of(stem), &listing->job->error) != PD_NO_NAME &&
		     pd_offerf(listing, 2 * i, "%s.autofdo", stem);
		/* Only the ELF file tells the addresses that BOLT wants. */
		if (ok && binary->has_code)
			ok = pd_offerf(listing, 2 * i + 1, "%s.bolt", stem);
	}
	pd_names_deinit(&stems);
	return ok;
}

void pd_write_optimiser_file(struct pd_chunk *chunk, const struct pd_edge_profile *profile)
{
	pd_write_edges(chunk->out, &profile->binaries.items[chunk->argument / 2],
		       chunk->argument % 2 ? PD_FOR_BOLT : PD_FOR_AUTOFDO);
}
