/* The server's memory, and the limits on it: maxmemory, and the cap on one filter.
 *
 * The limits are only for clients. What a primary or a stored file has, this server must take. */
#ifndef SERVER_MEMORY_H
#define SERVER_MEMORY_H

#include "api.h"

#include <scalebloom.h>

extern const scalebloom_allocator memory_allocator;
extern long long memory_cap;

/* Whether the call replays what a primary or a log has. Without a call: whether the server does. */
bool is_replay(context *call);

/* Allocations between these two are refused past the limits, for a filter that has `held` bytes
 * already. `call` may be NULL. The second gives an error's text if one was refused, or else NULL.
 */
void memory_limit(context *call, size_t held);
const char *memory_unlimit(void);

/* Gives an error's text if a filter of `held` bytes may not take `more`, or else NULL. */
const char *memory_refusal(context *call, size_t held, size_t more);

/* Whether this much more would pass maxmemory, with no key evicted for it. */
bool memory_is_short(context *call, size_t more);

/* While this is on, an allocation that fails ends the process, as the server's own do. */
void memory_insist(bool insists);

/* Whether anything has been allocated or freed since this was last asked. */
bool memory_has_moved(void);

void *memory_take(size_t size);
void memory_free(void *block);

#endif
