#include "etm/shelf.h"

#include "format/analysis.h"

enum {
	IN_MEMORY = (2 << 20) / sizeof(struct pd_etm_piece)
};

struct pd_etm_shelf {
	pthread_mutex_t mutex;
	uint32_t count;
	struct pd_source rest; /* Its descriptor is -1 until it is needed. */
	struct pd_etm_piece first[IN_MEMORY];
};

static void *build_shelf(struct pd_capture *capture, uint64_t argument, struct pd_job *job)
{
	struct pd_etm_shelf *shelf = pd_allocate(1, sizeof(*shelf), &job->error);
	if (shelf) {
		pthread_mutex_init(&shelf->mutex, NULL);
		shelf->rest.fd = -1;
	}
	return shelf;
}

static void destroy_shelf(void *result)
{
	struct pd_etm_shelf *shelf = result;
	pd_source_deinit(&shelf->rest);
	free(shelf);
}

struct pd_etm_shelf *pd_etm_shelf_of(struct pd_capture *capture, struct pd_job *job)
{
	static const struct pd_analysis analysis = { build_shelf, destroy_shelf };
	return pd_analyse(capture, &analysis, 0, job);
}

/** Under the lock. */
static bool spill(struct pd_etm_shelf *shelf, const struct pd_etm_piece *piece,
		  struct pd_error *err)
{
	if (shelf->count == UINT32_MAX)
		return pd_fail_memory(err);
	if (shelf->rest.fd < 0 && !pd_source_init_temporary(&shelf->rest, err))
		return false;
	return pd_source_append(&shelf->rest, piece, sizeof(*piece), err);
}

bool pd_etm_shelve(struct pd_etm_shelf *shelf, const struct pd_etm_piece *piece, uint32_t *number,
		   struct pd_error *err)
{
	bool ok = true;
	pthread_mutex_lock(&shelf->mutex);
	*number = shelf->count;
	if (*number < IN_MEMORY)
		shelf->first[*number] = *piece;
	else
		ok = spill(shelf, piece, err);
	shelf->count += ok;
	pthread_mutex_unlock(&shelf->mutex);
	return ok;
}

struct pd_etm_piece pd_etm_unshelve(struct pd_etm_shelf *shelf, uint32_t number,
				    struct pd_error *err)
{
	if (number < IN_MEMORY)
		return shelf->first[number];
	struct pd_etm_piece piece;
	uint64_t offset = (uint64_t)(number - IN_MEMORY) * sizeof(piece);
	if (!pd_source_read(&shelf->rest, offset, &piece, sizeof(piece), err))
		return (struct pd_etm_piece){ 0 };
	return piece;
}
