#include "view/profile/profile.h"

const struct pd_row pd_profile_rows[] = {
	{ 0 },
};

const struct pd_row pd_processes_rows[] = {
	{ 0 },
};

bool pd_offer_profile(struct pd_listing *listing)
{
	return true;
}

bool pd_offer_processes(struct pd_listing *listing)
{
	return true;
}

bool pd_offer_stack_view(struct pd_listing *listing)
{
	return true;
}

bool pd_render_event_folded(struct pd_chunk *chunk)
{
	return true;
}

bool pd_render_event_top(struct pd_chunk *chunk)
{
	return true;
}

bool pd_render_event_flamegraph(struct pd_chunk *chunk)
{
	return true;
}

bool pd_report_profile(struct pd_chunk *chunk)
{
	return true;
}
