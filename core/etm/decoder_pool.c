#include "etm/decoder_pool.h"

#include "base/object_pool.h"
#include "format/analysis.h"

static void destroy_decoder(void *decoder)
{
	pd_etm_decoder_destroy(decoder);
}

static void *build(struct pd_capture *capture, uint64_t argument, struct pd_job *job)
{
	return pd_object_pool_create(capture->pool.width, destroy_decoder, &job->error);
}

static const struct pd_analysis analysis = { build, pd_object_pool_destroy };

struct pd_etm_decoder *pd_etm_borrow_decoder(struct pd_capture *capture, struct pd_job *job)
{
	struct pd_object_pool *pool = pd_analyse(capture, &analysis, 0, job);
	if (!pool)
		return NULL;
	return pd_object_pool_take(pool)
		       ?: pd_allocate(1, sizeof(struct pd_etm_decoder), &job->error);
}

void pd_etm_return_decoder(struct pd_capture *capture, struct pd_etm_decoder *decoder)
{
	/* The pool has been built, so this neither waits nor fails. */
	struct pd_job job = { 0 };
	pd_object_pool_give(pd_analyse(capture, &analysis, 0, &job), decoder);
}
