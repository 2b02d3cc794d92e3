/*
 * Hash tables. They start zeroed, keep their entries in order of arrival, and are not locked:
 * any number of threads may look things up while none adds.
 */
#pragma once

#include "base/arena.h"
#include "base/vector.h"

struct pd_map_entry {
	uint64_t key;
	uint64_t value;
};

/** From numbers to numbers. */
struct pd_map {
	PD_VECTOR(struct pd_map_entry) entries;
	uint32_t *slots; /* An entry's index + 1, or 0. */
	size_t mask;
};

static inline uint64_t pd_mix(uint64_t value)
{
	value *= UINT64_C(0x9e3779b97f4a7c15);
	return value ^ value >> 32;
}

/** The table's own address seeds the hash, so that a capture cannot choose keys that collide. */
static inline uint32_t *pd_map_slot(const struct pd_map *map, uint64_t key)
{
	size_t at = pd_mix(pd_mix(key ^ (uintptr_t)map->slots)) & map->mask;
	while (map->slots[at] && map->entries.items[map->slots[at] - 1].key != key)
		at = (at + 1) & map->mask;
	return &map->slots[at];
}

/** The key's value, valid until the next addition, or NULL. */
static inline uint64_t *pd_map_find(const struct pd_map *map, uint64_t key)
{
	uint32_t slot = map->slots ? *pd_map_slot(map, key) : 0;
	return slot ? &map->entries.items[slot - 1].value : NULL;
}

/** Like pd_map_find(), but a new key is added with the value 0. NULL when memory runs out. */
uint64_t *pd_map_add(struct pd_map *map, uint64_t key, struct pd_error *err);

void pd_map_deinit(struct pd_map *map);

/** Numbers distinct byte strings from 0 up, and keeps a NUL-terminated copy of each. */
struct pd_names {
	PD_VECTOR(struct pd_bytes) list;
	struct pd_map by_hash;
	struct pd_arena copies;
};

#define PD_NO_NAME SIZE_MAX

size_t pd_names_find(const struct pd_names *names, struct pd_bytes name);

/** The name's number, old or new; PD_NO_NAME when memory runs out. */
size_t pd_names_add(struct pd_names *names, struct pd_bytes name, struct pd_error *err);

void pd_names_deinit(struct pd_names *names);

uint64_t pd_hash(struct pd_bytes bytes, uint64_t seed);
