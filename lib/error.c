#include "error.h"

#include <stdarg.h>
#include <stdio.h>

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

const char *scalebloom_strerror(int code)
{
    static const char *const texts[] = {
        [SCALEBLOOM_OK] = "success",
        [-SCALEBLOOM_EINVAL] = "invalid argument",
        [-SCALEBLOOM_ENOMEM] = "out of memory",
        [-SCALEBLOOM_ELIMIT] = "past a limit on memory, stages or the hash's width",
        [-SCALEBLOOM_EMISMATCH] = "settings, hash or format do not match",
        [-SCALEBLOOM_ERATE] = "the union would pass the rate allowed",
        [-SCALEBLOOM_EREADONLY] = "the filter is a read-only view",
        [-SCALEBLOOM_EIO] = "input or output failed",
        [-SCALEBLOOM_ETRUNCATED] = "the input is shorter or longer than it says",
        [-SCALEBLOOM_ECHECKSUM] = "the input is damaged",
        [-SCALEBLOOM_EVERSION] = "the input's version is unknown to this release",
        [-SCALEBLOOM_EFORMAT] = "the input is not a filter in a known format",
        [-SCALEBLOOM_ECORRUPT] = "the input describes an impossible filter",
        [-SCALEBLOOM_ENOTSUP] = "not supported by this build or CPU",
        [-SCALEBLOOM_ESPACE] = "the buffer is too small",
    };
    return code <= 0 && code > -(int)SBF_LENGTH(texts) ? texts[-code] : "unknown error";
}
