/* A trace unit's return stack: it leaves out the address of a branch that goes to the top entry. */
#pragma once

#include "base/bytes.h"

struct pd_etm_returns {
	uint64_t entries[16];
	size_t count;
};

static inline void pd_etm_push_return(struct pd_etm_returns *returns, uint64_t pc)
{
	if (returns->count == PD_COUNT(returns->entries))
		memmove(returns->entries, returns->entries + 1, --returns->count * sizeof(pc));
	returns->entries[returns->count++] = pc;
}

static inline uint64_t pd_etm_pop_return(struct pd_etm_returns *returns)
{
	return returns->entries[--returns->count];
}
