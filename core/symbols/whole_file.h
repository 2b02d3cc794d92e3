/* Reading a listing or a compressed module into memory. */
#pragma once

#include "base/vector.h"

/**
 * Reads a file to its end, and closes it. For -1, and for a file that is unreadable or longer than
 * the limit, the buffer stays empty.
 */
bool pd_read_and_close(int fd, size_t limit, pd_buffer *buffer, struct pd_job *job);
