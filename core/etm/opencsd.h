/* OpenCSD's full decoder. Its types, its global state and its quirks stay behind this interface. */
#pragma once

#include "etm/element.h"

struct pd_opencsd;

/** For the run that `code` was opened with. It gives ranges and missing code. NULL on failure. */
struct pd_opencsd *pd_opencsd_create(struct pd_etm_code *code, pd_etm_element_visitor *visit,
				     void *context);
void pd_opencsd_destroy(struct pd_opencsd *opencsd);

/* All but the first of these need an address and its owner to have been set. */

void pd_opencsd_set_owner(struct pd_opencsd *opencsd, struct pd_etm_owner owner);
void pd_opencsd_go_to(struct pd_opencsd *opencsd, uint64_t pc);
void pd_opencsd_atom(struct pd_opencsd *opencsd, bool taken);
void pd_opencsd_source(struct pd_opencsd *opencsd, uint64_t pc);
void pd_opencsd_exception(struct pd_opencsd *opencsd, uint64_t pc);

/** So many instructions ran, and the next is at `pc`. */
void pd_opencsd_q(struct pd_opencsd *opencsd, uint32_t count, uint64_t pc);

/** Whether it has rejected something since the last call. It then needs an owner and an address. */
bool pd_opencsd_recover(struct pd_opencsd *opencsd);
