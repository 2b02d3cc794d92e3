#include "base/map.h"

static bool grow_slots(struct pd_map_index *index, const pd_buffer *entries, size_t entry_size,
		       struct pd_error *err)
{
	size_t count = index->slots ? 2 * (index->mask + 1) : 16;
	if (count > UINT32_MAX / 2)
		return pd_fail_memory(err);
	uint32_t *slots = pd_allocate_table(count, sizeof(*slots), err);
	if (!slots)
		return false;
	free(index->slots);
	*index = (struct pd_map_index){ slots, count - 1 };
	for (size_t i = 0; i < entries->count; i++) {
		uint64_t key;
		memcpy(&key, entries->items + i * entry_size, sizeof(key));
		*pd_map_slot(index, entries->items, entry_size, key) = (uint32_t)i + 1;
	}
	return true;
}

uint32_t pd_map_insert(struct pd_map_index *index, void *vector, size_t entry_size, uint64_t key,
		       struct pd_error *err)
{
	/* All vectors are laid out alike. This one counts entries, not bytes. */
	pd_buffer entries;
	memcpy(&entries, vector, sizeof(entries));
	if (2 * entries.count >= index->mask && !grow_slots(index, &entries, entry_size, err))
		return 0;
	uint32_t *slot = pd_map_slot(index, entries.items, entry_size, key);
	if (*slot)
		return *slot;
	if (entries.count == entries.capacity &&
	    !pd_grow(&entries.items, &entries.capacity, entries.count + 1, entry_size, err))
		return 0;
	uint8_t *entry = entries.items + entries.count++ * entry_size;
	memcpy(memset(entry, 0, entry_size), &key, sizeof(key));
	memcpy(vector, &entries, sizeof(entries));
	return *slot = (uint32_t)entries.count;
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
