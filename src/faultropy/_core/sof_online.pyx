"""SOF's online stage, and the Mahalanobis distance that changes with each of its rows."""

from libc.float cimport DBL_MAX
from libc.math cimport fabs, sqrt
from libc.string cimport memcpy

from faultropy._core.floats cimport larger
from faultropy._core.sof_index cimport (
    LANES,
    Nearest,
    Neighbour,
    gap,
    offer_row,
    offer_tile,
    place,
    row_distance,
    search,
    search_ns,
    tile_count,
)
from faultropy._core.threads cimport Buffer, release, reserve, spend

# A feature with less of its variance left unexplained by the earlier ones makes a covariance singular.
cdef double SINGULAR = 1e-11
cdef double BOUND_MARGIN = 0.99  # for the rounding of distances under a nearly singular covariance

cdef struct Workspace:
    double* white  # room for a tile
    double* scales
    double* factor  # NULL unless Mahalanobis
    Py_ssize_t outer, inner  # the prototypes that last proved a row neither the outermost nor the innermost


cdef bint cholesky(
    const double* scatter, double count, const double* prior, Py_ssize_t width, double* factor
) noexcept nogil:
    """The upper factor of the covariance, with its diagonal inverted. False if it needs a `prior`."""
    cdef Py_ssize_t i, j, k
    cdef double scale = 1 / larger(count - 1, 1), least, weight
    cdef double* pivot
    for i in range(width * width):
        factor[i] = scatter[i] * scale
    for k in range(width):
        pivot = factor + k * width
        least = SINGULAR * scatter[k * width + k] * scale
        if prior != NULL:
            pivot[k] = larger(pivot[k], least) + prior[k] / count
        elif not pivot[k] > least:
            return False
        weight = pivot[k] = 1 / sqrt(pivot[k])
        for j in range(k + 1, width):
            pivot[j] *= weight
        for i in range(k + 1, width):
            weight = pivot[i]
            for j in range(i, width):
                factor[i * width + j] -= weight * pivot[j]
    return True


cdef void factorise(
    const double* scatter, double count, const double* prior, Py_ssize_t width, double* factor
) noexcept nogil:
    """Prepare `whiten`. Only a singular covariance is altered: it gains one row's worth of `prior`."""
    if count <= width or not cholesky(scatter, count, NULL, width, factor):
        cholesky(scatter, count, prior, width, factor)


cdef void whiten(
    const double* factor, const double* mean, const double* row, Py_ssize_t width, double* white
) noexcept nogil:
    """Map a row to where Mahalanobis distances are Euclidean and the mean is the origin."""
    cdef Py_ssize_t j, k
    cdef double value
    for k in range(width):
        white[k] = row[k] - mean[k]
    for k in range(width):
        value = white[k] = white[k] * factor[k * width + k]
        for j in range(k + 1, width):
            white[j] -= value * factor[k * width + j]


cdef void search_tile(
    const Index* index, Py_ssize_t tile, const double* row, Workspace* work, Nearest* nearest
) noexcept nogil:
    """Offer a tile's rows at their Mahalanobis distances: `whiten`, a lane for each."""
    cdef double[LANES] distances, values
    cdef Py_ssize_t width = index.width, lane, k
    cdef const double* column = index.tiles + tile * width * LANES
    cdef const double* weight
    cdef double* white
    for lane in range(LANES):
        distances[lane] = 0
    for k in range(width):
        for lane in range(LANES):
            values[lane] = column[lane] - row[k]
        white, weight = work.white, work.factor + k
        while white != work.white + k * LANES:
            for lane in range(LANES):
                values[lane] -= white[lane] * weight[0]
            white += LANES
            weight += width
        for lane in range(LANES):
            values[lane] *= weight[0]
            distances[lane] += values[lane] * values[lane]
        memcpy(white, values, sizeof(values))
        column += LANES
    offer_tile(index, tile, distances, nearest)


cdef void bounding_scales(const Stream* stream, double* scales) noexcept nogil:
    """Scales of the features under which no Euclidean distance exceeds the Mahalanobis one.

    Each feature is standardised, and Gershgorin's bound on the correlations' largest eigenvalue divided out.
    """
    cdef Py_ssize_t width = stream.prototypes.width, i, j
    cdef double count = stream.count[0], largest = 1, total
    for i in range(width):
        scales[i] = 1 / sqrt(stream.scatter[i * width + i] / (count - 1) + stream.prior[i] / count)
    for i in range(width):
        total = 0
        for j in range(width):
            total += fabs(stream.scatter[i * width + j]) * scales[j] if j != i else 0.0
        largest = larger(largest, 1 + total * scales[i] / (count - 1))
    for i in range(width):
        scales[i] *= BOUND_MARGIN / sqrt(largest)


cdef void search_whitened(
    const Stream* stream, const double* row, Workspace* work, Nearest* nearest
) noexcept nogil:
    """`search` under the Mahalanobis distance."""
    cdef const Index* index = stream.prototypes
    cdef double[LANES] bounds
    cdef Py_ssize_t tiles = tile_count(index.count), block = index.width * LANES, node, lane, k
    cdef const double* lower
    cdef double outside
    if tiles == 1:
        search_tile(index, 0, row, work, nearest)
        return
    bounding_scales(stream, work.scales)
    for node in range(tile_count(tiles)):
        lower = index.boxes[0] + 2 * node * block
        for lane in range(LANES):
            bounds[lane] = 0
        for k in range(index.width):
            for lane in range(LANES):
                outside = gap(row[k], lower[lane], lower[block + lane]) * work.scales[k]
                bounds[lane] += outside * outside
            lower += LANES
        for lane in range(min(<Py_ssize_t>LANES, tiles - node * LANES)):
            if bounds[lane] <= nearest.limit:
                search_tile(index, node * LANES + lane, row, work, nearest)


cdef double update_statistics(Stream* stream, const double* row, Workspace* work) noexcept nogil:
    """Welford's update of the statistics. Returns the radius that follows (equation 18)."""
    cdef Py_ssize_t width = stream.prototypes.width, i, j
    cdef double count = stream.count[0] + 1, share = (count - 1) / count
    cdef double* offset = work.white
    stream.count[0] = count
    if work.factor == NULL:
        stream.scatter[0] += row_distance(row, stream.mean, width) * share
    for i in range(width):
        offset[i] = row[i] - stream.mean[i]
        stream.mean[i] += offset[i] / count
    if work.factor == NULL:
        return stream.reach * (stream.scatter[0] / count)
    for i in range(width):
        for j in range(width):
            stream.scatter[i * width + j] += offset[i] * offset[j] * share
    factorise(stream.scatter, count, stream.prior, width, work.factor)
    return stream.reach


cdef inline double from_mean(const Stream* stream, const double* row, Workspace* work) noexcept nogil:
    cdef Py_ssize_t width = stream.prototypes.width, k
    cdef double total = 0
    if work.factor == NULL:
        return row_distance(row, stream.mean, width)
    whiten(work.factor, stream.mean, row, width, work.white)
    for k in range(width):
        total += work.white[k] * work.white[k]
    return total


cdef inline bint flanked(
    const Stream* stream, double distance, double side, Py_ssize_t* witness, Workspace* work
) noexcept nogil:
    """Whether a prototype is at least (side 1) or at most (side -1) this far from the mean.

    The last one that was is asked first, so the whole list is seldom read.
    """
    cdef const Index* index = stream.prototypes
    cdef Py_ssize_t at = witness[0], _tried
    for _tried in range(index.count):
        if side * from_mean(stream, index.rows + at * index.width, work) >= side * distance:
            witness[0] = at
            return True
        at = at + 1 if at + 1 < index.count else 0
    return False


cdef inline bint has_extreme_density(const Stream* stream, const double* row, Workspace* work) noexcept nogil:
    """Equation 19. Density falls with the distance from the mean, so that is compared instead."""
    cdef double distance = from_mean(stream, row, work)
    return not (
        flanked(stream, distance, 1, &work.outer, work) and flanked(stream, distance, -1, &work.inner, work)
    )


cdef void learn_row(Stream* stream, const double* row, Workspace* work) noexcept nogil:
    """Equations 20 to 22: the row becomes a prototype, or moves the nearest one."""
    cdef Index* index = stream.prototypes
    cdef double radius = update_statistics(stream, row, work)
    cdef bint full = index.count >= stream.most_prototypes
    cdef Neighbour best = Neighbour(0, 0)
    cdef Nearest nearest = Nearest(&best, 0, 1, radius if radius < DBL_MAX and not full else DBL_MAX)
    cdef double* prototype
    cdef Py_ssize_t k
    if work.factor == NULL and index.count <= LANES // 2 and index.width >= LANES:
        for k in range(index.count):  # a tile would be mostly empty lanes
            offer_row(index, row, k, &nearest)
    elif work.factor == NULL:
        search(index, row, &nearest)
    else:
        search_whitened(stream, row, work, &nearest)
    if not full and (nearest.count == 0 or has_extreme_density(stream, row, work)):
        best.row = index.count
        index.count += 1
        stream.supports[best.row] = 1
        memcpy(index.rows + best.row * index.width, row, index.width * sizeof(double))
    else:
        stream.supports[best.row] += 1
        prototype = index.rows + best.row * index.width
        for k in range(index.width):
            prototype[k] += (row[k] - prototype[k]) / stream.supports[best.row]
    place(index, best.row)


cdef Py_ssize_t learn(Team* team, Stream* stream, const double* rows, Py_ssize_t count) noexcept nogil:
    """Learn rows in order until the index is full or the call halts. Returns how many were learnt."""
    cdef Index* index = stream.prototypes
    cdef Py_ssize_t width = index.width, done = 0, order = 0 if stream.prior == NULL else width
    cdef Buffer memory = Buffer(NULL, 0)
    cdef Workspace work = Workspace(NULL, NULL, NULL, 0, 0)
    work.white = <double*>reserve(team, &memory, (LANES + 1 + order) * width * sizeof(double))
    if work.white == NULL:
        return 0
    if order:
        work.scales = work.white + LANES * width
        work.factor = work.scales + width
    while done < count and index.count < index.capacity:
        learn_row(stream, rows + done * width, &work)
        done += 1
        if spend(team, (1 + order) * search_ns(index) + 0.1 * order * order * order):
            break
    release(&memory)
    return done
