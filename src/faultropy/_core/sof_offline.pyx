"""The steps of SOF's offline stage that look at pairs of rows. None stores all the pairs."""

from libc.float cimport DBL_MAX
from libc.math cimport INFINITY

from faultropy._core.sof_index cimport (
    LANES,
    Nearest,
    Neighbour,
    gap,
    lane_of,
    larger,
    search,
    search_ns,
    tile_count,
    tile_distances,
    withdraw,
)
from faultropy._core.threads cimport Buffer, halted, release, reserve, spend, spread

# The surviving distances from one tile to itself and to all later tiles.
cdef struct Tally:
    double total
    Py_ssize_t count
    double* kept  # NULL while they are too many to store

cdef struct Sweep:
    const Index* index
    Tally* tallies
    double limit

cdef struct Assignment:
    const Index* index
    const double* rows
    Py_ssize_t* owners

cdef struct Contest:
    const Index* index
    const double* densities
    double limit
    double* highest


cdef inline Py_ssize_t lanes_in_reach(
    const Index* index, Py_ssize_t tile, Py_ssize_t other, double limit, Py_ssize_t* lanes
) noexcept nogil:
    """List the rows of `tile` that lie within `limit` of the box of `other`."""
    cdef double[LANES] bounds
    cdef Py_ssize_t block = index.width * LANES, lane, count = 0
    cdef const double* values = index.tiles + tile * block
    cdef const double* end = values + block
    cdef const double* box
    cdef double outside
    for lane in range(LANES):
        bounds[lane] = 0
    if index.depth:
        box = lane_of(index.boxes[0], 2 * index.width, other)
        while values != end:
            for lane in range(LANES):
                outside = gap(values[lane], box[0], box[block])
                bounds[lane] += outside * outside
            values += LANES
            box += LANES
    for lane in range(min(<Py_ssize_t>LANES, index.count - tile * LANES)):
        lanes[count] = lane
        count += bounds[lane] <= limit
    return count


cdef void tally_pairs(void* context, Py_ssize_t start, Py_ssize_t stop, int slot) noexcept nogil:
    cdef Sweep* sweep = <Sweep*>context
    cdef const Index* index = sweep.index
    cdef Py_ssize_t width = index.width, block = width * LANES, tile, other, i, lane, stored
    cdef double limit = sweep.limit
    cdef double[LANES] distances, totals, counts
    cdef Py_ssize_t[LANES] lanes
    cdef double* kept
    for tile in range(start, stop):
        kept, stored = sweep.tallies[tile].kept, 0
        for lane in range(LANES):
            totals[lane] = counts[lane] = 0
        for other in range(tile, tile_count(index.count)):
            for i in range(lanes_in_reach(index, tile, other, limit, lanes)):
                tile_distances(
                    index.tiles + other * block, width, index.tiles + tile * block + lanes[i], LANES, distances
                )
                if other == tile:
                    for lane in range(LANES):
                        distances[lane] = distances[lane] if lane > lanes[i] else INFINITY
                for lane in range(LANES):
                    totals[lane] += distances[lane] if distances[lane] <= limit else 0.0
                    counts[lane] += 1.0 if distances[lane] <= limit else 0.0
                if kept != NULL:
                    for lane in range(LANES):
                        kept[stored] = distances[lane]
                        stored += distances[lane] <= limit
        sweep.tallies[tile] = Tally(0, 0, kept)
        for lane in range(LANES):
            sweep.tallies[tile].total += totals[lane]
            sweep.tallies[tile].count += <Py_ssize_t>counts[lane]


cdef void tally_kept(void* context, Py_ssize_t start, Py_ssize_t stop, int slot) noexcept nogil:
    cdef Sweep* sweep = <Sweep*>context
    cdef double limit = sweep.limit, total, distance
    cdef Py_ssize_t tile, i, stored
    cdef double* kept
    for tile in range(start, stop):
        kept, stored, total = sweep.tallies[tile].kept, 0, 0
        for i in range(sweep.tallies[tile].count):
            distance = kept[i]
            kept[stored] = distance
            stored += distance <= limit
        for i in range(stored):
            total += kept[i]
        sweep.tallies[tile] = Tally(total, stored, kept)


cdef double radius(
    Team* team, const Index* index, double mean_distance, Py_ssize_t granularity, double tie, double room
) noexcept nogil:
    """G of equations 14 and 15: at each level, the mean of the distances at or below the last mean.

    Distances are computed afresh at each level until no more than `room` survive, and stored from then on.
    """
    cdef Py_ssize_t tiles = tile_count(index.count), tile, _level
    cdef Buffer memory = Buffer(NULL, 0), store = Buffer(NULL, 0)
    cdef Sweep sweep = Sweep(index, <Tally*>reserve(team, &memory, tiles * sizeof(Tally)), 0)
    cdef double before, total, survivors = 0
    cdef double* kept = NULL
    if sweep.tallies == NULL:
        return 0
    for tile in range(tiles):
        sweep.tallies[tile] = Tally(0, LANES * (index.count - tile * LANES), NULL)
        survivors += sweep.tallies[tile].count
    for _level in range(granularity):
        sweep.limit = mean_distance * tie
        if kept != NULL:
            spread(team, tally_kept, &sweep, tiles, 8, survivors / tiles)
        else:
            if survivors <= room:
                # One spare place a tile, since a distance is written before it is judged.
                kept = <double*>reserve(team, &store, (<size_t>survivors + tiles) * sizeof(double))
                if kept == NULL:
                    break
                for tile in range(tiles):
                    sweep.tallies[tile].kept = kept
                    kept += sweep.tallies[tile].count + 1
            spread(team, tally_pairs, &sweep, tiles, 1, LANES * search_ns(index) / 2)
        before, survivors, total = survivors, 0, 0
        for tile in range(tiles):
            survivors += sweep.tallies[tile].count
            total += sweep.tallies[tile].total
        if halted(team) or survivors == 0 or survivors == before:
            break
        mean_distance = total / survivors
    release(&memory)
    release(&store)
    return mean_distance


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
