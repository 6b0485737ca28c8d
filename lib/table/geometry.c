#include "table/geometry.h"

#include "base/error.h"
#include "base/limits.h"

#include <inttypes.h>
#include <math.h>

enum {
    /* Slots start wide enough for this many doublings. A shard has fewer to go, and every bit of a
     * slot is paid for in each shard. */
    PLANNED_DOUBLINGS = 24,
    PLANNED_DOUBLINGS_OF_A_SHARD = 12,
    LOAD_UNIT = 64
};

/* No doubling spends more than this share of what is left, so something always is. */
static const double largest_share = 0.25;

/* The entries a home, in 64ths, at which buckets of 9 to 16 slots grow. Higher loads would spill
 * more, and lower ones would take more than 23 bits a key just after a step. */
static const uint16_t loads[SBF_MAX_SLOTS - SBF_MIN_SLOTS + 1] = {477, 525, 573, 621,
                                                                  672, 728, 788, 851};

size_t sbf_block_size(struct sbf_geometry geometry)
{
    size_t bucket = sbf_head_stride(geometry) + sbf_tail_stride(geometry);
    return (size_t)sbf_round_up((sbf_homes(geometry) + 1) * bucket + (size_t)2 * SBF_PART_PADDING,
                                SBF_LINE);
}

uint32_t sbf_entry_limit(struct sbf_geometry geometry)
{
    return sbf_homes(geometry) * loads[geometry.slots - SBF_MIN_SLOTS] / LOAD_UNIT;
}

static struct sbf_geometry widest(struct sbf_geometry geometry)
{
    geometry.slots = SBF_MAX_SLOTS;
    return geometry;
}

static bool too_large(struct sbf_geometry geometry)
{
    return geometry.home_bits > sbf_limits.part_home_bits ||
           sbf_block_size(widest(geometry)) > sbf_limits.part_bytes;
}

double sbf_most_spent(struct sbf_geometry geometry, const struct sbf_demand *demand)
{
    double room = fmax((double)sbf_entry_limit(widest(geometry)) - (double)demand->entries, 1);
    /* An entry that is cut to the full length covers at most as much more as a new one does. */
    double cut = demand->longest > sbf_full_length(geometry) ? (double)demand->entries : 0;
    return ldexp(room + cut, geometry.depth - (int)sbf_full_length(geometry)) +
           ldexp(room, geometry.depth - (int)demand->hash_bits);
}

static bool lasts_as_planned(int width, const struct sbf_demand *demand)
{
    double added_a_home = loads[SBF_MAX_SLOTS - SBF_MIN_SLOTS] / (2.0 * LOAD_UNIT);
    double doublings = demand->sharded ? PLANNED_DOUBLINGS_OF_A_SHARD : PLANNED_DOUBLINGS;
    return ldexp(added_a_home * doublings, SBF_MARK_BITS - width) <= demand->allowance;
}

bool sbf_allowance_fits(const struct sbf_demand *demand)
{
    return lasts_as_planned(SBF_MAX_WIDTH, demand);
}

int sbf_choose_width(struct sbf_geometry *geometry, const struct sbf_demand *demand,
                     scalebloom_error *error)
{
    while (geometry->width < SBF_MAX_WIDTH && !lasts_as_planned(geometry->width, demand))
        geometry->width++;
    while (sbf_most_spent(*geometry, demand) > demand->left * largest_share) {
        if (geometry->width == SBF_MAX_WIDTH)
            return SBF_FAIL(error, SCALEBLOOM_ELIMIT,
                            "%s of %" PRIu32 " bits is too narrow for more keys at the rate of "
                            "%.3g that is left",
                            demand->hash_bits < sbf_full_length(*geometry) ? "a hash" : "a slot",
                            demand->hash_bits < sbf_full_length(*geometry) ? demand->hash_bits
                                                                           : SBF_MAX_WIDTH,
                            demand->left);
        geometry->width++;
    }
    return 0;
}

int sbf_plan_part(struct sbf_geometry *geometry, uint64_t room, const struct sbf_demand *demand,
                  scalebloom_error *error)
{
    geometry->home_bits = SBF_MIN_HOME_BITS;
    while (geometry->home_bits < sbf_limits.part_home_bits &&
           sbf_entry_limit(widest(*geometry)) < room)
        geometry->home_bits++;
    geometry->slots = SBF_MIN_SLOTS;
    while (geometry->slots < SBF_MAX_SLOTS && sbf_entry_limit(*geometry) < room)
        geometry->slots++;
    geometry->width = SBF_HEAD_BITS;
    return sbf_choose_width(geometry, demand, error);
}

static int fail_too_deep(scalebloom_error *error)
{
    return SBF_FAIL(error, SCALEBLOOM_ELIMIT, "so many keys are past a table's limit of 2^%d parts",
                    SBF_MAX_DEPTH);
}

int sbf_plan_parts(struct sbf_geometry *geometry, uint64_t room, struct sbf_demand demand,
                   scalebloom_error *error)
{
    for (geometry->depth = 0; geometry->depth <= SBF_MAX_DEPTH; geometry->depth++) {
        int status = sbf_plan_part(geometry, room, &demand, NULL);
        if (sbf_entry_limit(*geometry) >= room && (status || !too_large(*geometry)))
            return sbf_plan_part(geometry, room, &demand, error);
        room -= room / 2;
        demand.entries /= 2;
    }
    return fail_too_deep(error);
}

double sbf_least_left(struct sbf_demand demand)
{
    struct sbf_geometry geometry = {0};
    demand.allowance = 0;
    demand.left = INFINITY;
    sbf_plan_parts(&geometry, demand.entries, demand, NULL);
    demand.entries >>= geometry.depth;
    return sbf_most_spent(geometry, &demand) / largest_share;
}

int sbf_plan_growth(struct sbf_geometry *geometry, struct sbf_demand demand,
                    scalebloom_error *error)
{
    if (geometry->slots < SBF_MAX_SLOTS) {
        geometry->slots++;
        return 0;
    }
    struct sbf_geometry old = *geometry;
    geometry->home_bits++;
    geometry->slots = SBF_MIN_SLOTS;
    /* One bit of each entry moves into its home, so a slot can lose that one and cut none short. */
    geometry->width = (uint8_t)(old.width - (old.width > SBF_HEAD_BITS));
    int status = sbf_choose_width(geometry, &demand, error);
    if (status || !too_large(*geometry))
        return status;
    geometry->home_bits = old.home_bits;
    return ++geometry->depth > SBF_MAX_DEPTH ? fail_too_deep(error) : 0;
}
