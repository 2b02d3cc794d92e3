/* Sorting pairs of numbers by key: in place, and with no call for each comparison. */
#pragma once

#include "base/map.h"

/** Pairs with equal keys come out in no particular order. */
void pd_sort_pairs(struct pd_map_entry *pairs, size_t count);

/** The index of the first sorted pair whose key is at least this one, or count. */
size_t pd_first_pair_from(const struct pd_map_entry *pairs, size_t count, uint64_t key);
