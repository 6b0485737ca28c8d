#include "memory.h"

enum {
    /* Asking for the server's figures is slow, and it refuses writes by itself once it is full. */
    LEAST_CHECKED = 64 << 10
};

long long memory_cap;

/* A thread of the server's frees values in the background, and has its own. */
static _Thread_local struct {
    bool is_limited, insists, has_moved;
    context *call;
    size_t held;
    const char *refusal;
} account;

bool is_replay(context *call)
{
    /* Only that call tells that Valkey is taking over a slot from another node. */
    return api.GetContextFlags(call) & (IS_LOADING | (call ? IS_REPLICATED : IS_REPLICA)) ||
           (call && api.MustObeyClient && api.MustObeyClient(call));
}

static bool passes_maxmemory(context *call, size_t held, size_t more)
{
    int flags = api.GetContextFlags(call);
    if (!(flags & HAS_MAXMEMORY))
        return false;
    void *figures = api.GetServerInfo(NULL, "memory");
    unsigned long long most = api.ServerInfoGetFieldUnsigned(figures, "maxmemory", NULL),
                       used = api.ServerInfoGetFieldUnsigned(figures, "used_memory", NULL);
    api.FreeServerInfo(NULL, figures);
    /* A cache is always full, and makes room afterwards. One filter must not be all that it has. */
    return used + more > most && !(flags & EVICTS && held + more <= most / 2);
}

bool memory_is_short(context *call, size_t more)
{
    return passes_maxmemory(call, SIZE_MAX - more, more);
}

const char *memory_refusal(context *call, size_t held, size_t more)
{
    const unsigned long long cap = (unsigned long long)memory_cap;
    const char *refusal = more > cap || held > cap - more
                              ? "ERR the filter would pass scalebloom.max-filter-size"
                          : more >= LEAST_CHECKED && passes_maxmemory(call, held, more)
                              ? "OOM the filter would take the server past 'maxmemory'"
                              : NULL;
    return refusal && !is_replay(call) ? refusal : NULL;
}

void memory_limit(context *call, size_t held)
{
    account.is_limited = true;
    account.call = call;
    account.held = held;
    account.refusal = NULL;
}

const char *memory_unlimit(void)
{
    const char *refusal = account.is_limited ? account.refusal : NULL;
    account.is_limited = false;
    return refusal;
}

void memory_insist(bool insists)
{
    account.insists = insists;
}

bool memory_has_moved(void)
{
    bool has_moved = account.has_moved;
    account.has_moved = false;
    return has_moved;
}

static bool may_take(size_t size)
{
    const char *refusal =
        account.is_limited ? memory_refusal(account.call, account.held, size) : NULL;
    account.refusal = refusal ? refusal : account.refusal;
    return !refusal;
}

static void *taken(void *block)
{
    account.held += block ? api.MallocSize(block) : 0;
    account.has_moved = true;
    return block;
}

void *memory_take(size_t size)
{
    return may_take(size) ? taken(account.insists ? api.Calloc(1, size) : api.TryAlloc(size))
                          : NULL;
}

static void *take_zeroed(size_t count, size_t size)
{
    if (!may_take(count * size))
        return NULL;
    if (api.TryCalloc)
        return taken(api.TryCalloc(count, size));
    /* Calloc ends the server if it fails, so the size is tried first. */
    void *trial = api.TryAlloc(count * size);
    api.Free(trial);
    return trial ? taken(api.Calloc(count, size)) : NULL;
}

void memory_free(void *block)
{
    size_t size = block ? api.MallocSize(block) : 0;
    account.held -= size < account.held ? size : account.held;
    account.has_moved = true;
    api.Free(block);
}

const scalebloom_allocator memory_allocator = {.size = sizeof memory_allocator,
                                               .plain_malloc = memory_take,
                                               .plain_free = memory_free,
                                               .plain_calloc = take_zeroed};
