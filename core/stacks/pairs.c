#include "stacks/pairs.h"

enum {
	FEW = 8,
	SOME = 1024, /* For more, a capture could make the quicksort slow. */
	BUCKETS = 256
};

static void sort_few(struct pd_map_entry *pairs, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		struct pd_map_entry pair = pairs[i];
		size_t at = i;
		for (; at > 0 && pairs[at - 1].key > pair.key; at--)
			pairs[at] = pairs[at - 1];
		pairs[at] = pair;
	}
}

/** Moves the pairs whose keys are no more than a limit to the front, with no branch to mispredict. */
static size_t partition(struct pd_map_entry *pairs, size_t count, uint64_t limit)
{
	size_t front = 0;
	for (size_t i = 0; i < count; i++) {
		struct pd_map_entry pair = pairs[i];
		pairs[i] = pairs[front];
		pairs[front] = pair;
		front += pair.key <= limit;
	}
	return front;
}

/** A quicksort that is done with many equal keys at once. */
static void sort_some(struct pd_map_entry *pairs, size_t count)
{
	while (count > FEW) {
		uint64_t pivot = pairs[count / 2].key;
		size_t front = pivot ? partition(pairs, count, pivot - 1) : 0;
		sort_some(pairs, front);
		front += partition(pairs + front, count - front, pivot);
		pairs += front;
		count -= front;
	}
	sort_few(pairs, count);
}

/** Groups the pairs by eight bits of their keys, and says where each group ends. */
static void distribute(struct pd_map_entry *pairs, size_t count, unsigned shift, size_t *ends)
{
	size_t next[BUCKETS];
	for (size_t i = 0; i < count; i++)
		ends[(uint8_t)(pairs[i].key >> shift)]++;
	for (size_t bucket = 0, sum = 0; bucket < BUCKETS; bucket++) {
		next[bucket] = sum;
		sum += ends[bucket];
		ends[bucket] = sum;
	}
	for (size_t bucket = 0; bucket < BUCKETS; bucket++) {
		while (next[bucket] < ends[bucket]) {
			struct pd_map_entry pair = pairs[next[bucket]];
			size_t home = next[(uint8_t)(pair.key >> shift)]++;
			if (home + 1 != next[bucket])
				pairs[next[bucket]] = pairs[home];
			pairs[home] = pair;
		}
	}
}

/* A radix sort from the highest bit that differs, so it nests eight deep at most. */
void pd_sort_pairs(struct pd_map_entry *pairs, size_t count)
{
	if (count <= SOME) {
		sort_some(pairs, count);
		return;
	}
	uint64_t differing = 0;
	for (size_t i = 1; i < count; i++)
		differing |= pairs[i].key ^ pairs[0].key;
	if (!differing)
		return;
	unsigned shift = (unsigned)PD_MAX(56 - __builtin_clzll(differing), 0);
	size_t ends[BUCKETS] = { 0 };
	distribute(pairs, count, shift, ends);
	for (size_t bucket = 0, start = 0; bucket < BUCKETS; start = ends[bucket++]) {
		if (ends[bucket] - start > 1)
			pd_sort_pairs(pairs + start, ends[bucket] - start);
	}
}

size_t pd_first_pair_from(const struct pd_map_entry *pairs, size_t count, uint64_t key)
{
	size_t low = 0;
	while (low < count) {
		size_t middle = low + (count - low) / 2;
		if (pairs[middle].key < key)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}
