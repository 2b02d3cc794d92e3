#include "etm/stable.h"

#include "format/analysis.h"

struct stable {
	pthread_mutex_t mutex;
	struct pd_etm_decoder *idle;
};

static void *build_stable(struct pd_capture *capture, uint64_t argument, struct pd_job *job)
{
	struct stable *stable = pd_allocate(1, sizeof(*stable), &job->error);
	if (stable)
		pthread_mutex_init(&stable->mutex, NULL);
	return stable;
}

static void destroy_stable(void *result)
{
	struct stable *stable = result;
	while (stable->idle) {
		struct pd_etm_decoder *decoder = stable->idle;
		stable->idle = decoder->next_idle;
		pd_etm_decoder_destroy(decoder);
	}
	free(stable);
}

static const struct pd_analysis stable_analysis = { build_stable, destroy_stable };

struct pd_etm_decoder *pd_etm_borrow_decoder(struct pd_capture *capture, struct pd_job *job)
{
	struct stable *stable = pd_analyse(capture, &stable_analysis, 0, job);
	if (!stable)
		return NULL;
	pthread_mutex_lock(&stable->mutex);
	struct pd_etm_decoder *decoder = stable->idle;
	if (decoder)
		stable->idle = decoder->next_idle;
	pthread_mutex_unlock(&stable->mutex);
	return decoder ?: pd_allocate(1, sizeof(*decoder), &job->error);
}

void pd_etm_return_decoder(struct pd_capture *capture, struct pd_etm_decoder *decoder)
{
	/* The stable has been built, so this neither waits nor fails. */
	struct pd_job job = { 0 };
	struct stable *stable = pd_analyse(capture, &stable_analysis, 0, &job);
	pthread_mutex_lock(&stable->mutex);
	decoder->next_idle = stable->idle;
	stable->idle = decoder;
	pthread_mutex_unlock(&stable->mutex);
}
