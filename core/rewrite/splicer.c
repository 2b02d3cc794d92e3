#include "rewrite/splicer.h"

#include "base/search.h"

bool pd_copy_until(struct pd_splicer *splicer, uint64_t offset)
{
	struct pd_extent extent = { splicer->copied, offset - splicer->copied };
	splicer->copied = offset;
	return pd_output_copy(splicer->output, splicer->source, extent);
}

bool pd_splice(struct pd_splicer *splicer, struct pd_extent extent, struct pd_bytes bytes)
{
	if (!pd_copy_until(splicer, extent.offset))
		return false;
	splicer->copied += extent.size;
	return pd_output_write(splicer->output, bytes);
}

bool pd_note_move(struct pd_splicer *splicer)
{
	struct pd_moved_offset move = { splicer->copied, pd_output_size(splicer->output) };
	return pd_moved(splicer, move.from) == move.to ||
	       pd_push(&splicer->moves, move, splicer->err);
}

uint64_t pd_moved(const struct pd_splicer *splicer, uint64_t offset)
{
	const struct pd_moved_offset *moves = splicer->moves.items;
	size_t before = pd_partition_point(i, splicer->moves.count, moves[i].from <= offset);
	return before ? moves[before - 1].to + (offset - moves[before - 1].from) : offset;
}

void pd_splicer_deinit(struct pd_splicer *splicer)
{
	free(splicer->moves.items);
	free(splicer->scratch.items);
}
