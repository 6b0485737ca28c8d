/* info: a filter's settings and stages, for people and for scripts. The one text that comes from
 * the file is the hash's name, which the library keeps to printable ASCII. */
#include "commands/commands.h"
#include "common/numbers.h"
#include "common/report.h"
#include "store/store.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static scalebloom_stage_info stage_of(const scalebloom *filter, size_t index)
{
    scalebloom_stage_info stage = {.size = sizeof stage};
    scalebloom_get_stage_info(filter, index, &stage);
    return stage;
}

static void print_stages(const scalebloom *filter)
{
    static const char full[] = "####################", empty[] = "....................";
    printf("\n%5s %10s %10s %10s %6s %9s  %s\n", "stage", "keys", "capacity", "size", "hashes",
           "target", "bits set");
    for (size_t i = 0; i < scalebloom_stages(filter); i++) {
        scalebloom_stage_info stage = stage_of(filter, i);
        int marks = (int)lround(stage.fill * (sizeof full - 1));
        printf("%5zu %10" PRIu64 " %10" PRIu64 " %10s %6" PRIu32 " %9.3g  %.*s%s %2.0f%%\n", i,
               stage.count, stage.capacity, size_text((double)stage.bits / 8).text, stage.hashes,
               stage.target, marks, full, empty + marks, 100 * stage.fill);
    }
}

static void print_window(const scalebloom_info *info)
{
    if (info->flags & SCALEBLOOM_UNIX_TIME)
        printf("window      %s\ntime        %s\n", duration_text(info->window).text,
               time_text(info->time).text);
    else
        printf("window      %" PRIu64 "\ntime        %" PRIu64 "\n", info->window, info->time);
}

static void print_text(const scalebloom *filter)
{
    scalebloom_info info = store_info(filter);
    printf("format      %s\n", scalebloom_format_name((int)info.format));
    if (info.journal_bytes)
        printf("journal     %s\n", size_text((double)info.journal_bytes).text);
    printf("kind        %s%s\n", info.kind, info.flags & SCALEBLOOM_REMOVABLE ? ", removable" : "");
    printf("scheme      %s\n", scalebloom_scheme_name((int)info.scheme));
    if (info.window)
        print_window(&info);
    printf("hash        %s, %" PRIu32 " bits, seed %" PRIu64 "\n", info.hash_name, info.hash_bits,
           scalebloom_seed(filter));
    if (info.key_type)
        printf("key type    %s\n", key_type_name((int)info.key_type));
    printf("n           %" PRIu64 "\n", info.n);
    if (scalebloom_epsilon(filter) > 0)
        printf("epsilon     %.15g\n", scalebloom_epsilon(filter));
    if (scalebloom_growth(filter) > 0)
        printf("growth      %.15g\ntightening  %.15g\n", scalebloom_growth(filter),
               scalebloom_tightening(filter));
    printf("shards      %" PRIu32 "\n", info.shards);
    bool has_stages =
        info.scheme != SCALEBLOOM_SCHEME_TABLE && info.scheme != SCALEBLOOM_SCHEME_SEALED;
    bool sharded = info.shards > 1 && has_stages;
    printf("keys        %" PRIu64 "%s %" PRIu64 "%s\n", scalebloom_count(filter),
           sharded ? ", with room for" : " of", scalebloom_capacity(filter),
           sharded ? " from each shard" : "");
    printf("size        %s, %.1f bits a key when full\n",
           size_text((double)scalebloom_bits(filter) / 8).text,
           scalebloom_bits_per_key(filter) / (sharded ? info.shards : 1));
    printf("rate        %.3g\n", scalebloom_rate(filter));
    if (has_stages)
        print_stages(filter);
}

#ifdef SBF_INTEROP
#include <jansson.h>

static json_int_t whole(uint64_t number)
{
    return number < INT64_MAX ? (json_int_t)number : INT64_MAX;
}

/* A setting that the filter lacks is null. */
static json_t *setting(double value)
{
    return value > 0 ? json_real(value) : json_null();
}

static json_t *stages_as_json(const scalebloom *filter)
{
    json_t *stages = json_array();
    for (size_t i = 0; i < scalebloom_stages(filter); i++) {
        scalebloom_stage_info stage = stage_of(filter, i);
        json_t *row = json_pack("{sI sI sI sI so sf sf}", "count", whole(stage.count), "capacity",
                                whole(stage.capacity), "bits", whole(stage.bits), "hashes",
                                whole(stage.hashes), "target", setting(stage.target), "fill",
                                stage.fill, "rate", stage.rate);
        if (json_array_append_new(stages, row) != 0)
            die("out of memory");
    }
    return stages;
}

static void print_json(const scalebloom *filter)
{
    scalebloom_info info = store_info(filter);
    /* The seed is a string, since most readers of JSON would round 64 bits. */
    json_t *root = json_pack(
        "{ss ss ss sb ss sI so sI so so so sI sI sI sI sf sf sb so so sb sI ss? so}", "format",
        scalebloom_format_name((int)info.format), "kind", info.kind, "scheme",
        scalebloom_scheme_name((int)info.scheme), "growing", (int)info.growing, "hash",
        info.hash_name, "hash_bits", whole(info.hash_bits), "seed",
        json_sprintf("%" PRIu64, scalebloom_seed(filter)), "n", whole(info.n), "epsilon",
        setting(scalebloom_epsilon(filter)), "growth", setting(scalebloom_growth(filter)),
        "tightening", setting(scalebloom_tightening(filter)), "shards", whole(info.shards), "count",
        whole(scalebloom_count(filter)), "capacity", whole(scalebloom_capacity(filter)), "bits",
        whole(scalebloom_bits(filter)), "bits_per_key", scalebloom_bits_per_key(filter), "rate",
        scalebloom_rate(filter), "removable", (info.flags & SCALEBLOOM_REMOVABLE) != 0, "window",
        info.window ? json_integer(whole(info.window)) : json_null(), "time",
        info.window ? json_integer(whole(info.time)) : json_null(), "unix_time",
        (info.flags & SCALEBLOOM_UNIX_TIME) != 0, "journal_bytes", whole(info.journal_bytes),
        "key_type", info.key_type ? key_type_name((int)info.key_type) : NULL, "stages",
        stages_as_json(filter));
    char *text = json_dumps(root, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    if (!text)
        die("out of memory");
    puts(text);
    free(text);
    json_decref(root);
}
#else
static void print_json(const scalebloom *filter)
{
    (void)filter;
    refuse_unbuilt("--json", "--disable-interop");
}
#endif

int run_info(const struct arguments *arguments)
{
    scalebloom *filter = store_load(arguments->operands[0], arguments);
    store_set_time(filter, arguments->operands[0]);
    (GIVEN(arguments, JSON) ? print_json : print_text)(filter);
    scalebloom_free(filter);
    return EXIT_SUCCESS;
}
