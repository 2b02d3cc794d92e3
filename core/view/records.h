/* records/ and jsonl/: a file for each type of record, in file order. */
#pragma once

#include "view/view.h"

extern const struct pd_row pd_records_rows[];
extern const struct pd_row pd_jsonl_rows[];

/** Offers the row if the capture has any record. */
bool pd_offer_with_records(struct pd_listing *listing);
