#include "etm/piece_store.h"

#include "base/spool.h"
#include "format/analysis.h"

enum {
	MEMORY_LIMIT = 2 << 20
};

struct pd_etm_pieces {
	pthread_mutex_t mutex;
	struct pd_spool spool;
};

static void *build(struct pd_capture *capture, uint64_t argument, struct pd_job *job)
{
	struct pd_etm_pieces *pieces = pd_allocate(1, sizeof(*pieces), &job->error);
	if (pieces)
		*pieces = (struct pd_etm_pieces){ PTHREAD_MUTEX_INITIALIZER, { MEMORY_LIMIT } };
	return pieces;
}

static void destroy(void *result)
{
	struct pd_etm_pieces *pieces = result;
	pd_spool_deinit(&pieces->spool);
	free(pieces);
}

struct pd_etm_pieces *pd_etm_pieces_of(struct pd_capture *capture, struct pd_job *job)
{
	static const struct pd_analysis analysis = { build, destroy };
	return pd_analyse(capture, &analysis, 0, job);
}

bool pd_etm_store_piece(struct pd_etm_pieces *pieces, const struct pd_etm_piece *piece,
			uint32_t *number, struct pd_error *err)
{
	pthread_mutex_lock(&pieces->mutex);
	uint64_t count = pieces->spool.source.size / sizeof(*piece);
	bool ok = count < UINT32_MAX ? pd_spool_append(&pieces->spool, piece, sizeof(*piece), err)
				     : pd_fail_memory(err);
	pthread_mutex_unlock(&pieces->mutex);
	*number = (uint32_t)count;
	return ok;
}

struct pd_etm_piece pd_etm_load_piece(struct pd_etm_pieces *pieces, uint32_t number,
				      struct pd_error *err)
{
	struct pd_etm_piece piece;
	if (!pd_source_read(&pieces->spool.source, (uint64_t)number * sizeof(piece), &piece,
			    sizeof(piece), err))
		return (struct pd_etm_piece){ 0 };
	return piece;
}
