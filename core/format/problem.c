#include "format/problem.h"

bool pd_absorb(struct pd_problems *problems, const char *area, uint32_t part, struct pd_error *err)
{
	if (!pd_is_damage(err))
		return !pd_failed(err);
	struct pd_problem problem = { area, part, *err };
	err->cause = PD_OK;
	if (problems->kept.count < PD_MAX_KEPT_PROBLEMS)
		return pd_push(&problems->kept, problem, err);
	problems->dropped++;
	return true;
}
