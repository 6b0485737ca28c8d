/* A sealed filter's part of a native file. Its shape is in the header, and then come:
 *
 *   the hash's name | the body | trailer: the body's checksum */
#ifndef SBF_SEALED_NATIVE_H
#define SBF_SEALED_NATIVE_H

#include "sealed/sealed.h"

/* As in struct sbf_kind. */
uint64_t sbf_sealed_native_size(const scalebloom *filter);
int sbf_sealed_write(struct sbf_writer *writer, scalebloom_error *error);
int sbf_sealed_read(struct sbf_reader *reader);

#endif
