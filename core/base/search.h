/* Binary search. */
#pragma once

#include <stddef.h>

/**
 * The first index below `count` for which a condition is false, or `count`. The condition is an
 * expression in `index`, and is true of a prefix:
 *
 *	size_t smaller = pd_partition_point(i, count, numbers[i] < wanted);
 */
// NOLINTBEGIN(bugprone-macro-parentheses): `index` is a name to declare.
#define pd_partition_point(index, count, condition)                                                \
	({                                                                                         \
		size_t point_ = 0;                                                                 \
		for (size_t left_ = (count); left_; left_ /= 2) {                                  \
			size_t index = point_ + (left_ - 1) / 2;                                   \
			point_ = (condition) ? index + 1 : point_;                                 \
		}                                                                                  \
		point_;                                                                            \
	})
// NOLINTEND(bugprone-macro-parentheses)

/** The last item of a sorted vector whose member is at most the value. The first one's must be. */
#define pd_last_at_most(vector, member, value)                                                     \
	((vector)->items +                                                                         \
	 pd_partition_point(item_, (vector)->count, (vector)->items[item_].member <= (value)) - 1)
