"""The decisions of SOF and HMDSOF. A score is minus the logarithm of the harmonic mean difference."""

from libc.float cimport DBL_MAX
from libc.math cimport NAN, exp, expm1, log, log1p
from libc.stdlib cimport free, malloc

from faultropy._core.floats cimport larger, smaller
from faultropy._core.sof_index cimport (
    LANES,
    Nearest,
    Neighbour,
    gap,
    offer,
    row_distance,
    search_by_rows,
    search_ns,
)
from faultropy._core.sof_online cimport whiten
from faultropy._core.sof_screen cimport Group, screen_scratch_size, search_group
from faultropy._core.threads cimport Buffer, member, release, reserve, spend, spread

cdef enum:
    SPAN = 4 * LANES
    FEWEST_SCREENED = 4  # for fewer rows of a group, the index is quicker

# Covers the rounding of a score, so that a class is passed over only if it cannot win.
cdef double BOUND_SLACK = 1e-9

cdef struct Job:
    const Scoring* scoring
    Team* team
    char* scratch
    size_t scratch_size

cdef struct Workspace:
    Group group
    char* for_screen
    double* white  # the group's rows, as a Mahalanobis class sees them
    double* mean
    Neighbour* found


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
    cdef double share, total = 0, least = DBL_MAX, most = 0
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
        least, most = smaller(least, found[i].distance), larger(most, found[i].distance)
    if -least < bar:
        return -least
    if most - least < 1e-5:  # exp would round such differences away
        for i in range(nearest.count):
            total += expm1(least - found[i].distance)
        return log1p(total / nearest.count) - least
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


cdef void transpose(Group* group, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t lane, k
    cdef const double* row
    for lane in range(LANES):
        row = group.rows + min(lane, group.count - 1) * width
        for k in range(width):
            group.columns[k * LANES + lane] = row[k]


cdef void find_nearest(
    const Rule* rule, const double* rows, Py_ssize_t n_means, Workspace* work
) noexcept nogil:
    cdef Group* group = &work.group
    cdef Py_ssize_t lane, width = rule.prototypes.width, wanted = 0
    for lane in range(group.count):
        group.nearest[lane] = Nearest(work.found + lane * n_means, 0, n_means, DBL_MAX)
        group.nearest[lane].found[0].row = 0
        wanted += group.wanted[lane]
    if rule.factor != NULL:
        for lane in range(group.count):
            whiten(rule.factor, rule.mean, rows + lane * width, width, work.white + lane * width)
        group.rows = work.white
        transpose(group, width)
    if rule.screen.weights != NULL and wanted >= FEWEST_SCREENED:
        search_group(rule.prototypes, &rule.screen, group, work.for_screen)
        return
    for lane in range(group.count):
        if group.wanted[lane]:
            search_by_rows(rule.prototypes, group.rows + lane * width, &group.nearest[lane])


cdef inline void least_distances(const Rule* rule, const double* columns, double* bounds) noexcept nogil:
    """Local means lie in the box around the prototypes, so none is nearer than that box."""
    cdef const double* extent = rule.prototypes.extent
    cdef Py_ssize_t width = rule.prototypes.width, k, lane
    cdef double outside
    for lane in range(LANES):
        bounds[lane] = 0
    for k in range(width if rule.factor == NULL else 0):
        for lane in range(LANES):
            outside = gap(columns[k * LANES + lane], extent[k], extent[width + k])
            bounds[lane] += outside * outside


cdef void score_group(const Scoring* scoring, Team* team, Py_ssize_t start, Workspace* work) noexcept nogil:
    """Equations 24 and 30. If only winners are wanted, classes that cannot win are passed over."""
    cdef Group* group = &work.group
    cdef Py_ssize_t width = scoring.rules[0].prototypes.width, turn, label, lane, first = 0
    cdef const double* rows = scoring.rows + start * width
    cdef bint every_score = scoring.scores != NULL
    cdef double bounds[LANES]
    cdef double highest[LANES]
    cdef double score
    cdef const Rule* rule
    group.rows = rows
    transpose(group, width)
    for lane in range(LANES):
        highest[lane] = -DBL_MAX
    if not every_score:
        first = scoring.winners[start - 1] if start % SPAN else 0  # neighbouring rows are often of one class
        for lane in range(group.count):
            scoring.winners[start + lane] = 0
    for turn in range(scoring.classes):
        label = first if turn == 0 else turn - (turn <= first)
        rule = scoring.rules + label
        least_distances(rule, group.columns, bounds)
        for lane in range(LANES):
            group.too_far[lane] = (BOUND_SLACK - highest[lane]) * (1 + BOUND_SLACK)
            group.wanted[lane] = (lane < group.count) & (not bounds[lane] > group.too_far[lane])
        find_nearest(rule, rows, scoring.n_means, work)
        for lane in range(group.count):
            if not group.wanted[lane]:
                continue
            score = harmonic_score(
                group.rows + lane * width, rule.prototypes.rows, width, &group.nearest[lane], work.mean,
                highest[lane],
            )
            if every_score:
                scoring.scores[(start + lane) * scoring.classes + label] = score
            elif score > highest[lane] or (score == highest[lane] and label < scoring.winners[start + lane]):
                scoring.winners[start + lane], highest[lane] = label, score
        if spend(team, group.count * search_ns(rule.prototypes)):
            return


cdef void score_span(void* context, Py_ssize_t start, Py_ssize_t stop, int slot) noexcept nogil:
    cdef Job* job = <Job*>context
    cdef const Scoring* scoring = job.scoring
    cdef Team team = member(job.team, slot)
    cdef Py_ssize_t width = scoring.rules[0].prototypes.width, first
    cdef Workspace work
    work.for_screen = job.scratch + slot * job.scratch_size
    work.group.columns = <double*>(work.for_screen + screen_scratch_size(width, scoring.n_means))
    work.white = work.group.columns + LANES * width
    work.mean = work.white + LANES * width
    work.found = <Neighbour*>(work.mean + width)
    for first from start <= first < stop by LANES:
        work.group.count = min(stop - first, <Py_ssize_t>LANES)
        score_group(scoring, &team, first, &work)


cdef void score_rows(Team* team, const Scoring* scoring, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t width = scoring.rules[0].prototypes.width, label
    cdef size_t size = (2 * LANES + 1) * width * sizeof(double) + LANES * scoring.n_means * sizeof(Neighbour)
    cdef Buffer memory = Buffer(NULL, 0)
    cdef Job job = Job(scoring, team, NULL, (size + 63) // 64 * 64)
    cdef double row_ns = 0
    job.scratch_size += screen_scratch_size(width, scoring.n_means)
    job.scratch = <char*>reserve(team, &memory, team.workers * job.scratch_size)
    for label in range(scoring.classes):
        row_ns += search_ns(scoring.rules[label].prototypes)
    spread(team, score_span, &job, count, SPAN, row_ns)
    release(&memory)
