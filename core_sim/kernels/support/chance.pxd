from libc.stdint cimport uint64_t


cdef inline double uniform(uint64_t seed, uint64_t event) noexcept nogil:
    """From 0 to 1, by SplitMix64. With no state, an event's draw is the same under any policy."""
    cdef uint64_t z = seed + (event + 1) * 0x9E3779B97F4A7C15ULL
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9ULL
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBULL
    return ((z ^ (z >> 31)) >> 11) / 9007199254740992.0
