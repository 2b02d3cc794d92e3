#include "view/name_lists.h"

#include "base/escape.h"
#include "model/inventory.h"
#include "rewrite/edits/lines.h"

enum {
	LINES_PER_CHUNK = 4096
};

/** Whether reading the line back would take this byte for white space, a comment or an arrow. */
static bool would_be_misread(struct pd_bytes name, size_t at)
{
	uint8_t c = name.data[at];
	if (at == 0 && pd_starts_with(name, PD_BYTE_ORDER_MARK))
		return true;
	if (c == '#')
		return pd_starts_comment(name, at);
	if (c == ' ')
		return at == 0 || at == name.size - 1;
	return c == '>' && at > 0 && name.data[at - 1] == '-';
}

static void put_name(struct pd_out *out, struct pd_bytes name)
{
	size_t start = 0;
	for (size_t at = 0; at < name.size; at++) {
		if (!would_be_misread(name, at))
			continue;
		pd_out_escaped(out, (struct pd_bytes){ name.data + start, at - start }, "");
		pd_out_string(out, "\\x");
		pd_out_hex_bytes(out, (struct pd_bytes){ name.data + at, 1 });
		start = at + 1;
	}
	pd_out_escaped(out, (struct pd_bytes){ name.data + start, name.size - start }, "");
	pd_out_char(out, '\n');
}

bool pd_render_buildids(struct pd_chunk *chunk)
{
	const struct pd_inventory *inventory = pd_inventory_of(chunk->capture, chunk->job);
	if (!inventory)
		return false;
	size_t first;
	size_t end;
	pd_items_of_chunk(chunk, inventory->ids.count, LINES_PER_CHUNK, &first, &end);
	for (size_t i = first; i < end; i++) {
		pd_out_hex_bytes(chunk->out, inventory->ids.items[i].id);
		pd_out_char(chunk->out, ' ');
		put_name(chunk->out, inventory->ids.items[i].name);
	}
	return true;
}

bool pd_render_filenames(struct pd_chunk *chunk)
{
	const struct pd_inventory *inventory = pd_inventory_of(chunk->capture, chunk->job);
	if (!inventory)
		return false;
	size_t first;
	size_t end;
	pd_items_of_chunk(chunk, inventory->mapped.list.count, LINES_PER_CHUNK, &first, &end);
	for (size_t i = first; i < end; i++)
		put_name(chunk->out, inventory->mapped.list.items[i]);
	return true;
}

bool pd_node_is_writable(const struct pd_node *node)
{
	return node->row && (node->row->render == pd_render_buildids ||
			     node->row->render == pd_render_filenames);
}

static bool list_of(const struct pd_node *node, enum pd_list_kind *kind, struct pd_error *err)
{
	if (!pd_node_is_writable(node))
		return pd_fail(err, PD_INVALID, PD_NO_OFFSET,
			       "only buildids and filenames can be saved");
	*kind = node->row->render == pd_render_buildids ? PD_LIST_BUILDIDS : PD_LIST_FILENAMES;
	return true;
}

bool pd_check_lines(const struct pd_node *node, const void *text, size_t size, size_t first_line,
		    struct pd_job *job)
{
	enum pd_list_kind kind = PD_LIST_BUILDIDS;
	return list_of(node, &kind, &job->error) &&
	       pd_check_list(node->capture, kind, (struct pd_bytes){ text, size }, first_line, job);
}

bool pd_edits_read_saved(struct pd_edits *edits, const struct pd_node *node, const void *text,
			 size_t size, enum pd_delivery delivery, struct pd_job *job)
{
	enum pd_list_kind kind = PD_LIST_BUILDIDS;
	return list_of(node, &kind, &job->error) &&
	       pd_read_list(edits, kind, (struct pd_bytes){ text, size }, delivery, &job->error);
}

bool pd_edits_read_text(struct pd_edits *edits, const struct pd_node *node, const void *text,
			size_t size, struct pd_job *job)
{
	bool blank = pd_is_blank_text((struct pd_bytes){ text, size });
	return pd_edits_read_saved(edits, node, text, size,
				   blank ? PD_TEXT_STREAMED : PD_TEXT_WHOLE, job);
}
