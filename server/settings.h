/* The words with which a command asks for a new filter. */
#ifndef SERVER_SETTINGS_H
#define SERVER_SETTINGS_H

#include "value.h"

struct settings {
    scalebloom_options options;
    double rate;
    long long capacity, expansion; /* 0 and -1 until they are given */
    bool is_fixed, no_create;
};

#define DEFAULT_SETTINGS              \
    {                                 \
        .rate = 0.01, .expansion = -1 \
    }

/* These reply, and return false, NULL or 0, when they refuse. */
bool settings_take_rate(struct settings *settings, context *call, const string *word);
bool settings_take_capacity(struct settings *settings, context *call, const string *word);

/* Takes the words from `at`. For an insert, it gives the place of the first item. */
int settings_take(struct settings *settings, context *call, string **words, int at, int count,
                  bool is_insert);

scalebloom *settings_create(const struct settings *settings, context *call);

/* Takes the digits of a number from -2^63 to 2^64 - 1, in two's complement. */
bool parse_integer(const string *word, uint64_t *number, bool *is_negative);

#endif
