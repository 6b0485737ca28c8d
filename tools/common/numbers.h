/* Numbers as people type and read them. Parsing ends the program, naming `option`, on any other
 * text. */
#ifndef NUMBERS_H
#define NUMBERS_H

#include <stddef.h>
#include <stdint.h>

/* A whole number: 1000, 10k, 2.5M, 1G, 1T or 1e7. The suffixes are powers of 1000. */
uint64_t parse_count(const char *option, const char *text, uint64_t least, uint64_t most);

/* 0.01, 1e-2 or 1%, strictly between `above` and `below`. */
double parse_real(const char *option, const char *text, double above, double below);

/* Bytes: 4096, 64k, 1.5G or 2GiB, in powers of 1024, or 2GB in powers of 1000. */
size_t parse_size(const char *option, const char *text);

/* Whole seconds: 90, 90s, 15m, 24h, 7d or 2w. */
uint64_t parse_duration(const char *option, const char *text);

struct number_text {
    char text[32];
};
struct number_text size_text(double bytes);
struct number_text duration_text(uint64_t seconds);
struct number_text time_text(uint64_t time); /* from Unix time */

#endif
