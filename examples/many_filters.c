/* Finds which of 5,000 files may hold a key, and hashes that key only once. */
#include <scalebloom.h>
#include <stdio.h>

enum {
    FILES = 5000,
    KEYS_EACH = 100
};

int main(void)
{
    /* Every filter can give a false positive, so the rate is well below one in their number. */
    static scalebloom *filters[FILES];
    for (int file = 0; file < FILES; file++) {
        scalebloom_error error;
        if (scalebloom_create_fixed(&filters[file], KEYS_EACH, 1e-5, NULL, &error) != 0) {
            fprintf(stderr, "%s\n", error.message);
            return 1;
        }
        char key[32];
        for (int i = 0; i < KEYS_EACH; i++)
            scalebloom_add(filters[file], key, (size_t)sprintf(key, "id-%d", file * KEYS_EACH + i));
    }

    scalebloom_digest digest;
    scalebloom_hash(filters[0], "id-123456", 9, &digest);
    for (int file = 0; file < FILES; file++)
        if (scalebloom_has_digest(filters[file], digest))
            printf("look in file %d\n", file);

    for (int file = 0; file < FILES; file++)
        scalebloom_free(filters[file]);
    return 0;
}
