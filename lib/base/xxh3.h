/* Calls into xxHash's shared library. */
#ifndef SBF_BASE_XXH3_H
#define SBF_BASE_XXH3_H

#include <xxhash.h>

/* Its dispatcher gives the same hashes with the CPU's widest vectors. Some builds of it leave those
 * registers in a state that stalls the caller for a moment, which only a long input makes up for.
 * The symbols are weak because Debian's static xxHash lacks what its shared one has. */
#ifdef HAVE_XXH3_DISPATCH
#define XXH_DISPATCH_DISABLE_REPLACE
#include <xxh_x86dispatch.h>
#pragma weak XXH3_64bits_withSeed_dispatch
#pragma weak XXH3_128bits_withSeed_dispatch
#define SBF_XXH3(function, data, size, seed) \
    ((size) >= 4096 && function##_dispatch ? function##_dispatch : (function))(data, size, seed)
#else
#define SBF_XXH3(function, data, size, seed) function(data, size, seed)
#endif

#endif
