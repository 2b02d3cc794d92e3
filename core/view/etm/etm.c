#include "view/etm/etm.h"

const struct pd_row pd_etm_rows[] = {
	{ 0 },
};

const struct pd_row pd_aux_rows[] = {
	{ 0 },
};

bool pd_offer_etm(struct pd_listing *listing)
{
	return true;
}

bool pd_offer_aux(struct pd_listing *listing)
{
	return true;
}

bool pd_report_aux(struct pd_chunk *chunk)
{
	return true;
}
