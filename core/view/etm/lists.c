/* `branch-lists`. A line can start in one chunk and end in a later one. */
#include "view/etm/files.h"

static void open_list(struct pd_etm_writer *writer, uint64_t pc)
{
	const struct pd_etm_decoder *decoder = writer->decoder;
	struct pd_sink *sink = &writer->sink;
	pd_put_hex(sink, "addr", pd_etm_address(pc));
	pd_put_int(sink, "tid", pd_etm_owner_of(&decoder->code, &decoder->parser.context).tid);
	if (pc & 1)
		pd_put_word(sink, "isa", "t32");
	pd_key(sink, "atoms");
}

static void close_list(struct pd_etm_writer *writer, const struct pd_etm_list *list)
{
	struct pd_etm_code *code = &writer->decoder->code;
	const struct pd_region *region = pd_etm_region_at(
		code, pd_etm_owner_of(code, &list->context), pd_etm_address(list->pc));
	writer->sink.follows = true;
	if (region)
		pd_put_text(&writer->sink, "file", code->tasks->files.items[region->file].name);
	pd_end_line(&writer->sink);
}

static void write_packet(void *context, const struct pd_etm_packet *packet)
{
	struct pd_etm_writer *writer = context;
	const struct pd_etm_list *before = &writer->decoder->list;
	struct pd_etm_list after = pd_etm_next_list(before, packet, &writer->decoder->parser);
	bool ends = pd_etm_ends_list(packet);
	if (before->state == PD_LIST_OPEN && ends)
		close_list(writer, before);
	if (packet->gap)
		pd_write_etm_gap(writer, packet->gap, packet->offset);
	if (after.state == PD_LIST_ADRIFT && before->state != PD_LIST_ADRIFT && !packet->gap)
		pd_write_etm_gap(writer, PD_GAP_NO_ADDRESS, packet->offset);
	if (after.state != PD_LIST_OPEN)
		return;
	if (before->state != PD_LIST_OPEN || ends)
		open_list(writer, after.pc);
	pd_out_etm_atoms(writer->sink.out, packet->atoms);
}

bool pd_render_etm_lists(struct pd_chunk *chunk)
{
	return pd_write_etm_chunk(
		chunk, (struct pd_etm_visitor){ PD_ETM_PACKETS, .packet = write_packet });
}
