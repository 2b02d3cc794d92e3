/* The fast way from packets to steps: atoms are replayed over cached basic blocks. */
#pragma once

#include "etm/flow.h"

/** Follows the packets of the input's current fill. Not for a unit that needs OpenCSD. */
void pd_etm_replay(struct pd_etm_flow *flow, struct pd_etm_parser *parser,
		   struct pd_etm_input *input);
