/* A capture's decoders that are not in use. They are kept for the code that they hold. */
#pragma once

#include "etm/decoder.h"

/** A decoder that no other thread has. NULL on failure. */
struct pd_etm_decoder *pd_etm_borrow_decoder(struct pd_capture *capture, struct pd_job *job);
void pd_etm_return_decoder(struct pd_capture *capture, struct pd_etm_decoder *decoder);
