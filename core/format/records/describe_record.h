/* What the functions in the record tables share. Each reads from d->cur, and shows nothing on
 * damage. */
#pragma once

#include "format/records/describe.h"

/** Text that fills the rest of the record, up to its NUL. */
void pd_describe_rest_as_text(struct pd_describing *d, const char *key);

/** A list of addresses. */
void pd_describe_addresses(struct pd_describing *d, const char *key, uint64_t count);

/** For content that has a view of its own, under features/. */
void pd_skip_content(struct pd_describing *d);

/** The object `stack_user`. Past dyn_size, a dump holds whatever the ring buffer held before. */
void pd_describe_stack(struct pd_bytes dump, uint64_t dyn_size, struct pd_sink *sink);

extern const struct pd_field pd_schedstat_fields[];
void pd_describe_schedstat_cpu(struct pd_describing *d);
void pd_describe_schedstat_domain(struct pd_describing *d);
