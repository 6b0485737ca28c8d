/* This selects POSIX's strerror_r rather than GNU's, whatever the builder's flags ask for. */
#undef _GNU_SOURCE

#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void sbf_error_set(scalebloom_error *error, int code, const char *text, ...)
{
    if (!error)
        return;
    va_list arguments;
    va_start(arguments, text);
    (void)vsnprintf(error->message, sizeof error->message, text, arguments);
    va_end(arguments);
    error->code = code;
    error->system_errno = 0;
    /* Paths and quoted input may hold anything, and the message is one line. */
    for (char *c = error->message; *c; c++)
        if ((unsigned char)*c < ' ' || *c == '\x7f')
            *c = '?';
}

void sbf_error_set_system(scalebloom_error *error, const char *doing, int number)
{
    if (!error)
        return;
    char words[128];
    if (strerror_r(number, words, sizeof words) != 0)
        (void)snprintf(words, sizeof words, "error %d", number);
    sbf_error_set(error, SCALEBLOOM_EIO, "cannot %s: %s", doing, words);
    error->system_errno = number;
}

void sbf_error_wrap(scalebloom_error *error, int code, const char *context)
{
    enum {
        PUNCTUATION = sizeof "...: ",
        LEAST_CONTEXT = 48
    };
    if (!error)
        return;
    scalebloom_error cause = *error;
    size_t taken =
        sbf_at_most(strlen(cause.message) + PUNCTUATION, sizeof cause.message - LEAST_CONTEXT);
    size_t length = strlen(context);
    size_t dropped = length - sbf_at_most(length, sizeof cause.message - taken);
    sbf_error_set(error, code, "%s%s: %s", dropped ? "..." : "", context + dropped, cause.message);
    error->system_errno = cause.system_errno;
}

void sbf_error_about_input(scalebloom_error *error, int code, size_t index)
{
    char context[40];
    (void)snprintf(context, sizeof context, "filter %zu", index + 1);
    sbf_error_wrap(error, code, context);
}

const char *sbf_error_text(int code)
{
    static const char *const texts[] = {
        [SCALEBLOOM_OK] = "success",
        [-SCALEBLOOM_EINVAL] = "invalid argument",
        [-SCALEBLOOM_ENOMEM] = "out of memory",
        [-SCALEBLOOM_ELIMIT] = "past a limit on memory, size or the hash's width",
        [-SCALEBLOOM_EMISMATCH] = "settings, hash or format do not match",
        [-SCALEBLOOM_ERATE] = "the union would pass the rate allowed",
        [-SCALEBLOOM_EREADONLY] = "the filter is a read-only view, or sealed",
        [-SCALEBLOOM_EIO] = "input or output failed",
        [-SCALEBLOOM_ETRUNCATED] = "the input is shorter or longer than it says",
        [-SCALEBLOOM_ECHECKSUM] = "the input is damaged",
        [-SCALEBLOOM_EVERSION] = "the input's version is unknown to this release",
        [-SCALEBLOOM_EFORMAT] = "the input is not a filter in a known format",
        [-SCALEBLOOM_ECORRUPT] = "the input describes an impossible filter",
        [-SCALEBLOOM_ENOTSUP] = "not supported by this kind of filter, build or CPU",
        [-SCALEBLOOM_ESPACE] = "the buffer is too small",
        [-SCALEBLOOM_EBUSY] = "another writer has the file",
    };
    return code <= 0 && code > -(int)SBF_LENGTH(texts) ? texts[-code] : "unknown error";
}
