"""Passes over one series: loading it, its statistics, and the averages that the schemes take."""

from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy

from faultropy._core.floats cimport bits_of, from_bits, larger, nearest_integer, smaller
from faultropy._core.threads cimport MOST_SPANS, long_grain, reserve, span_at, spend, spread

# Sums run in this many interleaved parts on every CPU level, so their bits agree.
cdef enum:
    LANES = 32

# Running sums count in steps of 2**-51 / unit, so this many samples cannot overflow a difference.
cdef enum:
    WIDEST_BLOCK = 2048

ctypedef signed char schar
ctypedef unsigned char uchar
ctypedef unsigned short ushort
ctypedef unsigned int uint
ctypedef long long longlong
ctypedef unsigned long long ulonglong

ctypedef fused Stored:
    schar
    uchar
    short
    ushort
    int
    uint
    longlong
    ulonglong
    float
    double

cdef struct Loading:
    const Source* source
    double* x
    bint copies
    Py_ssize_t grain
    int32_t peaks[MOST_SPANS]


cdef inline void convert(
    Stored* kind, const char* start, Py_ssize_t stride, double* x, Py_ssize_t n
) noexcept nogil:
    cdef Py_ssize_t i
    cdef Stored value
    # memcpy, because arrays from files and packed records need not be aligned.
    if stride == sizeof(Stored):
        for i in range(n):
            memcpy(&value, start + i * sizeof(Stored), sizeof(Stored))
            x[i] = <double>value
    else:
        for i in range(n):
            memcpy(&value, start + i * stride, sizeof(Stored))
            x[i] = <double>value


cdef void convert_any(
    char code, const char* start, Py_ssize_t stride, double* x, Py_ssize_t n
) noexcept nogil:
    if code == c"d":
        convert(<double*>NULL, start, stride, x, n)
    elif code == c"f":
        convert(<float*>NULL, start, stride, x, n)
    elif code == c"b":
        convert(<schar*>NULL, start, stride, x, n)
    elif code == c"B":
        convert(<uchar*>NULL, start, stride, x, n)
    elif code == c"h":
        convert(<short*>NULL, start, stride, x, n)
    elif code == c"H":
        convert(<ushort*>NULL, start, stride, x, n)
    elif code == c"i":
        convert(<int*>NULL, start, stride, x, n)
    elif code == c"I":
        convert(<uint*>NULL, start, stride, x, n)
    elif code == c"q":
        convert(<longlong*>NULL, start, stride, x, n)
    else:
        convert(<ulonglong*>NULL, start, stride, x, n)


cdef void load_span(void* context, Py_ssize_t start, Py_ssize_t stop, int slot) noexcept nogil:
    cdef Loading* job = <Loading*>context
    cdef const Source* source = job.source
    cdef double* x = job.x
    cdef int32_t top, peak = 0
    cdef Py_ssize_t i
    if job.copies:
        convert_any(source.code, source.start + start * source.stride, source.stride, x + start, stop - start)
    # The exponent alone gives both the size of the largest sample and whether all are finite.
    for i in range(start, stop):
        top = <int32_t>(bits_of(x[i]) >> 32) & 0x7FF00000
        peak = top if top > peak else peak
    job.peaks[span_at(start, job.grain)] = peak


cdef bint load(Team* team, const Source* source, Buffer* buffer, Series* series) noexcept nogil:
    """Point `series` at float64 samples, copying only if need be. False if any is not finite."""
    cdef Loading job
    cdef Py_ssize_t span
    cdef int32_t exponent = 1  # keeps the unit finite for zeros and subnormals
    job.source, job.grain = source, long_grain(source.n)
    job.copies = source.code != c"d" or source.stride != 8 or <size_t>source.start & 7 != 0
    job.x = <double*>(reserve(team, buffer, source.n * 8) if job.copies else <void*>source.start)
    if spread(team, load_span, &job, source.n, job.grain, 0.5):
        return False
    for span in range(span_at(source.n - 1, job.grain) + 1):
        exponent = max(exponent, job.peaks[span] >> 20)
    if exponent == 0x7FF:
        return False
    series[0] = Series(x=job.x, n=source.n, unit=0, slack=0, siblings=1)
    series.unit = from_bits(<uint64_t>(2047 - exponent) << 52) * 0.25
    return True


cdef struct Summing:
    const double* x
    double unit, centre
    bint squares
    Py_ssize_t grain
    double sums[MOST_SPANS]


cdef inline double deviation(double value, double unit, double centre, bint squared) noexcept nogil:
    cdef double offset = value * unit - centre
    return offset * offset if squared else offset


cdef inline double sum_deviations(
    const double* x, Py_ssize_t n, double unit, double centre, bint squared
) noexcept nogil:
    cdef double lanes[LANES]
    cdef Py_ssize_t block, lane, whole = n // LANES * LANES
    for lane in range(LANES):
        lanes[lane] = 0
    for block in range(n // LANES):
        for lane in range(LANES):
            lanes[lane] += deviation(x[block * LANES + lane], unit, centre, squared)
    for lane in range(n - whole):
        lanes[lane] += deviation(x[whole + lane], unit, centre, squared)
    for lane in range(8):
        lanes[lane] = (lanes[lane] + lanes[lane + 8]) + (lanes[lane + 16] + lanes[lane + 24])
    return ((lanes[0] + lanes[1]) + (lanes[2] + lanes[3])) + ((lanes[4] + lanes[5]) + (lanes[6] + lanes[7]))


cdef void sum_span(void* context, Py_ssize_t start, Py_ssize_t stop, int slot) noexcept nogil:
    cdef Summing* job = <Summing*>context
    cdef double* total = &job.sums[span_at(start, job.grain)]
    if job.squares:
        total[0] = sum_deviations(job.x + start, stop - start, job.unit, job.centre, True)
    else:
        total[0] = sum_deviations(job.x + start, stop - start, job.unit, job.centre, False)


cdef double sum_about(Team* team, const Series* series, double centre, bint squares) noexcept nogil:
    cdef Summing job
    cdef Py_ssize_t span
    cdef double total = 0
    job.x, job.unit, job.centre, job.squares = series.x, series.unit, centre, squares
    job.grain = long_grain(series.n)
    if spread(team, sum_span, &job, series.n, job.grain, 0.3):
        return 0
    for span in range(span_at(series.n - 1, job.grain) + 1):
        total += job.sums[span]
    return total


cdef Moments moments(Team* team, const Series* series) noexcept nogil:
    # Summing about the first sample gives a constant series its exact mean.
    cdef double first = series.x[0] * series.unit, slack = series.slack * series.unit
    cdef double mean = first + sum_about(team, series, first, False) / series.n
    cdef double squares = sum_about(team, series, mean, True)
    return Moments(mean=mean, squares=squares if squares > series.n * slack * slack else 0)


cdef bint extremes(Team* team, const double* x, Py_ssize_t n, double* least, double* most) noexcept nogil:
    cdef double low[LANES]
    cdef double high[LANES]
    cdef Py_ssize_t start, block, lane, whole = n // LANES * LANES
    for lane in range(LANES):
        low[lane] = high[lane] = x[0]
    for start in range(0, whole, 65536):
        for block from start <= block < min(start + 65536, whole) by LANES:
            for lane in range(LANES):
                low[lane] = smaller(low[lane], x[block + lane])
                high[lane] = larger(high[lane], x[block + lane])
        if spend(team, min(n, <Py_ssize_t>65536) * 0.3):
            return True
    for lane in range(n - whole):
        low[lane] = smaller(low[lane], x[whole + lane])
        high[lane] = larger(high[lane], x[whole + lane])
    for lane in range(1, LANES):
        low[0], high[0] = smaller(low[0], low[lane]), larger(high[0], high[lane])
    least[0], most[0] = low[0], high[0]
    return False


cdef bint running_sums(Team* team, const Series* series, uint64_t* sums) noexcept nogil:
    """Fill sums[0..n] with prefix sums in fixed point. They wrap, but their differences are exact.

    Floating-point prefix sums would carry rounding from the whole past into each block mean.
    """
    cdef const double* x = series.x
    cdef double unit = series.unit
    cdef uint64_t total = 0
    cdef Py_ssize_t i, start, stop
    sums[0] = 0
    for start in range(0, series.n, 2048):
        stop = min(start + 2048, series.n)
        for i in range(start, stop):
            sums[i + 1] = <uint64_t>nearest_integer(x[i] * unit * 2251799813685248.0)
        for i in range(start, stop):
            total += sums[i + 1]
            sums[i + 1] = total
        if spend(team, 2000):
            return True
    return False


cdef struct Averaging:
    const uint64_t* sums
    double* means
    Py_ssize_t step, width
    double unit


cdef void average_span(void* context, Py_ssize_t start, Py_ssize_t stop, int slot) noexcept nogil:
    cdef Averaging* job = <Averaging*>context
    cdef const uint64_t* sums = job.sums
    cdef double* means = job.means
    cdef Py_ssize_t i, step = job.step, width = min(job.width, <Py_ssize_t>WIDEST_BLOCK)
    cdef Py_ssize_t left = job.width - width
    # Two factors, as their product could underflow. The second is halved so that it cannot overflow.
    cdef double share = 2 * 4.440892098500626e-16 / job.width, size = 0.5 / job.unit
    if step == 1:
        for i in range(start, stop):
            means[i] = <int64_t>(sums[i + width] - sums[i]) * share * size
    else:
        for i in range(start, stop):
            means[i] = <int64_t>(sums[i * step + width] - sums[i * step]) * share * size
    while left > 0:
        sums += width
        width = min(left, <Py_ssize_t>WIDEST_BLOCK)
        left -= width
        for i in range(start, stop):
            means[i] += <int64_t>(sums[i * step + width] - sums[i * step]) * share * size


cdef bint block_means(
    Team* team, const uint64_t* sums, Py_ssize_t step, Py_ssize_t width, Series* means
) noexcept nogil:
    """Fill `means` with the mean of `width` samples from every `step`-th one (the paper's eq. 6)."""
    cdef Averaging job = Averaging(sums=sums, means=<double*>means.x, step=step, width=width, unit=means.unit)
    cdef Py_ssize_t pieces = 1 + width // WIDEST_BLOCK
    return spread(team, average_span, &job, means.n, 1 + 65536 // pieces, pieces)


cdef struct Splitting:
    const double* x
    double* child
    Py_ssize_t step, lag
    double sign


cdef void split_span(void* context, Py_ssize_t start, Py_ssize_t stop, int slot) noexcept nogil:
    cdef Splitting* job = <Splitting*>context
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
    Team* team, const double* x, Py_ssize_t step, Py_ssize_t lag, double sign, Series* child
) noexcept nogil:
    """The operator Q0 (sign 1) or Q1 (sign -1): decimated with step 2, or at `lag` with step 1."""
    cdef Splitting job = Splitting(x=x, child=<double*>child.x, step=step, lag=lag, sign=sign)
    return spread(team, split_span, &job, child.n, 65536, 0.5)
