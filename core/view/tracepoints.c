#include "view/tracepoints.h"

bool pd_offer_with_format(struct pd_listing *listing)
{
	return true;
}

bool pd_render_format(struct pd_chunk *chunk)
{
	return true;
}

bool pd_render_format_fields(struct pd_chunk *chunk)
{
	return true;
}

bool pd_report_tracepoints(struct pd_chunk *chunk)
{
	return true;
}
