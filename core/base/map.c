#include "base/map.h"

static bool grow_slots(struct pd_map *map, struct pd_error *err)
{
	size_t count = map->slots ? 2 * (map->mask + 1) : 16;
	if (count > UINT32_MAX / 2)
		return pd_fail_memory(err);
	uint32_t *slots = pd_allocate_table(count, sizeof(*slots), err);
	if (!slots)
		return false;
	free(map->slots);
	map->slots = slots;
	map->mask = count - 1;
	for (size_t i = 0; i < map->entries.count; i++)
		*pd_map_slot(map, map->entries.items[i].key) = (uint32_t)i + 1;
	return true;
}

uint64_t *pd_map_add(struct pd_map *map, uint64_t key, struct pd_error *err)
{
	if (2 * map->entries.count >= map->mask && !grow_slots(map, err))
		return NULL;
	uint32_t *slot = pd_map_slot(map, key);
	if (!*slot) {
		struct pd_map_entry entry = { .key = key };
		if (!pd_push(&map->entries, entry, err))
			return NULL;
		*slot = (uint32_t)map->entries.count;
	}
	return &map->entries.items[*slot - 1].value;
}

void pd_map_deinit(struct pd_map *map)
{
	free(map->entries.items);
	free(map->slots);
	*map = (struct pd_map){ 0 };
}

uint64_t pd_hash(struct pd_bytes bytes, uint64_t seed)
{
	uint64_t hash = pd_mix(seed + bytes.size);
	size_t at = 0;
	for (; at + 8 <= bytes.size; at += 8)
		hash = pd_mix(pd_mix(hash ^ pd_load(bytes.data + at, 8, false)));
	if (at < bytes.size)
		hash = pd_mix(hash ^ pd_load(bytes.data + at, bytes.size - at, false));
	return hash;
}

/** Finds the name's number, and its key in by_hash: on a collision, the next hash that is free. */
static size_t find_name(const struct pd_names *names, struct pd_bytes name, uint64_t *key)
{
	/* The first copy never moves, so its address can serve as a secret seed. */
	const uint8_t *seed = names->list.count ? names->list.items[0].data : name.data;
	for (*key = pd_hash(name, (uintptr_t)seed);; ++*key) {
		const uint64_t *number = pd_map_find(&names->by_hash, *key);
		if (!number)
			return PD_NO_NAME;
		if (pd_bytes_equal(names->list.items[*number], name))
			return *number;
	}
}

size_t pd_names_find(const struct pd_names *names, struct pd_bytes name)
{
	uint64_t key;
	return find_name(names, name, &key);
}

size_t pd_names_add(struct pd_names *names, struct pd_bytes name, struct pd_error *err)
{
	uint64_t key;
	size_t number = find_name(names, name, &key);
	if (number != PD_NO_NAME)
		return number;
	struct pd_bytes copy = { (uint8_t *)pd_arena_copy(&names->copies, name, err), name.size };
	if (!copy.data || !pd_reserve(&names->list, names->list.count + 1, err))
		return PD_NO_NAME;
	if (names->list.count == 0)
		key = pd_hash(copy, (uintptr_t)copy.data);
	uint64_t *value = pd_map_add(&names->by_hash, key, err);
	if (!value)
		return PD_NO_NAME;
	*value = names->list.count;
	names->list.items[names->list.count++] = copy;
	return *value;
}

void pd_names_deinit(struct pd_names *names)
{
	free(names->list.items);
	pd_map_deinit(&names->by_hash);
	pd_arena_deinit(&names->copies);
	*names = (struct pd_names){ 0 };
}
