/* What records and features say about a capture's events and its machine. */
#pragma once

#include "format/capture.h"

/* What an EVENT_UPDATE record sets. */
enum {
	PD_UPDATE_UNIT,
	PD_UPDATE_SCALE,
	PD_UPDATE_NAME,
	PD_UPDATE_CPUS
};

/** Takes in the attrs, IDs, names and features that arrive as records. Damage is no failure. */
bool pd_apply_metadata_record(struct pd_capture *capture, const struct pd_record *record,
			      struct pd_error *err);

/** Takes in event names, groups and the architecture from the features that are known so far. */
bool pd_apply_metadata_features(struct pd_capture *capture, struct pd_error *err);

/** The number of the feature in a HEADER_FEATURE record; the cursor moves to its bytes. */
uint64_t pd_read_feature_number(const struct pd_record *record, struct pd_cursor *body);
