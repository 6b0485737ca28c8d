/* A filter tells who is on a list, so a file that is made from others is no more open than they. */
#ifndef PRIVACY_H
#define PRIVACY_H

/* If there is no file at `path`, makes an empty one that only those may use who may use all of
 * `inputs`, which end with NULL. A save keeps that access. If none comes, the file is removed when
 * the program ends. */
void privacy_prepare_output(const char *path, char *const *inputs);

#endif
