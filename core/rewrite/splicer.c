#include "rewrite/splicer.h"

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
	struct pd_move move = { splicer->copied, pd_output_size(splicer->output) };
	return pd_moved(splicer, move.from) == move.to ||
	       pd_push(&splicer->moves, move, splicer->err);
}

uint64_t pd_moved(const struct pd_splicer *splicer, uint64_t offset)
{
	const struct pd_move *moves = splicer->moves.items;
	size_t low = 0;
	size_t high = splicer->moves.count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (moves[middle].from <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? moves[low - 1].to + (offset - moves[low - 1].from) : offset;
}

void pd_splicer_deinit(struct pd_splicer *splicer)
{
	free(splicer->moves.items);
	free(splicer->scratch.items);
}
