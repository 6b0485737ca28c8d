/* Handing a filter or a source to the format that `format`, a scalebloom_format, stands for. */
#ifndef SBF_DISPATCH_H
#define SBF_DISPATCH_H

#include "core/format.h"

/* NULL for a number that is no format's. */
const char *sbf_format_name(int format);

/* The format that the source's first bytes show, or else the first that they fit, or an error. */
int sbf_format_guess(struct sbf_source *source, scalebloom_error *error);

int sbf_format_read(scalebloom **out, struct sbf_source *source, int format,
                    const struct sbf_options *options, scalebloom_error *error);

typedef int sbf_read_source_fn(scalebloom **out, struct sbf_source *source, int format,
                               const struct sbf_options *options, scalebloom_error *error);

/* Has `read_source` read a file that was just opened, and gives the bytes that it took. */
int sbf_format_read_file(scalebloom **out, int file, sbf_read_source_fn *read_source, int format,
                         const struct sbf_options *options, uint64_t *size,
                         scalebloom_error *error);

int sbf_format_view(scalebloom **out, const void *bytes, size_t size, bool is_draft,
                    const struct sbf_options *options, scalebloom_error *error);
int sbf_format_measure(const scalebloom *filter, int format, uint64_t *size,
                       scalebloom_error *error);
int sbf_format_write(const scalebloom *filter, int format, struct sbf_sink sink,
                     scalebloom_error *error);

#endif
