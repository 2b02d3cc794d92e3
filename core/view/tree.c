/* Turns the tables of rows into nodes, which are made on first sight and kept. */
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

#include "view/content.h"

enum {
	/* A caller may hold a node for good, so those under filters cannot be dropped. */
	FILTER_NODE_BYTES = 96 << 20,
	CROWDED_BYTES = 32 << 20,
	NODE_OVERHEAD = 256, /* Its key, its share of the tables, and a short seek index. */
	FILTER_INDEX_BYTES = 16 << 20,
};

struct pd_tree {
	pthread_mutex_t mutex;
	struct pd_node root;
	struct pd_names keys; /* The parent's address, then the name. */
	PD_VECTOR(struct pd_node *) nodes;
	struct pd_arena arena;
	size_t filter_node_bytes;
	atomic_size_t filter_index_bytes;
	atomic_bool is_crowded;
};

struct pd_listing_state {
	const struct pd_row *row;
	bool (*visit)(void *context, struct pd_node *entry);
	void *context;
	struct pd_node *found;
};

struct node_key {
	const struct pd_node *parent;
	char name[NAME_MAX + 1];
};

struct pd_tree *pd_tree_create(struct pd_capture *capture, struct pd_error *err)
{
	static const struct pd_row root = { "", .rows = pd_root_rows };
	struct pd_job job = { 0 };
	const struct pd_query *query = pd_whole_query(capture, &job);
	if (!query)
		pd_fail_with(err, &job.error);
	struct pd_tree *tree = query ? pd_allocate(1, sizeof(*tree), err) : NULL;
	if (!tree)
		return NULL;
	pthread_mutex_init(&tree->mutex, NULL);
	tree->root = (struct pd_node){ capture, &tree->root, &root, root.name, query };
	return tree;
}

void pd_tree_destroy(struct pd_tree *tree)
{
	if (!tree)
		return;
	pd_each(node, &tree->nodes)
		pd_content_deinit((*node)->content);
	free(tree->nodes.items);
	pd_names_deinit(&tree->keys);
	pd_arena_deinit(&tree->arena);
	free(tree);
}

struct pd_node *pd_root(struct pd_capture *capture)
{
	return &capture->tree->root;
}

bool pd_is_crowded(const struct pd_capture *capture)
{
	return capture->tree->is_crowded;
}

static struct pd_bytes make_key(struct node_key *key, const struct pd_node *parent,
				const char *name)
{
	size_t length = strnlen(name, NAME_MAX);
	key->parent = parent;
	memcpy(key->name, name, length);
	return (struct pd_bytes){ (const uint8_t *)key, offsetof(struct node_key, name) + length };
}

static struct pd_node *find_node(struct pd_tree *tree, struct pd_bytes key)
{
	size_t number = pd_names_find(&tree->keys, key);
	return number == PD_NO_NAME ? NULL : tree->nodes.items[number];
}

static bool make_room_under_filters(struct pd_tree *tree, size_t size, struct pd_error *err)
{
	if (tree->filter_node_bytes > FILTER_NODE_BYTES)
		return pd_fail(err, PD_UNSUPPORTED, PD_NO_OFFSET,
			       "the paths of all filters so far fill the limit of %d MB; open the "
			       "capture again to ask for more",
			       FILTER_NODE_BYTES >> 20);
	tree->filter_node_bytes += size;
	if (tree->filter_index_bytes > FILTER_INDEX_BYTES) {
		pd_each(node, &tree->nodes) {
			if ((*node)->query->filter && (*node)->content)
				pd_forget_seek_index((*node)->content);
		}
	}
	return true;
}

static struct pd_node *add_node(struct pd_tree *tree, struct pd_bytes key, struct pd_node model,
				struct pd_error *err)
{
	size_t size = sizeof(model) + sizeof(*model.content) + 3 * key.size + NODE_OVERHEAD;
	if (model.query->filter && !make_room_under_filters(tree, size, err))
		return NULL;
	/* Only a further filter counts: a twin would have no more room for a single large one. */
	if (model.query != model.parent->query && tree->filter_node_bytes > CROWDED_BYTES)
		tree->is_crowded = true;
	struct pd_node *node = pd_arena_allocate(&tree->arena, sizeof(*node), err);
	if (model.row->render) {
		model.content = pd_arena_allocate(&tree->arena, sizeof(*model.content), err);
		if (!model.content)
			return NULL;
		pd_content_init(model.content, model.row->flags & PD_CHUNKED,
				model.query->filter ? &tree->filter_index_bytes : NULL);
	}
	if (!node || !pd_reserve(&tree->nodes, tree->nodes.count + 1, err))
		return NULL;
	size_t number = pd_names_add(&tree->keys, key, err);
	if (number == PD_NO_NAME)
		return NULL;
	*node = model;
	node->name =
		(const char *)tree->keys.list.items[number].data + offsetof(struct node_key, name);
	tree->nodes.items[tree->nodes.count++] = node;
	return node;
}

static bool ask_table(struct pd_listing *listing, const struct pd_row *rows)
{
	const char *wanted = listing->wanted;
	for (const struct pd_row *row = rows; row->name || row->offer || row->rows; row++) {
		if (listing->done || (wanted && row->name && strcmp(row->name, wanted) != 0))
			continue;
		listing->state->row = row;
		if (!(row->offer ? row->offer(listing)
				 : pd_offer(listing, NULL, listing->argument)))
			return false;
	}
	return true;
}

bool pd_offer(struct pd_listing *listing, const char *name, uint64_t argument)
{
	const struct pd_row *row = listing->state->row;
	return row->flags & PD_INCLUDED ? ask_table(listing, row->rows)
					: pd_offer_query(listing, name, argument, listing->query);
}

bool pd_offer_query(struct pd_listing *listing, const char *name, uint64_t argument,
		    const struct pd_query *query)
{
	struct pd_listing_state *state = listing->state;
	struct pd_tree *tree = listing->capture->tree;
	struct pd_node model = { listing->capture, listing->directory, state->row, .query = query,
				 .argument = argument };
	struct node_key room;
	struct pd_bytes key = make_key(&room, listing->directory, name ?: state->row->name);
	pthread_mutex_lock(&tree->mutex);
	struct pd_node *node =
		find_node(tree, key) ?: add_node(tree, key, model, &listing->job->error);
	pthread_mutex_unlock(&tree->mutex);
	if (!node)
		return false;
	/* A lookup keeps the entries after its own too, which spares later ones a second round. */
	if (listing->wanted && strcmp(node->name, listing->wanted) == 0) {
		state->found = node;
		listing->done = true;
	} else if (state->visit && !listing->done) {
		listing->done = !state->visit(state->context, node);
	}
	return true;
}

bool pd_offerf(struct pd_listing *listing, uint64_t argument, const char *format, ...)
{
	char name[NAME_MAX + 1];
	va_list args;
	va_start(args, format);
	vsnprintf(name, sizeof(name), format, args);
	va_end(args);
	return pd_offer(listing, name, argument);
}

bool pd_offer_with_types(struct pd_listing *listing, uint64_t types)
{
	bool found;
	return pd_index_find_types(listing->capture, types, &found, listing->job) &&
	       (!found || pd_offer(listing, NULL, listing->argument));
}

static bool ask_rows(struct pd_node *directory, const char *wanted, struct pd_listing_state *state,
		     struct pd_job *job)
{
	struct pd_listing listing = { directory->capture,  directory, directory->query,
				      directory->argument, wanted,    .job = job,
				      .state = state };
	/* A path through a file leads nowhere; to list a file is the caller's mistake. */
	if (!directory->row->rows)
		return pd_fail(&job->error, wanted ? PD_NOT_FOUND : PD_INVALID, PD_NO_OFFSET,
			       "%s is not a directory", directory->name);
	return ask_table(&listing, directory->row->rows);
}

bool pd_list(struct pd_node *directory, bool (*visit)(void *context, struct pd_node *entry),
	     void *context, struct pd_job *job)
{
	struct pd_listing_state state = { .visit = visit, .context = context };
	return ask_rows(directory, NULL, &state, job);
}

static struct pd_node *look_up_name(struct pd_node *directory, const char *name, struct pd_job *job)
{
	if (directory->row->rows && strcmp(name, ".") == 0)
		return directory;
	if (directory->row->rows && strcmp(name, "..") == 0)
		return directory->parent;
	struct pd_tree *tree = directory->capture->tree;
	struct node_key room;
	pthread_mutex_lock(&tree->mutex);
	struct pd_listing_state state = { .found = find_node(tree,
							     make_key(&room, directory, name)) };
	pthread_mutex_unlock(&tree->mutex);
	if (!state.found && !ask_rows(directory, name, &state, job))
		return NULL;
	return state.found;
}

struct pd_node *pd_lookup(struct pd_node *directory, const char *path, struct pd_job *job)
{
	struct pd_node *node = directory;
	for (const char *at = path + strspn(path, "/"); node && *at; at += strspn(at, "/")) {
		size_t length = strcspn(at, "/");
		char name[NAME_MAX + 1];
		snprintf(name, sizeof(name), "%.*s", (int)PD_MIN(length, NAME_MAX), at);
		node = length <= NAME_MAX ? look_up_name(node, name, job) : NULL;
		at += length;
	}
	if (!node)
		pd_fail(&job->error, PD_NOT_FOUND, PD_NO_OFFSET, "no such file in this capture");
	return node;
}

const char *pd_node_name(const struct pd_node *node)
{
	return node->name;
}

struct pd_node *pd_node_parent(const struct pd_node *node)
{
	return node->parent;
}

enum pd_kind pd_node_kind(const struct pd_node *node)
{
	if (node->row->rows)
		return PD_DIRECTORY;
	return node->row->flags & PD_SYMLINK ? PD_LINK : PD_FILE;
}

bool pd_node_needs_pass(const struct pd_node *node)
{
	return pd_node_kind(node) == PD_FILE && !(node->row->flags & PD_NO_PASS);
}
