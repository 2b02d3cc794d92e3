#include "view/export.h"

const struct pd_row pd_export_rows[] = {
	{ 0 },
};

bool pd_offer_export(struct pd_listing *listing)
{
	return true;
}
