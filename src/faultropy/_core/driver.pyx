"""Runs any estimator, under any scheme, along one axis of an array of any shape and real type."""

from cpython.buffer cimport PyBUF_CONTIG, PyBUF_STRIDED_RO, PyBuffer_Release, PyObject_GetBuffer
from libc.math cimport NAN, isfinite
from libc.stdlib cimport calloc, free

from faultropy._core cimport dispersion, fuzzy, matching, ordinal, schemes
from faultropy._core.estimator cimport Opener, Settings
from faultropy._core.schemes cimport Plan, Worker
from faultropy._core.series cimport Source
from faultropy._core.threads cimport BAD_INPUT, Call, halted, member, span_at, spread

cdef enum:
    LONG_SIGNAL = 32768  # from here on, threads can share one signal
    SHARE_NS = 200000  # the work in one thread's share of the rows


cdef Opener opener(str name) except NULL:
    if name == "permutation":
        return ordinal.open_permutation
    if name == "sample":
        return matching.open_sample
    if name == "fuzzy":
        return fuzzy.open_fuzzy
    if name == "dispersion":
        return dispersion.open_dispersion
    if name == "approximate":
        return matching.open_approximate
    if name == "weighted_permutation":
        return ordinal.open_weighted_permutation
    if name == "amplitude_aware_permutation":
        return ordinal.open_amplitude_aware_permutation
    if name == "fluctuation_dispersion":
        return dispersion.open_fluctuation_dispersion
    raise KeyError(name)


cdef class Kernel:
    """An estimator with settings that have been checked. It needs `reach * delay + spare` samples."""

    cdef Settings settings
    cdef readonly str name
    cdef readonly Py_ssize_t m, delay, reach, spare

    def __cinit__(
        self, str name, Py_ssize_t m, Py_ssize_t delay, Py_ssize_t reach, Py_ssize_t spare,
        bint normalize=False, int classes=0, double amplitude_weight=0, double radius=0, bint relative=False,
        double power=0, bint half=False, bint unscaled=False,
    ):
        self.name, self.m, self.delay, self.reach, self.spare = name, m, delay, reach, spare
        self.settings = Settings(
            open=opener(name), m=m, delay=delay, normalize=normalize, classes=classes,
            amplitude_weight=amplitude_weight, radius=radius, relative=relative, power=power, half=half,
            unscaled=unscaled,
        )


KINDS = {
    "single": schemes.SINGLE,
    "coarse": schemes.COARSE,
    "composite": schemes.COMPOSITE,
    "refined": schemes.REFINED,
    "moving": schemes.MOVING,
    "decimated": schemes.DECIMATED_TREE,
    "undecimated": schemes.UNDECIMATED_TREE,
}


cdef class Scheme:
    """Which series to make from each signal."""

    cdef Plan plan
    cdef readonly Py_ssize_t outputs

    def __cinit__(self, str kind, scales=(), int levels=0, bint all_levels=False, bint recalibrate=False):
        cdef Py_ssize_t* kept = NULL
        self.outputs = len(scales) or ((2 << levels) - 1 if all_levels else 1 << levels)
        if len(scales):
            kept = <Py_ssize_t*>calloc(self.outputs, sizeof(Py_ssize_t))
            if kept == NULL:
                raise MemoryError
        self.plan = Plan(
            kind=KINDS[kind], outputs=self.outputs, scales=kept, levels=levels, all_levels=all_levels,
            recalibrate=recalibrate,
        )
        for i, scale in enumerate(scales):
            kept[i] = scale

    def __dealloc__(self):
        free(<void*>self.plan.scales)


cdef struct Seat:
    Worker worker
    Py_ssize_t undefined
    char apart[64]  # keeps two threads off one cache line

cdef struct Rows:
    const Py_buffer* array
    int axis
    char code
    bint propagate
    const Settings* settings
    const Plan* plan
    double* out
    Seat* seats


cdef inline Source row_of(const Rows* rows, Py_ssize_t row) noexcept nogil:
    cdef const Py_buffer* array = rows.array
    cdef const char* start = <const char*>array.buf
    cdef Py_ssize_t outer
    cdef int axis
    for axis in range(array.ndim - 1, -1, -1):
        if axis != rows.axis:
            outer = span_at(row, array.shape[axis])
            start += (row - outer * array.shape[axis]) * array.strides[axis]
            row = outer
    return Source(start=start, n=array.shape[rows.axis], stride=array.strides[rows.axis], code=rows.code)


cdef void measure_span(void* context, Py_ssize_t start, Py_ssize_t stop, int slot) noexcept nogil:
    cdef const Rows* rows = <Rows*>context
    cdef Seat* seat = &rows.seats[slot]
    cdef Worker* worker = &seat.worker
    cdef Py_ssize_t row, i, outputs = rows.plan.outputs
    cdef double* out
    cdef Source source
    if worker.estimator == NULL and not schemes.hire(
        worker, member(&rows.seats[0].worker.team, slot), rows.settings, rows.plan
    ):
        return
    for row in range(start, stop):
        source, out = row_of(rows, row), rows.out + row * outputs
        if schemes.measure(worker, &source, out):
            for i in range(outputs):
                seat.undefined += not isfinite(out[i])
        elif rows.propagate:
            for i in range(outputs):
                out[i] = NAN
        elif not halted(&worker.team):
            worker.team.state[0] = BAD_INPUT
        if halted(&worker.team):
            return


cdef Py_ssize_t measure_rows(Rows* rows, Py_ssize_t count, int workers) except -2:
    cdef Call call = Call.__new__(Call, workers)
    cdef Py_ssize_t slot, undefined = 0, n = rows.array.shape[rows.axis]
    cdef bint within_rows = count == 1 or (count < workers and n >= LONG_SIGNAL)
    cdef int seats = 1 if within_rows else workers
    cdef Worker* first
    cdef double cost
    rows.seats = <Seat*>calloc(seats, sizeof(Seat))
    if rows.seats == NULL:
        raise MemoryError
    first = &rows.seats[0].worker
    with nogil:
        if schemes.hire(first, call.team if within_rows else member(&call.team, 0), rows.settings, rows.plan):
            if within_rows:
                measure_span(rows, 0, count, 0)
            else:
                cost = schemes.row_cost(first, n)
                spread(&call.team, measure_span, rows, count, 1 + <Py_ssize_t>(SHARE_NS / cost), cost)
        for slot in range(seats):
            undefined += rows.seats[slot].undefined
            schemes.dismiss(&rows.seats[slot].worker)
        free(rows.seats)
    call.finish()
    return -1 if call.state == BAD_INPUT else undefined


def measure(array, int axis, char code, Kernel kernel not None, Scheme scheme not None, out, int workers,
            bint propagate):
    """Fill the float64 array `out` with the scheme's outputs for each row, in C order.

    Return how many entropies are undefined, or -1 if a row is not finite and `propagate` is off.
    The caller has made sure that the rows are long enough.
    """
    cdef Py_buffer source, target
    cdef Rows rows
    PyObject_GetBuffer(array, &source, PyBUF_STRIDED_RO)
    try:
        PyObject_GetBuffer(out, &target, PyBUF_CONTIG)
        try:
            rows.array, rows.axis, rows.code, rows.propagate = &source, axis, code, propagate
            rows.settings, rows.plan, rows.out = &kernel.settings, &scheme.plan, <double*>target.buf
            return measure_rows(&rows, target.len // 8 // scheme.outputs, workers)
        finally:
            PyBuffer_Release(&target)
    finally:
        PyBuffer_Release(&source)
