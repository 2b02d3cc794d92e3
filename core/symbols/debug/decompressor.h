/* Expands a compressed ELF section from its start, a piece at a time. */
#pragma once

#include "base/source.h"

struct pd_decompressor;

/** Reads zlib's format, or else zstd's. The source must outlive it. NULL when memory runs out. */
struct pd_decompressor *pd_decompressor_create(const struct pd_source *source,
					       struct pd_extent stored, bool is_zlib,
					       struct pd_error *err);
void pd_decompressor_destroy(struct pd_decompressor *decompressor);

/** How many bytes it has given so far. */
uint64_t pd_decompressed_size(const struct pd_decompressor *decompressor);

/** Gives exactly the next `size` bytes, or fails for good. */
bool pd_decompress(struct pd_decompressor *decompressor, uint8_t *to, uint32_t size,
		   struct pd_error *err);
