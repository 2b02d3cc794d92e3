#include "format/container/spill.h"

bool pd_spill_add(struct pd_spill *spill, const struct pd_record *record, struct pd_error *err)
{
	uint64_t origin = record->offset | (record->packed ? PD_SPILLED_PACKED : 0);
	return pd_append(&spill->filling, &origin, sizeof(origin), err) &&
	       pd_append(&spill->filling, record->bytes.data, record->bytes.size, err);
}

bool pd_spill_end_block(struct pd_spill *spill, struct pd_pool *pool, struct pd_extent *extent,
			struct pd_error *err)
{
	if (!pd_spill_settle(spill, pool, err))
		return false;
	pd_buffer emptied = spill->writing;
	spill->writing = spill->filling;
	spill->filling = emptied;
	*extent = (struct pd_extent){ spill->spool.source.size, spill->writing.count };
	return true;
}

static void write_block(void *context)
{
	struct pd_spill *spill = context;
	pd_spool_append(&spill->spool, spill->writing.items, spill->writing.count, &spill->failure);
	spill->writing.count = 0;
}

void pd_spill_start_writing(struct pd_spill *spill, struct pd_pool *pool)
{
	spill->writer = (struct pd_task){ write_block, spill };
	pd_task_start(pool, &spill->writer);
}

bool pd_spill_settle(struct pd_spill *spill, struct pd_pool *pool, struct pd_error *err)
{
	pd_task_reclaim(pool, &spill->writer);
	if (spill->writing.count)
		write_block(spill);
	if (pd_failed(&spill->failure))
		pd_fail_with(err, &spill->failure);
	return !pd_failed(err);
}

void pd_spill_deinit(struct pd_spill *spill)
{
	free(spill->filling.items);
	free(spill->writing.items);
	pd_spool_deinit(&spill->spool);
}
