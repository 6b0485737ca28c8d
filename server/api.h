/* The part of the servers' module interface that we use. No package ships their header. */
#ifndef SERVER_API_H
#define SERVER_API_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct context context;
typedef struct string string;
typedef struct open_key open_key;
typedef struct stream stream;
typedef struct digest digest;
typedef int command_fn(context *call, string **words, int count);

enum {
    KEY_READ = 1,
    KEY_WRITE = 2,
    KEY_EMPTY = 0,
    POSTPONED_LENGTH = -1,
    HANDLES_IO_ERRORS = 1,
    SIGNALS_ITS_OWN_CHANGES = 2,
    HANDLES_ASYNC_LOAD = 4,
    HANDLES_SLOT_MIGRATION = 1 << 5, /* in Valkey */
    IS_REPLICA = 1 << 3,
    HAS_MAXMEMORY = 1 << 8,
    EVICTS = 1 << 9,
    IS_REPLICATED = 1 << 12,
    IS_LOADING = 1 << 13,
    IS_RESP3 = 1 << 22,
    GENERIC_OR_MODULE_EVENT = 1 << 2 | 1 << 13,
    CONFIG_IS_MEMORY = 1 << 7,
    /* How a command uses a key, for access lists. */
    READS = 1 << 0 | 1 << 4,
    CHANGES = 1 << 1 | 1 << 5,
    BEGINS_AT_INDEX = 2,
    FINDS_A_RANGE = 2
};

struct type_methods {
    uint64_t version;
    void *(*load)(stream *from, int version);
    void (*save)(stream *to, void *value);
    void (*rewrite)(stream *to, string *name, void *value);
    size_t (*memory)(const void *value);
    void (*digest)(digest *to, void *value);
    void (*free)(void *value);
    void *aux_load, *aux_save;
    int aux_triggers;
    size_t (*free_effort)(string *name, const void *value);
    void *unlink;
    void *(*copy)(string *from, string *to, const void *value);
    void *defrag;
};

struct key_spec {
    const char *notes;
    uint64_t flags;
    int how_it_begins;
    union {
        int index;
        struct {
            const char *word;
            int from;
        } keyword;
    } begin;
    int how_it_finds, last, step, limit;
};

struct command_info {
    const struct info_version {
        int version;
        size_t history_size, key_spec_size, argument_size;
    } * version;
    const char *summary, *complexity, *since;
    void *history;
    const char *tips;
    int arity;
    struct key_spec *key_specs;
    void *arguments;
};

/* clang-format off */
#define NEEDED_CALLS(X) \
    X(void, SetModuleAttribs, (context *, const char *, int, int)) \
    X(int, IsModuleNameBusy, (const char *)) \
    X(void, SetModuleOptions, (context *, int)) \
    X(void, Log, (context *, const char *, const char *, ...)) \
    X(int, CreateCommand, (context *, const char *, command_fn *, const char *, int, int, int)) \
    X(void *, GetCommand, (context *, const char *)) \
    X(int, SetCommandInfo, (void *, const struct command_info *)) \
    X(int, IsKeysPositionRequest, (context *)) \
    X(void, KeyAtPosWithFlags, (context *, int, int)) \
    X(int, RegisterNumericConfig, (context *, const char *, long long, unsigned, long long, \
        long long, long long (*)(const char *, void *), \
        int (*)(const char *, long long, void *, string **), void *, void *)) \
    X(int, LoadConfigs, (context *)) \
    X(int, GetContextFlags, (context *)) \
    X(int, GetSelectedDb, (context *)) \
    X(void *, GetServerInfo, (context *, const char *)) \
    X(unsigned long long, ServerInfoGetFieldUnsigned, (void *, const char *, int *)) \
    X(void, FreeServerInfo, (context *, void *)) \
    X(uint64_t, CreateTimer, (context *, long long, void (*)(context *, void *), void *)) \
    X(int, StopTimer, (context *, uint64_t, void **)) \
    X(void *, TryAlloc, (size_t)) \
    X(void *, Calloc, (size_t, size_t)) \
    X(size_t, MallocSize, (void *)) \
    X(void, Free, (void *)) \
    X(const char *, StringPtrLen, (const string *, size_t *)) \
    X(int, StringToLongLong, (const string *, long long *)) \
    X(int, StringToDouble, (const string *, double *)) \
    X(void *, CreateDataType, (context *, const char *, int, struct type_methods *)) \
    X(open_key *, OpenKey, (context *, string *, int)) \
    X(void, CloseKey, (open_key *)) \
    X(int, KeyType, (open_key *)) \
    X(void *, ModuleTypeGetType, (open_key *)) \
    X(void *, ModuleTypeGetValue, (open_key *)) \
    X(int, ModuleTypeSetValue, (open_key *, void *, void *)) \
    X(int, SignalModifiedKey, (context *, string *)) \
    X(int, NotifyKeyspaceEvent, (context *, int, const char *, string *)) \
    X(int, Replicate, (context *, const char *, const char *, ...)) \
    X(int, ReplicateVerbatim, (context *)) \
    X(int, WrongArity, (context *)) \
    X(int, ReplyWithError, (context *, const char *)) \
    X(int, ReplyWithSimpleString, (context *, const char *)) \
    X(int, ReplyWithStringBuffer, (context *, const char *, size_t)) \
    X(int, ReplyWithLongLong, (context *, long long)) \
    X(int, ReplyWithDouble, (context *, double)) \
    X(int, ReplyWithBool, (context *, int)) \
    X(int, ReplyWithNull, (context *)) \
    X(int, ReplyWithArray, (context *, long)) \
    X(int, ReplyWithMap, (context *, long)) \
    X(void, SaveUnsigned, (stream *, uint64_t)) \
    X(uint64_t, LoadUnsigned, (stream *)) \
    X(void, SaveStringBuffer, (stream *, const char *, size_t)) \
    X(char *, LoadStringBuffer, (stream *, size_t *)) \
    X(int, IsIOError, (stream *)) \
    X(void, LogIOError, (stream *, const char *, const char *, ...)) \
    X(void, EmitAOF, (stream *, const char *, const char *, ...)) \
    X(void, DigestAddStringBuffer, (digest *, const char *, size_t)) \
    X(void, DigestAddLongLong, (digest *, long long)) \
    X(void, DigestEndSequence, (digest *))

/* Redis 7.0 lacks these, and only Valkey has the first. */
#define OPTIONAL_CALLS(X) \
    X(int, MustObeyClient, (context *)) \
    X(void *, TryCalloc, (size_t, size_t)) \
    X(int, AddACLCategory, (context *, const char *)) \
    X(int, SetCommandACLCategories, (void *, const char *))
/* clang-format on */

extern struct api {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member */
#define MEMBER(result, name, parameters) result(*name) parameters;
    NEEDED_CALLS(MEMBER)
    OPTIONAL_CALLS(MEMBER)
#undef MEMBER
} api;

/* Returns false if the server lacks a call that is needed. */
bool api_bind(context *call);

/* Compares a command's word with an upper-case one, in any case. */
bool word_is(const string *word, const char *name);

/* Gives `is_sound`, and replies with the error if that is false. */
static inline bool check(context *call, bool is_sound, const char *error)
{
    if (!is_sound)
        api.ReplyWithError(call, error);
    return is_sound;
}

/* Replies with an error, whose control characters become spaces. Returns 0, as a command does. */
int reply_error(context *call, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
