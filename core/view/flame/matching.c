#include "view/flame/matching.h"

#include "symbols/build_id.h"

static struct pd_build_id build_id_of(const struct pd_function *function)
{
	const struct pd_binary *binary = function->binary;
	if (!binary)
		return (struct pd_build_id){ 0 };
	return pd_build_id_from(binary->recorded_id.size ? binary->recorded_id : binary->found_id);
}

bool pd_know_functions(struct pd_known_functions *known, const struct pd_functions *functions,
		       struct pd_error *err)
{
	pd_each(row, &functions->list) {
		struct pd_build_id id = build_id_of(row->function);
		if (id.size)
			pd_names_add(&known->build_ids, pd_build_id_bytes(&id), err);
		pd_names_add(&known->names, row->function->name->text, err);
		if (pd_failed(err))
			return false;
	}
	return true;
}

void pd_known_functions_deinit(struct pd_known_functions *known)
{
	pd_names_deinit(&known->names);
	pd_names_deinit(&known->build_ids);
}

static bool has(const struct pd_names *names, struct pd_bytes name)
{
	return pd_names_find(names, name) != PD_NO_NAME;
}

/** The whole name if it does not have the text. */
static struct pd_bytes before(struct pd_bytes name, const char *text)
{
	const uint8_t *at = memmem(name.data, name.size, text, strlen(text));
	return (struct pd_bytes){ name.data, at ? (size_t)(at - name.data) : name.size };
}

/** A compiler names its copies of `sort` `sort.isra.0` and the like, anew in each build. */
static struct pd_bytes without_clone_suffix(struct pd_bytes name)
{
	static const char *const suffixes[] = { ".constprop.", ".isra.", ".llvm.", ".lto_priv.",
						".part." };
	for (size_t i = 0; i < PD_COUNT(suffixes); i++) {
		struct pd_bytes stem = before(name, suffixes[i]);
		size_t next = stem.size + strlen(suffixes[i]);
		if (next < name.size && name.data[next] >= '0' && name.data[next] <= '9')
			name = stem;
	}
	return name;
}

/** Without the source file or the parameters that tell it from its namesakes. */
static struct pd_bytes bare_name(struct pd_bytes name)
{
	if (pd_ends_with(name, "@plt"))
		return name;
	name = before(name, "@");
	size_t end = name.size - (pd_ends_with(name, ") const") ? strlen(" const") : 0);
	if (end == 0 || name.data[end - 1] != ')')
		return name;
	for (size_t open = 0; end-- > 0;) {
		open += name.data[end] == ')';
		if (name.data[end] == '(' && --open == 0)
			return (struct pd_bytes){ name.data, end };
	}
	return name;
}

/** `[app+0x1130]` becomes `[app]`. */
static const struct pd_name *name_of_binary(struct pd_catalog *catalog, struct pd_bytes name,
					    struct pd_error *err)
{
	struct pd_bytes stem = before(name, "+0x");
	pd_buffer text PD_AUTO_FREE = { 0 };
	if (!pd_append(&text, stem.data, stem.size, err) ||
	    (stem.size < name.size && !pd_push(&text, ']', err)))
		return NULL;
	return pd_intern_name(catalog, (struct pd_bytes){ text.items, text.count }, err);
}

const struct pd_name *pd_matching_name(const struct pd_function *function,
				       const struct pd_known_functions *own,
				       const struct pd_known_functions *other,
				       struct pd_catalog *catalog, struct pd_error *err)
{
	struct pd_bytes name = function->name->text;
	struct pd_build_id id = build_id_of(function);
	if (has(&other->build_ids, pd_build_id_bytes(&id)))
		return pd_intern_name(catalog, name, err);
	/* In another build, an address is other code. */
	if (!function->has_symbol)
		return name_of_binary(catalog, name, err);
	/* A function is only told from its namesakes in a build where it has some. */
	struct pd_bytes bare = bare_name(name);
	if (has(&other->names, bare) && !has(&other->names, name) && !has(&own->names, bare))
		name = bare;
	return pd_intern_name(catalog, without_clone_suffix(before(name, "@0x")), err);
}
