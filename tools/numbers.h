/* Numbers as people type them. Each call ends the program, naming `option`, on any other text. */
#ifndef NUMBERS_H
#define NUMBERS_H

#include <stdint.h>

/* A whole number: 1000, 10k, 2.5M, 1G, 1T or 1e7. The suffixes are powers of 1000. */
uint64_t parse_count(const char *option, const char *text, uint64_t least, uint64_t most);

/* 0.01, 1e-2 or 1%, strictly between `above` and `below`. */
double parse_real(const char *option, const char *text, double above, double below);

#endif
