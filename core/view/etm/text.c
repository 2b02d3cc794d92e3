#include "etm/decoder_pool.h"
#include "view/etm/files.h"

bool pd_write_etm_chunk(struct pd_chunk *chunk, struct pd_etm_visitor visitor)
{
	struct pd_etm_writer writer = { pd_etm_borrow_decoder(chunk->capture, chunk->job),
					.job = chunk->job };
	if (!writer.decoder)
		return false;
	pd_sink_init(&writer.sink, chunk->out, PD_LOGFMT);
	visitor.context = &writer;
	writer.decoder->visitor = visitor;
	bool ok = pd_etm_decode_chunk(writer.decoder, chunk->capture, chunk->argument,
				      chunk->number, &chunk->past_end, chunk->job);
	pd_etm_return_decoder(chunk->capture, writer.decoder);
	return ok;
}

void pd_put_etm_gap(struct pd_sink *sink, enum pd_etm_gap gap)
{
	static const char *const names[] = {
		[PD_GAP_LOST] = "lost",
		[PD_GAP_TRUNCATED] = "truncated",
		[PD_GAP_OVERFLOW] = "overflow",
		[PD_GAP_UNSYNCHRONISED] = "no-sync",
		[PD_GAP_BAD_PACKET] = "bad-packet",
		[PD_GAP_UNSUPPORTED] = "unsupported",
		[PD_GAP_NO_ADDRESS] = "no-address",
		[PD_GAP_NO_PATH] = "no-path",
		[PD_GAP_UNMAPPED] = "unmapped",
		[PD_GAP_MISSING_BINARY] = "missing-binary",
		[PD_GAP_WRONG_BINARY] = "wrong-binary",
		[PD_GAP_NO_CODE] = "no-code",
		[PD_GAP_INCONSISTENT] = "inconsistent",
	};
	pd_put_label(sink, "gap", gap, PD_LABELS(names));
}

void pd_write_etm_gap(struct pd_etm_writer *writer, enum pd_etm_gap gap, uint64_t offset)
{
	pd_put_etm_gap(&writer->sink, gap);
	pd_put_hex(&writer->sink, "offset", offset);
	pd_end_line(&writer->sink);
}

void pd_put_etm_exception(struct pd_sink *sink, unsigned number)
{
	static const char *const names[] = {
		[0] = "reset",	     [1] = "debug-halt",   [2] = "call",
		[3] = "trap",	     [4] = "system-error", [6] = "instruction-debug",
		[7] = "data-debug",  [10] = "alignment",   [11] = "instruction-fault",
		[12] = "data-fault", [14] = "irq",	   [15] = "fiq",
	};
	pd_put_label(sink, "exception", number, PD_LABELS(names));
}

void pd_out_etm_atoms(struct pd_out *out, struct pd_etm_atoms atoms)
{
	char *at = pd_out_room(out, atoms.count);
	for (size_t i = 0; at && i < atoms.count; i++)
		at[i] = atoms.taken >> i & 1 ? 'E' : 'N';
	out->size += atoms.count;
}
