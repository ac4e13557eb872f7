"""The steps of SOF's offline stage that search among rows: the chain, the clouds and their filter."""

from libc.float cimport DBL_MAX

from faultropy._core.floats cimport larger
from faultropy._core.sof_index cimport (
    LANES,
    Nearest,
    Neighbour,
    lanes_in_reach,
    search,
    search_ns,
    tile_count,
    tile_distances,
    withdraw,
)
from faultropy._core.threads cimport spend, spread

cdef struct Assignment:
    const Index* index
    const double* rows
    Py_ssize_t* owners

cdef struct Contest:
    const Index* index
    const double* densities
    double limit
    double* highest


cdef inline Py_ssize_t nearest_row(const Index* index, const double* query) noexcept nogil:
    cdef Neighbour best = Neighbour(0, 0)
    cdef Nearest nearest = Nearest(&best, 0, 1, DBL_MAX)
    search(index, query, &nearest)
    return best.row


cdef void chain(Team* team, Index* index, Py_ssize_t start, Py_ssize_t* order) noexcept nogil:
    """Walk from `start` to the nearest row not yet visited, again and again. This empties the index."""
    cdef Py_ssize_t step
    order[0] = start
    for step in range(1, index.count):
        withdraw(index, order[step - 1])
        order[step] = nearest_row(index, index.rows + order[step - 1] * index.width)
        if spend(team, search_ns(index)):
            return


cdef void assign_span(void* context, Py_ssize_t start, Py_ssize_t stop, int slot) noexcept nogil:
    cdef Assignment* job = <Assignment*>context
    cdef Py_ssize_t row
    for row in range(start, stop):
        job.owners[row] = nearest_row(job.index, job.rows + row * job.index.width)


cdef void assign(
    Team* team, const Index* index, const double* rows, Py_ssize_t count, Py_ssize_t* owners
) noexcept nogil:
    """Equation 11: give each row to the nearest indexed one."""
    cdef Assignment job = Assignment(index, rows, owners)
    spread(team, assign_span, &job, count, 64, search_ns(index))


cdef void contest_span(void* context, Py_ssize_t start, Py_ssize_t stop, int slot) noexcept nogil:
    cdef Contest* job = <Contest*>context
    cdef const Index* index = job.index
    cdef Py_ssize_t width = index.width, block = width * LANES, tile, other, i, lane, row
    cdef double[LANES] distances
    cdef Py_ssize_t[LANES] lanes
    for tile in range(start, stop):
        for other in range(tile_count(index.count)):
            for i in range(lanes_in_reach(index, tile, other, job.limit, lanes)):
                row = index.row_at[tile * LANES + lanes[i]]
                tile_distances(index.tiles + other * block, width, index.rows + row * width, 1, distances)
                for lane in range(LANES):
                    if distances[lane] <= job.limit:
                        job.highest[row] = larger(
                            job.highest[row], job.densities[index.row_at[other * LANES + lane]]
                        )


cdef void densest_nearby(
    Team* team, const Index* index, const double* densities, double limit, double* highest
) noexcept nogil:
    """Equations 13 and 16: raise `highest` to the greatest density within `limit` of each row."""
    cdef Contest job = Contest(index, densities, limit, highest)
    spread(team, contest_span, &job, tile_count(index.count), 1, LANES * search_ns(index))
