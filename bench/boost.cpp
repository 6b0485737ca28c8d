// Boost.Bloom as a contender, told the final size: one 256-bit block a key, and Boost's own
// string hash.
#include "bench.h"

#include <boost/bloom.hpp>
#include <boost/container_hash/hash.hpp>
#include <string_view>

namespace
{

struct key_hash {
    using is_avalanching = std::true_type;
    std::size_t operator()(const scalebloom_key &key) const
    {
        return boost::hash<std::string_view>()({static_cast<const char *>(key.data), key.size});
    }
};

using filter =
    boost::bloom::filter<scalebloom_key, 1, boost::bloom::fast_multiblock32<8>, 0, key_hash>;

filter &of(void *pointer)
{
    return *static_cast<filter *>(pointer);
}

void *create(const setup *setup)
{
    return new filter(setup->n, setup->epsilon);
}

void add_singly(const setup *, void *pointer, const scalebloom_key *keys, size_t count)
{
    for (size_t i = 0; i < count; i++)
        of(pointer).insert(keys[i]);
}

size_t has_singly(const setup *, void *pointer, const scalebloom_key *keys, size_t count)
{
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        found += of(pointer).may_contain(keys[i]);
    return found;
}

void add_bulk(const setup *, void *pointer, const scalebloom_key *keys, size_t count)
{
    of(pointer).insert(keys, keys + count);
}

size_t has_bulk(const setup *, void *pointer, const scalebloom_key *keys, size_t count)
{
    size_t found = 0;
    of(pointer).may_contain(keys, keys + count,
                            [&found](const scalebloom_key &, bool answer) { found += answer; });
    return found;
}

double bits(const setup *, void *pointer)
{
    return static_cast<double>(of(pointer).capacity());
}

void destroy(const setup *, void *pointer)
{
    delete &of(pointer);
}

} // namespace

const contender boost_single = {create, add_singly, has_singly, bits, destroy};
const contender boost_bulk = {create, add_bulk, has_bulk, bits, destroy};
