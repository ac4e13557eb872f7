"""The decisions of SOF and HMDSOF. A score is minus the logarithm of the harmonic mean difference."""

from libc.float cimport DBL_MAX, FLT_MAX
from libc.math cimport NAN, exp, log
from libc.stdlib cimport free, malloc

from faultropy._core.sof_index cimport (
    LANES,
    Nearest,
    Neighbour,
    larger,
    offer,
    row_distance,
    search,
    search_ns,
    smaller,
)
from faultropy._core.sof_online cimport whiten
from faultropy._core.threads cimport Buffer, release, reserve, spread

# Covers the rounding of a score, so that a class is passed over only if it cannot win.
cdef double BOUND_SLACK = 1e-9

cdef struct Job:
    const Scoring* scoring
    Py_ssize_t* starts  # where each class begins among a row's estimates, and where the last ends
    char* scratch
    size_t scratch_size

cdef struct Workspace:
    Neighbour* found
    double* mean
    double* white
    double* bounds


cdef double harmonic_score(
    const double* row, const double* prototypes, Py_ssize_t width, Nearest* nearest, double* mean, double bar
) noexcept nogil:
    """Equations 25 to 28: the logarithm of the mean of exp(-distance) over the local mean vectors.

    A score below `bar` may be given as any other below it.
    """
    cdef Neighbour* found = nearest.found
    cdef const double* last = prototypes + found[0].row * width
    cdef const double* prototype
    cdef Py_ssize_t i, k
    cdef double share, total = 0, least = DBL_MAX
    if nearest.count < nearest.wanted:
        return -DBL_MAX  # the distances overflowed
    if nearest.count == 1:
        return -found[0].distance
    for i in range(nearest.count):
        if i:
            prototype, share = prototypes + found[i].row * width, 1.0 / (i + 1)
            for k in range(width):
                mean[k] = last[k] + (prototype[k] - last[k]) * share
            last = mean
            found[i].distance = row_distance(row, mean, width)
        least = smaller(least, found[i].distance)
    if -least < bar:
        return -least
    for i in range(nearest.count):
        if found[i].distance - least < 40:  # beyond this, a term is lost in the sum's rounding
            total += exp(least - found[i].distance)
    return log(total / nearest.count) - least


cdef double score_prototypes(
    const double* row, const double* prototypes, Py_ssize_t count, Py_ssize_t width, Py_ssize_t n_means
) noexcept nogil:
    """Score a row against one class's row-major prototypes; higher is nearer.

    With `n_means` 1 this is minus the least squared distance. NaN if a size is below 1 or memory is short.
    """
    cdef Py_ssize_t i, wanted = min(n_means, count)
    if wanted < 1 or width < 1:
        return NAN
    cdef Neighbour* found = <Neighbour*>malloc(wanted * sizeof(Neighbour) + width * sizeof(double))
    if found == NULL:
        return NAN
    cdef Nearest nearest = Nearest(found, 0, wanted, DBL_MAX)
    found[0].row = 0
    for i in range(count):
        offer(&nearest, row_distance(row, prototypes + i * width, width), i)
    cdef double score = harmonic_score(row, prototypes, width, &nearest, <double*>(found + wanted), -DBL_MAX)
    free(found)
    return score


cdef void search_screened(
    const Index* index, const double* row, const float* estimates, double error, Nearest* nearest
) noexcept nogil:
    """`search` that measures only the prototypes that the estimates cannot rule out."""
    cdef float[LANES] least
    cdef Py_ssize_t whole = index.count - index.count % LANES, start = 0, lane, i
    cdef Nearest rough = Nearest(nearest.found, 0, nearest.wanted, FLT_MAX)
    cdef int hits
    for lane in range(LANES):
        least[lane] = FLT_MAX
    while start < whole:
        for lane in range(LANES):
            least[lane] = estimates[start + lane] if estimates[start + lane] < least[lane] else least[lane]
        start += LANES
    # The n-th least of any subset is no less than the n-th least of all.
    for lane in range(LANES if whole else 0):
        offer(&rough, least[lane], lane)
    for i in range(whole, index.count):
        offer(&rough, estimates[i], i)
    cdef float cutoff = <float>smaller(rough.limit + 2 * error, FLT_MAX)
    start = 0
    while start < index.count:
        hits = start == whole
        if not hits:
            for lane in range(LANES):
                hits += estimates[start + lane] <= cutoff
        for i in range(start, min(start + LANES, index.count) if hits else start):
            if estimates[i] <= cutoff:
                offer(nearest, row_distance(row, index.rows + i * index.width, index.width), i)
        start += LANES


cdef double score_class(
    const Job* job, Py_ssize_t at, Py_ssize_t label, Workspace* work, double bar
) noexcept nogil:
    cdef const Scoring* scoring = job.scoring
    cdef const Rule* rule = scoring.rules + label
    cdef const Index* index = rule.prototypes
    cdef const double* row = scoring.rows + at * index.width
    cdef Nearest nearest = Nearest(work.found, 0, scoring.n_means, DBL_MAX)
    cdef const float* estimates
    work.found[0].row = 0
    if rule.factor != NULL:
        whiten(rule.factor, rule.mean, row, index.width, work.white)
        row = work.white
    if scoring.estimates == NULL:
        search(index, row, &nearest)
    else:
        estimates = scoring.estimates + at * job.starts[scoring.classes] + job.starts[label]
        search_screened(index, row, estimates, scoring.errors[at], &nearest)
    return harmonic_score(row, index.rows, index.width, &nearest, work.mean, bar)


cdef inline double least_distance(const Rule* rule, const double* row, double* nearest) noexcept nogil:
    """Local means lie in the box around the prototypes, so none is nearer than that box."""
    cdef const double* extent = rule.prototypes.extent
    cdef Py_ssize_t width = rule.prototypes.width, k
    if rule.factor != NULL:
        return 0
    for k in range(width):
        nearest[k] = smaller(larger(row[k], extent[k]), extent[width + k])
    return row_distance(row, nearest, width)


cdef Py_ssize_t winner(const Job* job, Py_ssize_t at, Workspace* work) noexcept nogil:
    """Equations 24 and 30, scoring only the classes that can still win. The first wins a tie."""
    cdef const Scoring* scoring = job.scoring
    cdef const double* row = scoring.rows + at * scoring.rules[0].prototypes.width
    cdef Py_ssize_t label, favourite = 0
    for label in range(scoring.classes):
        work.bounds[label] = least_distance(scoring.rules + label, row, work.mean)
        if work.bounds[label] < work.bounds[favourite]:
            favourite = label
    cdef Py_ssize_t best = favourite
    cdef double score, highest = score_class(job, at, favourite, work, -DBL_MAX)
    for label in range(scoring.classes):
        if label != favourite and work.bounds[label] * (1 - BOUND_SLACK) - BOUND_SLACK <= -highest:
            score = score_class(job, at, label, work, highest)
            if score > highest or (score == highest and label < best):
                best, highest = label, score
    return best


cdef void score_span(void* context, Py_ssize_t start, Py_ssize_t stop, int slot) noexcept nogil:
    cdef Job* job = <Job*>context
    cdef const Scoring* scoring = job.scoring
    cdef Py_ssize_t width = scoring.rules[0].prototypes.width, at, label
    cdef Workspace work
    work.mean = <double*>(job.scratch + slot * job.scratch_size)
    work.white = work.mean + width
    work.bounds = work.white + width
    work.found = <Neighbour*>(work.bounds + scoring.classes)
    for at in range(start, stop):
        if scoring.scores == NULL:
            scoring.winners[at] = winner(job, at, &work)
        else:
            for label in range(scoring.classes):
                scoring.scores[at * scoring.classes + label] = score_class(job, at, label, &work, -DBL_MAX)


cdef void score_rows(Team* team, const Scoring* scoring, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t width = scoring.rules[0].prototypes.width, label
    cdef size_t size = (2 * width + scoring.classes) * sizeof(double) + scoring.n_means * sizeof(Neighbour)
    cdef Buffer memory = Buffer(NULL, 0)
    cdef Job job = Job(scoring, NULL, NULL, (size + 63) // 64 * 64)
    cdef double row_ns = 0
    size = team.workers * job.scratch_size
    job.scratch = <char*>reserve(team, &memory, size + (scoring.classes + 1) * sizeof(Py_ssize_t))
    if job.scratch == NULL:
        return
    job.starts = <Py_ssize_t*>(job.scratch + size)
    job.starts[0] = 0
    for label in range(scoring.classes):
        job.starts[label + 1] = job.starts[label] + scoring.rules[label].prototypes.count
        row_ns += search_ns(scoring.rules[label].prototypes)
    spread(team, score_span, &job, count, 32, row_ns)
    release(&memory)
