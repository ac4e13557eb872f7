from libc.stdint cimport uint64_t

from faultropy._core.ranks cimport Ranks
from faultropy._core.threads cimport Buffer, Team

# One thread's share of the counts, and its scratch memory.
cdef struct Share:
    uint64_t short_matches, long_matches
    uint64_t* by_template  # matches at length m in the low half and m + 1 in the high half; or NULL
    Buffer tables, counts
    char apart[64]  # keeps two threads' totals off one cache line

cdef struct Census:
    Team* team
    const Ranks* ranks
    Py_ssize_t m, delay
    Py_ssize_t short_templates, long_templates
    bint pairs_only  # count each pair once, and no template with itself
    Share* shares  # one for each worker
    # Chosen by count_matches.
    Py_ssize_t blocks, slab, slabs
    bint gridded

cdef bint count_matches(Census* census) noexcept nogil
