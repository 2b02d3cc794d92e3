#include "view/growth.h"

#include "view/content.h"
#include "view/records.h"

static bool is_in_file_order(const struct pd_row *directory)
{
	return directory->rows == pd_records_rows || directory->rows == pd_jsonl_rows;
}

bool pd_node_grows(const struct pd_node *node)
{
	return node->capture->options.follow && is_in_file_order(node->parent->row);
}

static bool copy_sizes(struct pd_content *to, const struct pd_content *from, struct pd_error *err)
{
	pd_each(size, &from->sizes) {
		if (!pd_push(&to->sizes, *size, err))
			return false;
	}
	pd_each(end, &from->ends) {
		if (!pd_push(&to->ends, *end, err))
			return false;
	}
	return true;
}

struct heir {
	struct pd_node *directory;
	struct pd_job *job;
};

static bool hand_on(void *context, struct pd_node *old)
{
	const struct heir *heir = context;
	struct pd_node *node = pd_lookup(heir->directory, old->name, heir->job);
	if (!node)
		return false;
	pthread_mutex_lock(&old->content->mutex);
	bool ok = copy_sizes(node->content, old->content, &heir->job->error);
	pthread_mutex_unlock(&old->content->mutex);
	return ok;
}

bool pd_take_over_sizes(struct pd_capture *newer, struct pd_capture *older, struct pd_job *job)
{
	/* With no records, there are no such directories. */
	if (older->index.totals.records == 0)
		return true;
	for (const struct pd_row *row = pd_root_rows; row->name || row->offer; row++) {
		if (!is_in_file_order(row))
			continue;
		struct pd_node *old = pd_lookup(pd_root(older), row->name, job);
		struct heir heir = { pd_lookup(pd_root(newer), row->name, job), job };
		if (!old || !heir.directory || !pd_list(old, hand_on, &heir, job))
			return false;
	}
	return !pd_failed(&job->error);
}
