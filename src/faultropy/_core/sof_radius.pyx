"""SOF's radius, from few passes over the pairs of rows and without storing them all.

Each level needs the count and sum of the distances below a threshold that the last level sets. A sample
of pairs foretells a bracket around each threshold. One pass then tallies the distances below each bracket
and stores those inside, which gives the exact answer at any threshold in a bracket. A threshold that misses
its bracket starts another pass, so the sample affects the work and not the result.
"""

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.stdlib cimport free, realloc
from libc.string cimport memset

from faultropy._core.floats cimport bits_of, larger, lowest_bit
from faultropy._core.sof_index cimport (
    LANES,
    lanes_in_reach,
    random_below,
    row_distance,
    search_ns,
    tile_count,
    tile_distances,
)
from faultropy._core.threads cimport OUT_OF_MEMORY, Buffer, halted, release, reserve, spend, spread

cdef enum:
    BRACKETS = 6
    BATCH = 1024  # the distances between two tiles
    FEW_PAIRS = 100000  # not worth a sample
    FEW_SAMPLES = 64  # too few to foretell from
    PAIRS_A_SAMPLE = 200
    MOST_SAMPLES_A_ROW = 64

cdef double STANDARD_ERRORS = 4  # half the width of a bracket
cdef double CHEAP_SHARE = 0.04  # storing this share of the pairs costs less than further brackets
cdef double BLUR = 1 + 2e-6  # distances this close can share their leading bits
cdef double BELOW_ALL = -1

cdef struct Tally:
    double count, total

# What a pass finds among the distances from one tile to itself and to all later tiles.
cdef struct Harvest:
    Tally below[BRACKETS]
    double* inside
    Py_ssize_t count, capacity

cdef struct Sweep:
    Team* team
    const Index* index
    Harvest* harvests
    int brackets
    double lower[BRACKETS]  # a bracket leaves out its lower end
    double upper[BRACKETS]

cdef struct Sample:
    double* distances
    Py_ssize_t count


cdef Tally tally(const double* distances, Py_ssize_t count, double lower, double upper) noexcept nogil:
    cdef double[LANES] totals, counts
    cdef Tally found = Tally(0, 0)
    cdef Py_ssize_t lane
    cdef double counted
    for lane in range(LANES):
        totals[lane] = counts[lane] = 0
    while count >= LANES:
        for lane in range(LANES):
            counted = 1.0 if (distances[lane] > lower) & (distances[lane] <= upper) else 0.0
            totals[lane] += counted * distances[lane]
            counts[lane] += counted
        distances += LANES
        count -= LANES
    for lane in range(LANES):
        found = Tally(found.count + counts[lane], found.total + totals[lane])
        if lane < count and lower < distances[lane] <= upper:
            found = Tally(found.count + 1, found.total + distances[lane])
    return found


cdef void draw(Team* team, const Index* index, Sample* sample) noexcept nogil:
    cdef uint64_t state = 0
    cdef Py_ssize_t width = index.width, i, first, second
    for i in range(sample.count):
        first = random_below(&state, index.count)
        second = random_below(&state, index.count - 1)
        second += second >= first
        sample.distances[i] = row_distance(index.rows + first * width, index.rows + second * width, width)
        if spend(team, width):
            return


cdef double variance_of_mean(const Sample* sample, double limit, Tally below) noexcept nogil:
    """Relative to the squared limit, so that it cannot overflow. A part of the sample is enough."""
    cdef Py_ssize_t i, count = 0
    cdef double mean = below.total / below.count, squares = 0, offset
    for i in range(sample.count):
        if sample.distances[i] <= limit:
            offset = (sample.distances[i] - mean) / limit
            squares += offset * offset
            count += 1
            if count == 4 * FEW_SAMPLES:
                break
    return squares / count / below.count


cdef void plan(
    Sweep* sweep, const Sample* sample, double limit, Py_ssize_t levels, double room
) noexcept nogil:
    """Bracket `limit`, and as many later thresholds as storing `room` of the sample's pairs allows."""
    cdef Py_ssize_t last
    cdef double error = 0, lower, upper
    cdef Tally below
    for last in range(BRACKETS):
        sweep.lower[last] = sweep.upper[last] = BELOW_ALL
    sweep.lower[0] = sweep.upper[0] = limit
    for last in range(min(levels, <Py_ssize_t>BRACKETS)):
        sweep.brackets = last + 1
        below = tally(sample.distances, sample.count, BELOW_ALL, limit)
        if below.count < FEW_SAMPLES or below.count <= min(room, CHEAP_SHARE * sample.count):
            sweep.lower[last] = BELOW_ALL  # this bracket serves every later level
            return
        if last + 1 == min(levels, <Py_ssize_t>BRACKETS) or limit == 0:
            return
        error = limit * sqrt((error / limit) * (error / limit) + variance_of_mean(sample, limit, below))
        limit = below.total / below.count
        lower, upper = limit - STANDARD_ERRORS * error, min(limit + STANDARD_ERRORS * error, sweep.upper[0])
        room -= tally(sample.distances, sample.count, lower / BLUR, upper * BLUR).count
        if room < 0:
            return
        sweep.lower[last + 1], sweep.upper[last + 1] = larger(lower, BELOW_ALL), upper


cdef inline void tally_below(
    const double* distances, Py_ssize_t rows, double limit, double* totals, int64_t* counts
) noexcept nogil:
    cdef double[LANES] sums
    cdef int64_t[LANES] hits
    cdef const double* end = distances + rows * LANES
    cdef Py_ssize_t lane
    for lane in range(LANES):
        sums[lane], hits[lane] = totals[lane], counts[lane]
    while distances != end:
        for lane in range(LANES):
            sums[lane] += distances[lane] if distances[lane] <= limit else 0.0
            hits[lane] += distances[lane] <= limit
        distances += LANES
    for lane in range(LANES):
        totals[lane], counts[lane] = sums[lane], hits[lane]


cdef inline uint32_t leading_bits(double distance) noexcept nogil:
    return <uint32_t>(bits_of(distance) >> 32)


cdef inline Py_ssize_t store_inside(
    const Sweep* sweep, const double* distances, Py_ssize_t rows, double* inside
) noexcept nogil:
    """Mark the distances in a word a row, which vectorises, and then copy the few that are marked.

    Judging by leading bits alone also stores those just outside a bracket, which `tally` passes over.
    """
    cdef uint32_t[BRACKETS] first, beyond
    cdef uint32_t[LANES] words
    cdef uint32_t marks, key, signs, lane
    cdef uint64_t word
    cdef Py_ssize_t i, bracket, count = 0
    for bracket in range(BRACKETS):
        first[bracket] = beyond[bracket] = leading_bits(larger(sweep.lower[bracket], 0))
        if sweep.lower[bracket] < sweep.upper[bracket]:
            beyond[bracket] = leading_bits(sweep.upper[bracket]) + 1
    for i in range(rows):
        marks = 0
        for lane in range(<uint32_t>LANES):
            key, signs = leading_bits(distances[i * LANES + lane]), 0
            for bracket in range(BRACKETS):
                signs |= (key - beyond[bracket]) & ~(key - first[bracket])
            marks |= signs >> 31 << lane
        words[i] = marks
    if rows & 1:
        words[rows] = 0
    for i in range((rows + 1) // 2):
        word = words[2 * i] | <uint64_t>words[2 * i + 1] << 32
        while word:
            inside[count] = distances[2 * i * LANES + lowest_bit(word)]
            count += 1
            word &= word - 1
    return count


cdef inline Py_ssize_t measure(
    const Index* index, Py_ssize_t tile, Py_ssize_t other, double limit, double* distances
) noexcept nogil:
    """Fill a line of distances to `other` for each row of `tile` that may be within `limit` of it."""
    cdef Py_ssize_t[LANES] lanes
    cdef Py_ssize_t block = index.width * LANES, i, lane
    cdef Py_ssize_t rows = lanes_in_reach(index, tile, other, limit, lanes)
    cdef const double* targets = index.tiles + other * block
    cdef const double* queries = index.tiles + tile * block
    for i in range(rows):
        tile_distances(targets, index.width, queries + lanes[i], LANES, distances + i * LANES)
    for i in range(rows if other == tile else 0):
        for lane in range(lanes[i] + 1):
            distances[i * LANES + lane] = INFINITY
    return rows


cdef bint resize(Team* team, Harvest* harvest, Py_ssize_t capacity) noexcept nogil:
    cdef double* moved = <double*>realloc(harvest.inside, (capacity + 1) * sizeof(double))
    if moved == NULL:
        team.state[0] = OUT_OF_MEMORY
        return False
    harvest.inside, harvest.capacity = moved, capacity
    return True


cdef void sweep_tiles(void* context, Py_ssize_t start, Py_ssize_t stop, int slot) noexcept nogil:
    cdef Sweep sweep = (<Sweep*>context)[0]
    cdef double[BATCH] distances
    cdef double[BRACKETS][LANES] totals
    cdef int64_t[BRACKETS][LANES] counts
    cdef Py_ssize_t tile, other, rows, bracket, lane
    cdef Harvest* harvest
    for tile in range(start, stop):
        harvest = sweep.harvests + tile
        memset(totals, 0, sizeof(totals))
        memset(counts, 0, sizeof(counts))
        for other in range(tile, tile_count(sweep.index.count)):
            rows = measure(sweep.index, tile, other, sweep.upper[0], distances)
            for bracket in range(sweep.brackets if rows else 0):
                if sweep.lower[bracket] >= 0:
                    tally_below(distances, rows, sweep.lower[bracket], totals[bracket], counts[bracket])
            if harvest.count + BATCH > harvest.capacity:
                if not resize(sweep.team, harvest, 2 * harvest.count + BATCH):
                    return
            harvest.count += store_inside(&sweep, distances, rows, harvest.inside + harvest.count)
        resize(sweep.team, harvest, harvest.count)
        for bracket in range(BRACKETS):
            for lane in range(LANES):
                harvest.below[bracket].count += counts[bracket][lane]
                harvest.below[bracket].total += totals[bracket][lane]


cdef void clear(Harvest* harvests, Py_ssize_t tiles) noexcept nogil:
    cdef Py_ssize_t tile
    for tile in range(tiles):
        free(harvests[tile].inside)
    memset(harvests, 0, tiles * sizeof(Harvest))


cdef Tally survivors_at(const Sweep* sweep, int bracket, double limit) noexcept nogil:
    cdef Tally found = Tally(0, 0), inside
    cdef const Harvest* harvest
    cdef Py_ssize_t tile
    for tile in range(tile_count(sweep.index.count)):
        harvest = sweep.harvests + tile
        inside = tally(harvest.inside, harvest.count, sweep.lower[bracket], limit)
        found.count += harvest.below[bracket].count + inside.count
        found.total += harvest.below[bracket].total + inside.total
    return found


cdef double radius(
    Team* team, const Index* index, double mean_distance, Py_ssize_t granularity, double tie, double room
) noexcept nogil:
    """G of equations 14 and 15: at each level, the mean of the distances at or below the last mean.

    About `room` distances are stored at most.
    """
    cdef Py_ssize_t tiles = tile_count(index.count), level
    cdef double pairs = 0.5 * index.count * (index.count - 1), before = -1, limit
    cdef Sample sample = Sample(NULL, 0)
    cdef Buffer memory = Buffer(NULL, 0)
    cdef Sweep sweep
    cdef Tally survivors
    cdef int bracket = 0
    if pairs > FEW_PAIRS:
        sample.count = min(<Py_ssize_t>(pairs / <double>PAIRS_A_SAMPLE), MOST_SAMPLES_A_ROW * index.count)
    sweep.team, sweep.index, sweep.brackets = team, index, 0
    sweep.harvests = <Harvest*>reserve(team, &memory, tiles * sizeof(Harvest) + sample.count * sizeof(double))
    if sweep.harvests == NULL:
        return 0
    memset(sweep.harvests, 0, tiles * sizeof(Harvest))
    sample.distances = <double*>(sweep.harvests + tiles)
    draw(team, index, &sample)
    for level in range(0 if halted(team) else granularity):
        limit = mean_distance * tie
        while bracket < sweep.brackets and not sweep.lower[bracket] <= limit <= sweep.upper[bracket]:
            bracket += 1
        if bracket == sweep.brackets:
            bracket = 0
            plan(&sweep, &sample, limit, granularity - level, room * sample.count / pairs)
            clear(sweep.harvests, tiles)
            if spread(team, sweep_tiles, &sweep, tiles, 1, LANES * search_ns(index)):
                break
        survivors = survivors_at(&sweep, bracket, limit)
        if survivors.count == 0 or survivors.count == before:
            break
        before, mean_distance = survivors.count, survivors.total / survivors.count
    clear(sweep.harvests, tiles)
    release(&memory)
    return mean_distance
