/* Filling in the caller's scalebloom_error, which may be NULL. */
#ifndef SBF_ERROR_H
#define SBF_ERROR_H

#include "base/compiler.h"
#include "scalebloom.h"

void sbf_error_set(scalebloom_error *error, int code, const char *text, ...) SBF_PRINTF(3, 4);

/* Sets the error and yields its code. A macro, so that analysers see that the result is not 0. */
#define SBF_FAIL(error, code, ...) (sbf_error_set((error), (code), __VA_ARGS__), (code))

#define SBF_FAIL_NULL(error, name) SBF_FAIL(error, SCALEBLOOM_EINVAL, "%s is NULL", name)

#define SBF_FAIL_NO_INTEROP(error, name, kind)                                                \
    SBF_FAIL(error, SCALEBLOOM_ENOTSUP, "the %s %s is not in this build (--disable-interop)", \
             name, kind)

#define SBF_FAIL_CORRUPT(error, ...) \
    SBF_FAIL(error, SCALEBLOOM_ECORRUPT, "invalid contents: " __VA_ARGS__)

/* A code in a few words. */
const char *sbf_error_text(int code);

/* Sets EIO, with `doing` and the system's words for `number`. */
void sbf_error_set_system(scalebloom_error *error, const char *doing, int number);
#define SBF_FAIL_SYSTEM(error, doing, number) \
    (sbf_error_set_system(error, doing, number), SCALEBLOOM_EIO)

/* Puts "context: " before the message of an error that is set, and gives it this code. The start
 * of a long context is dropped, so that the cause always fits. */
void sbf_error_wrap(scalebloom_error *error, int code, const char *context);

/* Says in an error that is set which of many filters it is about. */
void sbf_error_about_input(scalebloom_error *error, int code, size_t index);

/* Names the path in the error if `status` is one, and returns `status`. */
static inline int sbf_error_about(scalebloom_error *error, int status, const char *path)
{
    if (status)
        sbf_error_wrap(error, status, path);
    return status;
}

#endif
