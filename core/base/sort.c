#include "base/sort.h"

#include "base/search.h"

enum {
	FEW = 8,
	MAX_STEPS = 64, /* Only adversarial keys need more; qsort() then takes over. */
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

/** Moves the pairs with keys up to a limit to the front, with no branch to mispredict. */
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

static uint64_t median_key(const struct pd_map_entry *pairs, size_t count)
{
	uint64_t a = pairs[count / 4].key;
	uint64_t b = pairs[count / 2].key;
	uint64_t c = pairs[count - 1 - count / 4].key;
	uint64_t low = PD_MIN(a, b);
	uint64_t high = PD_MAX(a, b);
	return c < low ? low : PD_MIN(high, c);
}

static int compare_keys(const void *left, const void *right)
{
	const struct pd_map_entry *a = left;
	const struct pd_map_entry *b = right;
	return PD_ORDER(a->key, b->key);
}

/** A quicksort that is done with many equal keys at once. None is below `least`. */
static void sort_from(struct pd_map_entry *pairs, size_t count, uint64_t least, size_t steps)
{
	for (; count > FEW && steps > 0; steps--) {
		uint64_t pivot = median_key(pairs, count);
		size_t front = partition(pairs, count, pivot == least ? pivot : pivot - 1);
		if (pivot != least)
			sort_from(pairs, front, least, steps - 1);
		least = pivot;
		pairs += front;
		count -= front;
	}
	if (count > FEW)
		qsort(pairs, count, sizeof(*pairs), compare_keys);
	else
		sort_few(pairs, count);
}

void pd_sort_pairs(struct pd_map_entry *pairs, size_t count)
{
	sort_from(pairs, count, 0, MAX_STEPS);
}

size_t pd_first_pair_from(const struct pd_map_entry *pairs, size_t count, uint64_t key)
{
	return pd_partition_point(i, count, pairs[i].key < key);
}
