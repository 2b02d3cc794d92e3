/* Filling in a pd_error. Each function keeps only the first failure and returns false. */
#pragma once

#include <inttypes.h>

#include "perfdata.h"

#define PD_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define PD_MIN(a, b) ((a) < (b) ? (a) : (b))
#define PD_MAX(a, b) ((a) > (b) ? (a) : (b))
#define PD_BIT(n) (UINT64_C(1) << (n))

/** For the few functions that run once per field: constant arguments must fold into them. */
#define PD_INLINE static inline __attribute__((always_inline))

__attribute__((cold, format(printf, 4, 5))) bool pd_fail(struct pd_error *err, enum pd_cause cause,
							 uint64_t offset, const char *format, ...);

/** Blames errno: the message becomes "TEXT: strerror". */
__attribute__((cold, format(printf, 2, 3))) bool pd_fail_errno(struct pd_error *err,
							       const char *format, ...);

__attribute__((cold)) bool pd_fail_memory(struct pd_error *err);

/** Passes on a failure that was collected elsewhere. */
__attribute__((cold)) bool pd_fail_with(struct pd_error *err, const struct pd_error *reason);

static inline bool pd_failed(const struct pd_error *err)
{
	return __builtin_expect(err->cause != PD_OK, 0);
}

/** Damage belongs in `problems`, and reading goes on. Any other failure ends the job. */
static inline bool pd_is_damage(const struct pd_error *err)
{
	return err->cause == PD_TRUNCATED || err->cause == PD_MALFORMED ||
	       err->cause == PD_UNSUPPORTED;
}

/** For a caller that leaves damage for another view to report: passes on any other failure. */
static inline bool pd_pass_on_failure(struct pd_error *err, const struct pd_error *local)
{
	return !pd_failed(local) || pd_is_damage(local) || pd_fail_with(err, local);
}

/** False once the job has failed or been cancelled. Long loops ask every few milliseconds. */
bool pd_keep_going(struct pd_job *job);

/** A zeroed array, or NULL with the error set. */
void *pd_allocate(size_t count, size_t size, struct pd_error *err);

/** Has the kernel supply all pages in one go, which is cheaper than a fault for each. */
void pd_prefault(void *memory, size_t size);

/**
 * A zeroed hash table. A fresh page that is read before it is written faults twice, and the
 * second time interrupts every core that runs one of our threads; these pages are all there at
 * once.
 */
void *pd_allocate_table(size_t count, size_t size, struct pd_error *err);
