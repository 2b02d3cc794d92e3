/*
 * Hash tables. They start zeroed, keep their entries in order of arrival, and are not locked:
 * any number of threads may look things up while none adds.
 */
#pragma once

#include "base/arena.h"
#include "base/vector.h"

/** Where a map's entries lie: each slot has an entry's index + 1, or 0. */
struct pd_map_index {
	uint32_t *slots;
	size_t mask;
};

/** From numbers to values of a type. Each of `entries` has a `key` and a `value`. */
#define PD_MAP(type)                                                                               \
	struct {                                                                                   \
		PD_VECTOR(struct {                                                                 \
			uint64_t key;                                                              \
			typeof(type) value;                                                        \
		})                                                                                 \
		entries;                                                                           \
		struct pd_map_index index;                                                         \
	}

struct pd_map_entry {
	uint64_t key;
	uint64_t value;
};

/** The usual PD_MAP, from numbers to numbers. */
struct pd_map {
	PD_VECTOR(struct pd_map_entry) entries;
	struct pd_map_index index;
};

#define PD_MAP_ENTRY_SIZE(map) sizeof(typeof(*(map)->entries.items))

/** The key's value, valid until the next addition, or NULL. */
#define pd_map_find(map, key)                                                                      \
	({                                                                                         \
		uint32_t found_ = pd_map_number(&(map)->index, (map)->entries.items,               \
						PD_MAP_ENTRY_SIZE(map), (key));                    \
		found_ ? &(map)->entries.items[found_ - 1].value : NULL;                           \
	})

/** Like pd_map_find(), but a new key is added with a zeroed value. NULL when memory runs out. */
#define pd_map_add(map, key, err)                                                                  \
	({                                                                                         \
		uint32_t added_ = pd_map_insert(&(map)->index, &(map)->entries,                    \
						PD_MAP_ENTRY_SIZE(map), (key), (err));             \
		added_ ? &(map)->entries.items[added_ - 1].value : NULL;                           \
	})

/** Leaves it empty. */
#define pd_map_deinit(map)                                                                         \
	(free((map)->entries.items), free((map)->index.slots),                                     \
	 (void)memset((map), 0, sizeof(*(map))))

static inline uint64_t pd_mix(uint64_t value)
{
	value *= UINT64_C(0x9e3779b97f4a7c15);
	return value ^ value >> 32;
}

/** The table's own address seeds the hash, so that a capture cannot choose keys that collide. */
PD_INLINE uint32_t *pd_map_slot(const struct pd_map_index *index, const void *entries,
				size_t entry_size, uint64_t key)
{
	size_t at = pd_mix(pd_mix(key ^ (uintptr_t)index->slots)) & index->mask;
	while (index->slots[at] &&
	       memcmp((const char *)entries + (index->slots[at] - 1) * entry_size, &key,
		      sizeof(key)) != 0)
		at = (at + 1) & index->mask;
	return &index->slots[at];
}

/* Behind the macros. Both return an entry's index + 1, or 0. */

PD_INLINE uint32_t pd_map_number(const struct pd_map_index *index, const void *entries,
				 size_t entry_size, uint64_t key)
{
	return index->slots ? *pd_map_slot(index, entries, entry_size, key) : 0;
}

uint32_t pd_map_insert(struct pd_map_index *index, void *vector, size_t entry_size, uint64_t key,
		       struct pd_error *err);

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
