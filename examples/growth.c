/* Gives the same keys to a chain and a table, and draws both as they grow. */
#define _POSIX_C_SOURCE 200809L
#include <scalebloom.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

/* The bar has one mark for every three bits a key. */
static void draw(const scalebloom *filter, long keys)
{
    double bits = (double)scalebloom_bits(filter) / (double)keys;
    printf("   [");
    for (int i = 0; i < 14; i++)
        putchar(i < bits / 3 - 0.5 ? '#' : '.');
    printf("] %4.1f %5.2f%%", bits, 100 * scalebloom_rate(filter));
}

int main(void)
{
    scalebloom_options options = SCALEBLOOM_OPTIONS_INIT;
    options.scheme = SCALEBLOOM_SCHEME_TABLE;
    scalebloom *chain = NULL, *table = NULL;
    scalebloom_error error;
    if (scalebloom_create(&chain, 1000, 0.01, NULL, &error) != 0 ||
        scalebloom_create(&table, 1000, 0.01, &options, &error) != 0) {
        fprintf(stderr, "%s\n", error.message);
        scalebloom_free(chain);
        return 1;
    }
    puts("   keys stages   chain            bits   rate   table            bits   rate");
    for (long keys = 1, next_row = 10000; keys <= 600000; keys++) {
        char key[32];
        size_t size = (size_t)sprintf(key, "key-%ld", keys);
        if (scalebloom_add(chain, key, size) < 0 || scalebloom_add(table, key, size) < 0)
            return 1;
        if (keys < next_row)
            continue;
        next_row += next_row / 2;
        printf("%7ld %6zu", keys, scalebloom_stages(chain));
        draw(chain, keys);
        draw(table, keys);
        putchar('\n');
        if (isatty(STDOUT_FILENO))
            nanosleep(&(struct timespec){0, 200000000}, NULL);
    }
    scalebloom_free(chain);
    scalebloom_free(table);
    return 0;
}
