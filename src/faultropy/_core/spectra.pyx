"""Wavelet energies, and the passes before and after an FFT or LAPACK.

The `def` functions take C-contiguous arrays with a series in each row.
"""

from cpython.buffer cimport PyBUF_CONTIG, PyBuffer_Release, PyObject_GetBuffer
from libc.math cimport INFINITY, fabs, sqrt
from libc.stdint cimport uint64_t

from faultropy._core.estimator cimport Estimator, Settings, option
from faultropy._core.floats cimport Alone, bits_of, fill, from_bits, larger, smaller
from faultropy._core.pooling cimport Shares, new_shares
from faultropy._core.series cimport Series, Source, load, moments
from faultropy._core.sorting cimport SortResult, original_index, stable_argsort
from faultropy._core.sums cimport dot
from faultropy._core.threads cimport RUNNING, Call, SharedFlag, ThreadContext
from faultropy._core.threads cimport check_interrupt, halted, release, reserve, serial_context

cdef enum:
    MAX_TAPS = 128
    LANES = 32
    MAX_ROUNDS = 32  # of exchanges, which then have cost as much as sorting afresh

cdef double FLAT_ENVELOPE = 1e-12  # in rows that were scaled to about 1


cdef class Table:
    """Holds a C-contiguous array's memory, as rows of doubles."""

    cdef Py_buffer view
    cdef double* values
    cdef Py_ssize_t rows, width

    def __cinit__(self, array):
        PyObject_GetBuffer(array, &self.view, PyBUF_CONTIG)
        self.values = <double*>self.view.buf
        self.width = self.view.shape[self.view.ndim - 1] * self.view.itemsize // 8
        self.rows = self.view.len // (8 * self.width)

    def __dealloc__(self):
        PyBuffer_Release(&self.view)


cdef void scale_row(double* x, Py_ssize_t n, bint centres) noexcept nogil:
    cdef SharedFlag state = RUNNING
    cdef ThreadContext ctx = serial_context(&state)
    cdef Source source = Source(start=<char*>x, n=n, stride=8, channel_stride=0, code=c"d")
    cdef Series series
    cdef Py_ssize_t i
    if not load(&ctx, &source, NULL, &series):
        return
    cdef double unit = series.unit, mean = moments(&ctx, &series).mean if centres else 0
    for i in range(n):
        x[i] = x[i] * unit - mean


def rescale(rows, bint centres=True):
    """Scale each row to about 1, so that its squares stay in range, and take its mean away if asked."""
    cdef Table table = Table(rows)
    cdef Py_ssize_t row
    with nogil:
        for row in range(table.rows):
            scale_row(table.values + row * table.width, table.width, centres)
    return rows


def powers(spectra, Py_ssize_t length, bint keeps_mean, out):
    """Write the one-sided power spectra of series of this length, in proportion."""
    cdef Table source = Table(spectra), target = Table(out)
    cdef const double* parts = source.values
    cdef double* found = target.values
    cdef Py_ssize_t _row, i, n = target.width
    with nogil:
        for _row in range(target.rows):
            for i in range(n):
                found[i] = parts[2 * i] * parts[2 * i] + parts[2 * i + 1] * parts[2 * i + 1]
            found[0] *= 0.5 * keeps_mean  # every other line also stands for its negative frequency
            found[n - 1] *= 1 if length % 2 else 0.5
            parts, found = parts + 2 * n, found + n
    return out


def quarter_turn(spectra, double gain):
    """Multiply complex values by -i times `gain`, as the Hilbert transform does."""
    cdef Table lines = Table(spectra)
    cdef double* parts = lines.values
    cdef Py_ssize_t i
    with nogil:
        for i in range(lines.rows * lines.width // 2):
            parts[2 * i], parts[2 * i + 1] = gain * parts[2 * i + 1], -gain * parts[2 * i]


def magnitudes(real, imaginary):
    """Replace the real parts by the magnitudes, or by 0 in a row where only rounding makes those differ."""
    cdef Table first = Table(real), second = Table(imaginary)
    cdef double* a = first.values
    cdef const double* b = second.values
    cdef double start
    cdef Py_ssize_t _row, i, differing, n = first.width
    with nogil:
        for _row in range(first.rows):
            start, differing = sqrt(a[0] * a[0] + b[0] * b[0]), 0
            for i in range(n):
                a[i] = sqrt(a[i] * a[i] + b[i] * b[i])
                differing += fabs(a[i] - start) > FLAT_ENVELOPE
            fill(a, 0 if differing else n, 0)
            a, b = a + n, b + n


def set_magnitudes(spectra, wanted):
    """Give complex values these magnitudes, and keep their phases."""
    cdef Table lines = Table(spectra), sizes = Table(wanted)
    cdef double* parts = lines.values
    cdef const double* target = sizes.values
    cdef double size, gain
    cdef Py_ssize_t i
    with nogil:
        for i in range(sizes.rows * sizes.width):
            size = sqrt(parts[2 * i] * parts[2 * i] + parts[2 * i + 1] * parts[2 * i + 1])
            gain = target[i] / size if size else 0
            parts[2 * i] = parts[2 * i] * gain if size else target[i]
            parts[2 * i + 1] *= gain


cdef inline bint exchange(Alone lower, Alone upper, Py_ssize_t count) noexcept nogil:
    """Put each pair in order, and say whether any was not."""
    cdef Py_ssize_t i
    cdef uint64_t moved = 0
    for i in range(count):
        moved |= bits_of(smaller(lower[i], upper[i])) ^ bits_of(lower[i])
        lower[i], upper[i] = smaller(lower[i], upper[i]), larger(lower[i], upper[i])
    return moved != 0


cdef bint reorder(const double* x, uint64_t* order, Py_ssize_t n, double* even) noexcept nogil:
    """Make `order` sort x, by odd-even exchanges. Give up, and return False, if it is far from doing so.

    A value's last bits make way for its place, so that one minimum moves both.
    """
    cdef Py_ssize_t i, _round, half = (n + 1) // 2
    cdef double* odd = even + ((half + 15) & -8)
    cdef uint64_t mask = 1
    while mask < <uint64_t>n - 1:
        mask = 2 * mask + 1
    odd[half - 1] = INFINITY
    for i in range(n // 2):
        even[i] = from_bits(bits_of(x[order[2 * i]]) & ~mask | order[2 * i])
        odd[i] = from_bits(bits_of(x[order[2 * i + 1]]) & ~mask | order[2 * i + 1])
    if n % 2:
        even[half - 1] = from_bits(bits_of(x[order[n - 1]]) & ~mask | order[n - 1])
    for _round in range(MAX_ROUNDS):
        exchange(even, odd, half)
        if not exchange(odd, even + 1, half - 1):
            break
    else:
        return False
    for i in range(n // 2):
        order[2 * i], order[2 * i + 1] = bits_of(even[i]) & mask, bits_of(odd[i]) & mask
    order[n - 1] = bits_of(even[half - 1] if n % 2 else odd[half - 1]) & mask
    return True


def take_ranks(rows, orders, ordered, out):
    """Write each row of `ordered`, which rises, in the rank order of `rows`. List whether `out` changed.

    `orders` holds the places of each row's ranks, as int64. They come as a guess, and are put right.
    """
    cdef Table table = Table(rows), places = Table(orders), values = Table(ordered), target = Table(out)
    cdef Call call = Call(1)
    cdef SortResult result
    cdef Py_ssize_t row, i, n = table.width
    cdef bint moved
    cdef uint64_t* order
    cdef const double* rising
    cdef double* current
    cdef double* keys
    changed = []
    result.memory.block = NULL
    try:
        for row in range(table.rows):
            order = <uint64_t*>places.values + row * n
            rising, current = values.values + row * n, target.values + row * n
            with nogil:
                keys = <double*>reserve(&call.ctx, &result.memory, (n + 24) * 8)
                if keys and not reorder(table.values + row * n, order, n, keys):
                    for i in range(0 if stable_argsort(&call.ctx, table.values + row * n, n, &result) else n):
                        order[i] = original_index(result.items, i)
                moved = False
                for i in range(n):
                    if current[order[i]] != rising[i]:
                        moved = True
                        break
                for i in range(n):
                    current[order[i]] = rising[i]
            call.finish()
            changed.append(moved)
    finally:
        release(&result.memory)
    return changed


def gram_matrices(rows, Py_ssize_t delay, out):
    """Write the lower triangle of T'T for each row's matrix T of templates, into (rows, m, m).

    Down a diagonal, the sum only loses `delay` products at one end and gains as many at the other.
    """
    cdef Table table = Table(rows), grams = Table(out)
    cdef Py_ssize_t row, lag, k, m = grams.width, count = table.width - (m - 1) * delay
    cdef const double* a
    cdef const double* b
    cdef double total
    with nogil:
        for row in range(table.rows):
            for lag in range(m):
                a = table.values + row * table.width
                b = a + lag * delay
                total = dot(a, b, count)
                for k in range(m - lag):
                    if k:
                        total += dot(a + count, b + count, delay) - dot(a, b, delay)
                        a, b = a + delay, b + delay
                    grams.values[(row * m + k + lag) * m + k] = total


cdef struct Wavelet:
    Shares shares
    int taps, depth
    bint packets
    double filters[2][MAX_TAPS]  # low-pass and high-pass; reversed, so that filtering is a dot product


cdef void apply_filter(
    const double* taps, int pairs, const double* even, const double* odd, Py_ssize_t count, double* out
) noexcept nogil:
    """It reads and writes whole blocks of LANES, which stay in registers."""
    cdef double sums[LANES]
    cdef Py_ssize_t start, k, lane
    for start from 0 <= start < count by LANES:
        fill(sums, LANES, 0)
        for k in range(pairs):
            for lane in range(LANES):
                sums[lane] += taps[2 * k] * even[start + k + lane] + taps[2 * k + 1] * odd[start + k + lane]
        for lane in range(LANES):
            out[start + lane] = sums[lane]


cdef inline double periodic(const double* x, Py_ssize_t n, Py_ssize_t i) noexcept nogil:
    """Sample i of the repeated series, whose last sample is doubled if its length is odd."""
    while i < 0:
        i += n + (n & 1)
    while i >= n + (n & 1):
        i -= n + (n & 1)
    return x[min(i, n - 1)]


cdef void split(
    Wavelet* self, const double* x, Py_ssize_t n, int depth, double* memory, double* energies
) noexcept nogil:
    """One step of Mallat's algorithm (1989), then those below it. Lower bands come first."""
    cdef Py_ssize_t i, pairs = self.taps // 2, half = (n + 1) // 2, first = 1 - pairs
    cdef Py_ssize_t row = (half + pairs + LANES + 7) & ~7, size = half + pairs
    cdef Py_ssize_t inner = min(pairs // 2, size), outer = max((n - first) // 2, inner)
    cdef double* even = memory
    cdef double* odd = memory + row
    cdef double* band = memory + 2 * row
    cdef int side
    for i in range(inner, outer):
        even[i], odd[i] = x[first + 2 * i], x[first + 2 * i + 1]
    for i in range(inner + size - outer):
        i += 0 if i < inner else outer - inner
        even[i], odd[i] = periodic(x, n, first + 2 * i), periodic(x, n, first + 2 * i + 1)
    fill(even + size, LANES, 0)
    fill(odd + size, LANES, 0)
    for side in range(2):
        if check_interrupt(self.shares.base.ctx, work_ns=0.1 * n * pairs):
            return
        apply_filter(self.filters[side], pairs, even, odd, half, band)
        if side:
            energies += 1 << (depth - 1) if self.packets else depth
        if depth == 1 or (side and not self.packets):
            energies[0] = dot(band, band, half)
        else:
            split(self, band, half, depth - 1, memory + 3 * row, energies)


cdef void band_energies(Estimator* base, const Series* series, Py_ssize_t delay, double* out) noexcept nogil:
    cdef Wavelet* self = <Wavelet*>base
    cdef Py_ssize_t i, n = series.n, padding = 8 + 3 * self.depth * (self.taps + LANES + 8)
    cdef double* x = <double*>reserve(base.ctx, &base.scratch[1], (4 * n + padding) * 8)
    cdef double unit = series.unit, mean = moments(base.ctx, series).mean
    if halted(base.ctx):
        return
    for i in range(n):
        x[i] = series.x[i] * unit - mean
    split(self, x, n, self.depth, x + ((n + 7) & ~7), out)


cdef api Estimator* new_wavelet(const Settings* settings, ThreadContext* ctx) noexcept nogil:
    """The options begin with the low-pass filter's taps."""
    cdef int k, taps = <int>option(settings, "taps"), depth = <int>option(settings, "depth")
    cdef bint packets = option(settings, "packets") != 0
    cdef double cells = 1 << depth if packets else depth + 1
    cdef Wavelet* self = <Wavelet*>new_shares(sizeof(Wavelet), settings, ctx, cells, band_energies)
    if self != NULL:
        self.taps, self.depth, self.packets = taps, depth, packets
        for k in range(taps):
            self.filters[0][taps - 1 - k] = settings.options[k].value
            self.filters[1][k] = settings.options[k].value * (-1 if k % 2 else 1)
    return <Estimator*>self
