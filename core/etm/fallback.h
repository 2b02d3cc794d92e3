/* The slow way to steps, from OpenCSD's elements: for speculation and Q packets. */
#pragma once

#include "etm/element.h"
#include "etm/flow.h"

void pd_etm_follow_element(struct pd_etm_flow *flow, const struct pd_etm_element *element);
