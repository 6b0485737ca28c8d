/* How many more keys a chain or a fixed filter surely takes. */
#include "chain/plan.h"
#include "chain/run.h"

/* The keys that a fixed filter takes before it has passed both `fit` keys and the rate. */
static uint64_t room_within(const scalebloom *filter, uint64_t fit, double rate)
{
    struct sbf_stage stage = *sbf_stages_of(filter).at;
    uint64_t count = stage.count, too_many = SBF_MAX_STAGE;
    /* The search is made only near the end, and a lower figure will do before that. */
    while (rate > 0 && count + SBF_RUN >= fit && fit + 1 < too_many) {
        stage.count = fit + (too_many - fit) / 2;
        if (sbf_bloom_of(filter->settings.scheme)->expected_rate(&stage) <= rate)
            fit = stage.count;
        else
            too_many = stage.count;
    }
    return fit > count ? fit - count : 0;
}

uint64_t sbf_room_before_overfull(const scalebloom *filter)
{
    uint64_t size = sbf_stage_keys(sbf_stages_of(filter).at);
    double epsilon = filter->settings.epsilon;
    return room_within(filter, epsilon > 0 ? size : size + size / 4, epsilon);
}

static uint64_t fixed_room(const scalebloom *filter, double rate)
{
    return filter->settings.epsilon == 0 && rate > 0
               ? room_within(filter, 0, rate)
               : room_within(filter, sbf_stage_keys(sbf_stages_of(filter).at), 0);
}

static uint64_t growing_room(const scalebloom *filter)
{
    const uint64_t plenty = 1 << 20;
    struct sbf_stages stages = sbf_stages_of(filter);
    struct sbf_budget budget = sbf_chain_of(filter)->budget;
    uint64_t room = 0, bytes = 0;
    for (size_t i = sbf_open_index(filter); i < stages.count; i++)
        room += sbf_room(filter, &stages.at[i]);
    struct sbf_stage stage;
    for (size_t more = 0; room < plenty; more++) {
        if (sbf_plan_stage(&stage, &filter->settings, &filter->hash, sbf_chain_schedule(filter),
                           budget, stages.count + more, NULL) ||
            sbf_chain_check_room(filter, more + 1, bytes += stage.size, NULL))
            break;
        sbf_budget_spend(&filter->settings, &budget, stage.target);
        room += stage.capacity;
    }
    return room;
}

uint64_t sbf_chain_room(const scalebloom *filter, double rate)
{
    sbf_lock_shared(filter->lock);
    uint64_t keys = filter->settings.growing ? growing_room(filter) : fixed_room(filter, rate);
    sbf_unlock_shared(filter->lock);
    return keys;
}
