/* A growing array. Declare one with PD_VECTOR(type); it starts zeroed. */
#pragma once

#include <stdlib.h>

#include "base/error.h"

#define PD_VECTOR(type)                                                                            \
	struct {                                                                                   \
		typeof(type) *items;                                                               \
		size_t count;                                                                      \
		size_t capacity;                                                                   \
	}

/** Makes room for `wanted` items in all. False, with the error set, when memory runs out. */
#define pd_reserve(vector, wanted, err)                                                            \
	((wanted) <= (vector)->capacity ||                                                         \
	 pd_grow(&(vector)->items, &(vector)->capacity, (wanted),                                  \
		 sizeof(typeof(*(vector)->items)), (err)))

/** Appends an item. False, with the error set, when memory runs out. */
#define pd_push(vector, item, err)                                                                 \
	(pd_reserve(vector, (vector)->count + 1, err) &&                                           \
	 ((vector)->items[(vector)->count] = (item), ++(vector)->count))

#define pd_each(item, vector)                                                                      \
	for (typeof(*(vector)->items) *(item) = (vector)->items;                                   \
	     (item) && (item) < (vector)->items + (vector)->count; (item)++)

#define pd_sort(vector, compare)                                                                   \
	((vector)->count ? qsort((vector)->items, (vector)->count,                                 \
				 sizeof(typeof(*(vector)->items)), (compare))                      \
			 : (void)0)

/** -1, 0 or 1, for comparison functions. */
#define PD_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

bool pd_grow(void *items_pointer, size_t *capacity, size_t wanted, size_t item_size,
	     struct pd_error *err);

/** Bytes that their holder owns; free(items) releases them. */
typedef PD_VECTOR(uint8_t) pd_buffer;

bool pd_append(pd_buffer *buffer, const void *data, size_t size, struct pd_error *err);
