#include "view/features.h"

const struct pd_row pd_features_rows[] = {
	{ 0 },
};

bool pd_offer_with_features(struct pd_listing *listing)
{
	return true;
}

bool pd_report_features(struct pd_chunk *chunk)
{
	return true;
}
