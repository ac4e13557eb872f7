# One count of matching templates, as boxes.pyx plans it and slabs.pyx and grid.pyx carry it out.

from libc.stdint cimport uint32_t, uint64_t

from faultropy._core.ranks cimport Ranks, Sample, Window
from faultropy._core.sorting cimport origin
from faultropy._core.threads cimport Buffer, Team

# One thread's share of the counts, and its scratch memory.
cdef struct Share:
    uint64_t short_matches, long_matches
    # By axis and position: matches at length m in the low half, and at m + 1 in the high. NULL for pairs.
    uint64_t* by_box
    Buffer scratch, counts
    char apart[64]  # keeps two threads' totals off one cache line

cdef struct Census:
    Team* team
    const Ranks* ranks
    Py_ssize_t m, delay
    Py_ssize_t templates  # of length m; those that run past the end have no match at m + 1
    bint pairs_only  # count each pair once, and no template with itself
    Share* shares  # one for each worker
    # Chosen by count_matches.
    int slab_bits
    Py_ssize_t slabs
    bint gridded
    Sample* around  # on a grid: by offset in time and then by position; see `lane_for`
    Buffer* around_memory


cdef inline Window whole_slabs(Window window, int slab_bits) noexcept nogil:
    """The slabs, by number, that `window` wholly covers. Where there is none, first == last."""
    cdef uint32_t first = (window.first + (<uint32_t>1 << slab_bits) - 1) >> slab_bits
    cdef uint32_t last = window.last >> slab_bits
    return Window(first=min(first, last), last=last)


# Where to find one sample of each template, given the template's position on another axis.
cdef struct Lane:
    const uint64_t* items
    const Sample* by_time
    const Sample* by_position  # NULL unless they were gathered beforehand
    const Sample* absent
    size_t lag, templates


cdef inline Sample* row_around(const Census* census, Py_ssize_t offset) noexcept nogil:
    """Offsets run from -m to m. Only m = 1 needs 0."""
    cdef Py_ssize_t row = offset + census.m - <int>(census.m == 2 and offset > 0)
    return census.around + row * census.ranks.n


cdef inline Lane lane_for(const Census* census, Py_ssize_t sorted_axis, Py_ssize_t axis) noexcept nogil:
    cdef const Ranks* ranks = census.ranks
    cdef const Sample* gathered = NULL
    if census.gridded:
        gathered = row_around(census, axis - sorted_axis)
    return Lane(
        items=ranks.sorted.items,
        by_time=ranks.samples + axis * census.delay,
        by_position=gathered,
        absent=ranks.samples + ranks.n,
        lag=sorted_axis * census.delay,
        templates=census.templates,
    )


cdef inline const Sample* sample_at(Lane lane, Py_ssize_t position) noexcept nogil:
    """Where no template has that position, the sample has no rank and an empty window."""
    cdef size_t template = origin(lane.items, position) - lane.lag
    if template >= lane.templates:
        return lane.absent
    return lane.by_time + template if lane.by_position == NULL else lane.by_position + position
