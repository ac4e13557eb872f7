"""Passes over one series: loading it, its statistics, and the averages that the schemes take."""

from libc.math cimport fabs
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t
from libc.string cimport memcpy, memset

from faultropy._core.floats cimport bits_of, fill, from_bits, larger, nearest_integer, smaller
from faultropy._core.threads cimport GRAIN, MAX_CHUNKS
from faultropy._core.threads cimport check_interrupt, chunk_at, grain_for, parallel_for, reserve

cdef enum:
    LANES = 32  # sums run in this many interleaved parts on every CPU level, so their bits agree
    # Running sums count in steps of 2**-51 / unit, so this many samples cannot overflow a difference.
    MAX_BLOCK = 2048
    PREFIX_BLOCK = 2048  # samples that are converted and then summed while in the cache
    EXPONENT_MASK = 0x7FF  # of a double; all set in NaN and infinity
    OUTLIER_BITS = 20  # a million times the median sample is an overload marker, and no measurement
    PROBES = 16

ctypedef fused SampleType:
    int8_t
    uint8_t
    int16_t
    uint16_t
    int32_t
    uint32_t
    int64_t
    uint64_t
    float
    double

cdef struct LoadJob:
    const Source* source
    double* x
    bint copies
    Py_ssize_t grain
    int32_t exponents[MAX_CHUNKS]


cdef inline void convert(
    SampleType* kind, const char* start, Py_ssize_t stride, double* x, Py_ssize_t n
) noexcept nogil:
    cdef Py_ssize_t i
    cdef SampleType value
    # memcpy, because arrays from files and packed records need not be aligned.
    if stride == sizeof(SampleType):
        for i in range(n):
            memcpy(&value, start + i * sizeof(SampleType), sizeof(SampleType))
            x[i] = <double>value
    else:
        for i in range(n):
            memcpy(&value, start + i * stride, sizeof(SampleType))
            x[i] = <double>value


cdef void convert_any(
    char code, const char* start, Py_ssize_t stride, double* x, Py_ssize_t n
) noexcept nogil:
    if code == c"d":
        convert(<double*>NULL, start, stride, x, n)
    elif code == c"f":
        convert(<float*>NULL, start, stride, x, n)
    elif code == c"b":
        convert(<int8_t*>NULL, start, stride, x, n)
    elif code == c"B":
        convert(<uint8_t*>NULL, start, stride, x, n)
    elif code == c"h":
        convert(<int16_t*>NULL, start, stride, x, n)
    elif code == c"H":
        convert(<uint16_t*>NULL, start, stride, x, n)
    elif code == c"i":
        convert(<int32_t*>NULL, start, stride, x, n)
    elif code == c"I":
        convert(<uint32_t*>NULL, start, stride, x, n)
    elif code == c"q":
        convert(<int64_t*>NULL, start, stride, x, n)
    else:
        convert(<uint64_t*>NULL, start, stride, x, n)


cdef void load_chunk(void* arg, Py_ssize_t start, Py_ssize_t stop, int slot) noexcept nogil:
    cdef LoadJob* job = <LoadJob*>arg
    cdef const Source* source = job.source
    cdef double* x = job.x
    cdef int32_t top, highest = 0
    cdef Py_ssize_t i
    if job.copies:
        convert_any(source.code, source.start + start * source.stride, source.stride, x + start, stop - start)
    # The exponent alone gives both the size of the largest sample and whether all are finite.
    for i in range(start, stop):
        top = <int32_t>(bits_of(x[i]) >> 32) & (EXPONENT_MASK << 20)
        highest = top if top > highest else highest
    job.exponents[chunk_at(start, job.grain)] = highest


cdef inline double unit_for(int exponent) noexcept nogil:
    return from_bits(<uint64_t>(EXPONENT_MASK - exponent) << 52) * 0.25


cdef bint load(ThreadContext* ctx, const Source* source, Buffer* buffer, Series* series) noexcept nogil:
    """Point `series` at float64 samples, copying only if need be. False if any is not finite."""
    cdef LoadJob job
    cdef Py_ssize_t chunk
    cdef int32_t exponent = 1  # keeps the unit finite for zeros and subnormals
    job.source, job.grain = source, grain_for(source.n)
    job.copies = source.code != c"d" or source.stride != 8 or <size_t>source.start & 7 != 0
    job.x = <double*>(reserve(ctx, buffer, source.n * 8) if job.copies else <void*>source.start)
    if parallel_for(ctx, load_chunk, &job, source.n, grain=job.grain, item_ns=0.5):
        return False
    for chunk in range(chunk_at(source.n - 1, job.grain) + 1):
        exponent = max(exponent, job.exponents[chunk] >> 20)
    if exponent == EXPONENT_MASK:
        return False
    series[0] = Series(x=job.x, n=source.n, unit=unit_for(exponent), slack=0, n_pooled=1)
    return True


cdef struct SumJob:
    const double* x
    double unit, centre
    bint squares
    Py_ssize_t grain
    double sums[MAX_CHUNKS]


cdef inline double deviation(double value, double unit, double centre, bint squared) noexcept nogil:
    cdef double offset = value * unit - centre
    return offset * offset if squared else offset


cdef inline double sum_deviations(
    const double* x, Py_ssize_t n, double unit, double centre, bint squared
) noexcept nogil:
    cdef double lanes[LANES]
    cdef Py_ssize_t block, lane, whole = n // LANES * LANES
    fill(lanes, LANES, 0)
    for block in range(n // LANES):
        for lane in range(LANES):
            lanes[lane] += deviation(x[block * LANES + lane], unit, centre, squared)
    for lane in range(n - whole):
        lanes[lane] += deviation(x[whole + lane], unit, centre, squared)
    for lane in range(8):
        lanes[lane] = (lanes[lane] + lanes[lane + 8]) + (lanes[lane + 16] + lanes[lane + 24])
    return ((lanes[0] + lanes[1]) + (lanes[2] + lanes[3])) + ((lanes[4] + lanes[5]) + (lanes[6] + lanes[7]))


cdef void sum_chunk(void* arg, Py_ssize_t start, Py_ssize_t stop, int slot) noexcept nogil:
    cdef SumJob* job = <SumJob*>arg
    cdef double* total = &job.sums[chunk_at(start, job.grain)]
    if job.squares:
        total[0] = sum_deviations(job.x + start, stop - start, job.unit, job.centre, squared=True)
    else:
        total[0] = sum_deviations(job.x + start, stop - start, job.unit, job.centre, squared=False)


cdef double sum_about(ThreadContext* ctx, const Series* series, double centre, bint squares) noexcept nogil:
    cdef SumJob job
    cdef Py_ssize_t chunk
    cdef double total = 0
    job.x, job.unit, job.centre, job.squares = series.x, series.unit, centre, squares
    job.grain = grain_for(series.n)
    if parallel_for(ctx, sum_chunk, &job, series.n, grain=job.grain, item_ns=0.3):
        return 0
    for chunk in range(chunk_at(series.n - 1, job.grain) + 1):
        total += job.sums[chunk]
    return total


cdef Moments moments(ThreadContext* ctx, const Series* series) noexcept nogil:
    # Summing about the first sample gives a constant series its exact mean.
    cdef double first = series.x[0] * series.unit, slack = series.slack * series.unit
    cdef double mean = first + sum_about(ctx, series, first, squares=False) / series.n
    cdef double squares = sum_about(ctx, series, mean, squares=True)
    return Moments(mean=mean, squares=squares if squares > series.n * slack * slack else 0)


cdef bint min_max(
    ThreadContext* ctx, const double* x, Py_ssize_t n, double* lowest, double* highest
) noexcept nogil:
    cdef double[LANES] low, high
    cdef Py_ssize_t start, block, lane, whole = n // LANES * LANES
    for lane in range(LANES):
        low[lane] = high[lane] = x[0]
    for start from 0 <= start < whole by GRAIN:
        for block from start <= block < min(start + GRAIN, whole) by LANES:
            for lane in range(LANES):
                low[lane] = smaller(low[lane], x[block + lane])
                high[lane] = larger(high[lane], x[block + lane])
        if check_interrupt(ctx, work_ns=min(n, <Py_ssize_t>GRAIN) * 0.3):
            return True
    for lane in range(n - whole):
        low[lane] = smaller(low[lane], x[whole + lane])
        high[lane] = larger(high[lane], x[whole + lane])
    for lane in range(1, LANES):
        low[0], high[0] = smaller(low[0], low[lane]), larger(high[0], high[lane])
    lowest[0], highest[0] = low[0], high[0]
    return False


cdef double bulk_unit(const Series* series) noexcept nogil:
    """The unit that the series would have without its outliers, which must not set the others' precision."""
    cdef uint32_t counts[EXPONENT_MASK + 1]
    cdef Py_ssize_t i, large = 0, small = 0, above = 0
    cdef int top, median = min(EXPONENT_MASK + 1 - <int>(bits_of(series.unit) >> 52), <int>EXPONENT_MASK)
    cdef double size
    for i in range(PROBES):
        size = fabs(series.x[(i + 1) * series.n // (PROBES + 1)]) * series.unit
        large += size >= 2.0 ** -OUTLIER_BITS
        small += 0 < size < 2.0 ** -OUTLIER_BITS
    if large > 3 * small:
        return series.unit
    memset(counts, 0, sizeof(counts))
    for i in range(series.n):
        counts[bits_of(series.x[i]) >> 52 & EXPONENT_MASK] += 1
    while median > 1 and 2 * above < series.n - counts[0]:  # zeros have no size
        median -= 1
        above += counts[median]
    top = min(median + OUTLIER_BITS, EXPONENT_MASK - 1)
    while above and counts[top] == 0:
        top -= 1
    return unit_for(top) if above else series.unit


cdef bint running_sums(ThreadContext* ctx, const Series* series, double unit, uint64_t* sums) noexcept nogil:
    """Fill sums[0..n] with prefix sums in fixed point. They wrap, but their differences are exact.

    Floating-point prefix sums would carry rounding from the whole past into each block mean.
    Samples beyond 1 / unit are left out.
    """
    cdef const double* x = series.x
    cdef uint64_t total = 0
    cdef Py_ssize_t i, start, stop
    sums[0] = 0
    for start from 0 <= start < series.n by PREFIX_BLOCK:
        stop = min(start + PREFIX_BLOCK, series.n)
        for i in range(start, stop):
            sums[i + 1] = <uint64_t>nearest_integer(x[i] * unit * 2.0 ** 51)
        for i in range(start, stop if unit != series.unit else start):
            sums[i + 1] = sums[i + 1] if fabs(x[i]) * unit < 1 else 0
        for i in range(start, stop):
            total += sums[i + 1]
            sums[i + 1] = total
        if check_interrupt(ctx, work_ns=2000):
            return True
    return False


cdef struct MeanJob:
    const uint64_t* sums
    double* means
    Py_ssize_t step, width
    double unit


cdef inline void means_at(
    const uint64_t* sums, Py_ssize_t step, Py_ssize_t width, Py_ssize_t start, Py_ssize_t stop,
    double factor, double size, double* means,
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(start, stop):
        means[i] = <int64_t>(sums[i * step + width] - sums[i * step]) * factor * size


cdef void average_chunk(void* arg, Py_ssize_t start, Py_ssize_t stop, int slot) noexcept nogil:
    cdef MeanJob* job = <MeanJob*>arg
    cdef const uint64_t* sums = job.sums
    cdef double* means = job.means
    cdef Py_ssize_t i, step = job.step, width = min(job.width, <Py_ssize_t>MAX_BLOCK)
    cdef Py_ssize_t left = job.width - width
    # Two factors, as their product could underflow. The second is halved so that it cannot overflow.
    cdef double factor = 2 * 2.0 ** -51 / job.width, size = 0.5 / job.unit
    # With a small constant step, whole vectors are loaded and shuffled. These scales have the most means.
    if step == 1:
        means_at(sums, 1, width, start, stop, factor, size, means)
    elif step == width == 2:
        means_at(sums, 2, 2, start, stop, factor, size, means)
    elif step == width == 3:
        means_at(sums, 3, 3, start, stop, factor, size, means)
    elif step == width == 4:
        means_at(sums, 4, 4, start, stop, factor, size, means)
    else:
        means_at(sums, step, width, start, stop, factor, size, means)
    while left > 0:
        sums += width
        width = min(left, <Py_ssize_t>MAX_BLOCK)
        left -= width
        for i in range(start, stop):
            means[i] += <int64_t>(sums[i * step + width] - sums[i * step]) * factor * size


cdef bint block_means(
    ThreadContext* ctx, const uint64_t* sums, double unit, Py_ssize_t step, Py_ssize_t width, Series* means
) noexcept nogil:
    """Fill `means` with the mean of `width` samples from every `step`-th one (Costa et al. 2002)."""
    cdef MeanJob job = MeanJob(sums=sums, means=<double*>means.x, step=step, width=width, unit=unit)
    cdef Py_ssize_t pieces = 1 + width // MAX_BLOCK
    return parallel_for(ctx, average_chunk, &job, means.n, grain=1 + GRAIN // pieces, item_ns=pieces)


cdef double block_variances(const double* x, Py_ssize_t width, Py_ssize_t count, double* out) noexcept nogil:
    """The variances of consecutive blocks (Costa and Goldberger 2015). Returns the largest."""
    cdef double mean, squares, largest = 0
    cdef Py_ssize_t i, k
    for i in range(count):
        mean = squares = 0
        for k in range(1, width):  # from the block's first sample, so that an offset costs no precision
            mean += x[k] - x[0]
        mean /= width
        for k in range(width):
            squares += (x[k] - x[0] - mean) * (x[k] - x[0] - mean)
        out[i] = squares / width
        x, largest = x + width, larger(largest, out[i])
    return largest


cdef struct HaarJob:
    const double* x
    double* child
    Py_ssize_t step, lag
    double sign


cdef void split_chunk(void* arg, Py_ssize_t start, Py_ssize_t stop, int slot) noexcept nogil:
    cdef HaarJob* job = <HaarJob*>arg
    cdef const double* x = job.x
    cdef double* child = job.child
    cdef double half = 0.5 * job.sign
    cdef Py_ssize_t i, lag = job.lag
    if job.step == 1:
        for i in range(start, stop):
            child[i] = 0.5 * x[i] + half * x[i + lag]
    else:
        for i in range(start, stop):
            child[i] = 0.5 * x[2 * i] + half * x[2 * i + 1]


cdef bint haar_step(
    ThreadContext* ctx, const double* x, Py_ssize_t step, Py_ssize_t lag, double sign, Series* child
) noexcept nogil:
    """Half-sums (sign 1) or half-differences (sign -1): decimated with step 2, or at `lag` with step 1."""
    cdef HaarJob job = HaarJob(x=x, child=<double*>child.x, step=step, lag=lag, sign=sign)
    return parallel_for(ctx, split_chunk, &job, child.n, grain=GRAIN, item_ns=0.5)
