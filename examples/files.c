/* Saves a filter, then maps it: the way to serve one large filter from many processes. */
#include <scalebloom.h>
#include <stdio.h>

int main(void)
{
    const scalebloom_key keys[] = {{"alice", 5}, {"bob", 3}};
    scalebloom *filter = NULL, *mapped = NULL;
    scalebloom_error error;
    if (scalebloom_create_fixed(&filter, 2, 0.001, NULL, &error) != 0 ||
        scalebloom_add_many(filter, keys, 2, NULL, NULL) != 0 ||
        scalebloom_save(filter, "people.sbf", SCALEBLOOM_FORMAT_AUTO, &error) != 0 ||
        scalebloom_map(&mapped, "people.sbf", NULL, &error) != 0) {
        fprintf(stderr, "%s\n", error.message);
        scalebloom_free(filter);
        return 1;
    }
    printf("found %zu of 2\n", scalebloom_has_many(mapped, keys, 2, NULL));
    printf("adding: %s\n", scalebloom_strerror(scalebloom_add(mapped, "carol", 5)));
    scalebloom_free(mapped);
    scalebloom_free(filter);
    return 0;
}
