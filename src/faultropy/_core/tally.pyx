"""Counts patterns, whatever makes them, and gives the Shannon entropy of the counts."""

from libc.math cimport log
from libc.stdint cimport uint16_t
from libc.string cimport memset

from faultropy._core.floats cimport from_bits, nearest_integer
from faultropy._core.threads cimport release, reserve, spend, spread

cdef enum:
    TABLED = 4096  # up to this many windows, logarithms come from a table
    FEW_CELLS = 6  # so many 10-bit counters fit one word
    SHARED_CELLS = 65536  # up to here each thread can afford counts of its own

# k ln k in fixed point, so sums are exact in any order and a single pattern gives exactly 0.
cdef double STEP = 2.0 ** -47
cdef int64_t K_LOG_K[TABLED + 1]
cdef int64_t RISE[TABLED]


cdef void fill_tables() noexcept:
    cdef int k
    for k in range(1, TABLED + 1):
        K_LOG_K[k] = <int64_t>(k * log(k) / STEP)
        RISE[k - 1] = K_LOG_K[k] - K_LOG_K[k - 1]


fill_tables()


cdef bint begin(Team* team, Tally* tally, const Patterns* patterns) noexcept nogil:
    """Choose between a cell for every pattern and, where most would stay empty, a hash table."""
    cdef Py_ssize_t expected = patterns.windows * patterns.siblings, size = 16
    cdef size_t cell_bytes = 4 if patterns.weights == NULL else 8
    tally.weighted = patterns.weights != NULL
    tally.hash_shift = 0
    if patterns.cells <= 4.0 * expected + (1024 if tally.weighted else min(64 * expected, SHARED_CELLS)):
        size = <Py_ssize_t>patterns.cells
    else:
        tally.hash_shift = 60
        while size < (4 if expected <= SHARED_CELLS else 2) * expected:
            size, tally.hash_shift = 2 * size, tally.hash_shift - 1
        tally.keys = <uint64_t*>reserve(team, &tally.key_memory, size * 8)
        if tally.keys == NULL or clear(team, tally.keys, size * 8):
            return True
    tally.counts = <uint32_t*>reserve(team, &tally.cell_memory, size * cell_bytes + 32)
    tally.masses = <double*>tally.counts
    if tally.counts == NULL:
        return True
    tally.size, tally.total, tally.sum_k_log_k = size, 0, 0
    tally.running = not tally.weighted and expected <= TABLED and size > FEW_CELLS + expected // 8
    return clear(team, tally.counts, size * (2 if tally.running else cell_bytes))


cdef void clear_span(void* memory, Py_ssize_t start, Py_ssize_t stop, int slot) noexcept nogil:
    memset(<char*>memory + start, 0, stop - start)


cdef inline bint clear(Team* team, void* memory, size_t size) noexcept nogil:
    if size <= 32:  # the cells are padded, and a constant size needs no call
        memset(memory, 0, 32)
        return False
    return spread(team, clear_span, memory, size, 1 << 22, 0.2)


cdef inline void find_cells(Tally* tally, uint64_t* codes, Py_ssize_t count) noexcept nogil:
    """Replace each code by its cell in the hash table. A key is the code plus 1, so 0 is free."""
    cdef uint64_t* keys = tally.keys
    cdef uint64_t key, cell, last = tally.size - 1
    cdef int shift = tally.hash_shift
    cdef Py_ssize_t i
    for i in range(count):
        key = codes[i] + 1
        cell = (key * 0x9E3779B97F4A7C15ULL) >> shift
        while (keys[cell] != 0) & (keys[cell] != key):
            cell = (cell + 1) & last
        keys[cell] = key
        codes[i] = cell


cdef inline void count_codes(
    uint32_t* counts, Py_ssize_t size, const uint64_t* codes, Py_ssize_t count
) noexcept nogil:
    cdef uint64_t packed = 0
    cdef Py_ssize_t i
    if size > FEW_CELLS:
        for i in range(count):
            counts[codes[i]] += 1
        return
    # With so few cells, each increment in memory would wait for the one before.
    for i in range(count):
        packed += nearest_integer(from_bits((codes[i] * 10 + 1023) << 52))  # 1 << 10 * code, but vectorised
    for i in range(size):
        counts[i] += (packed >> (10 * i)) & 1023


cdef inline int64_t count_and_sum(uint16_t* counts, const uint64_t* codes, Py_ssize_t count) noexcept nogil:
    """Count, and return the growth of the sum of k ln k, which spares a pass over mostly empty cells."""
    cdef int64_t growth = 0
    cdef size_t k
    cdef Py_ssize_t i
    for i in range(count):
        k = counts[codes[i]]
        counts[codes[i]] = <uint16_t>(k + 1)
        growth += RISE[k]
    return growth


cdef struct Counting:
    Tally* tally
    const Patterns* patterns
    uint32_t* counts  # a row for each slot
    Py_ssize_t row


cdef void count_span(void* context, Py_ssize_t start, Py_ssize_t stop, int slot) noexcept nogil:
    cdef Counting* job = <Counting*>context
    cdef Tally* tally = job.tally
    cdef const Patterns* patterns = job.patterns
    cdef uint64_t memory[TILE + 8]
    cdef uint64_t* codes = memory + (-<size_t>memory & 63) // 8
    cdef Py_ssize_t i, count
    while start < stop:
        # The last two tiles share what is left, so neither is too short for a vector.
        count = stop - start
        count = count if count <= TILE else TILE if count >= TILE + 64 else TILE // 2
        patterns.encode(patterns.context, start, count, codes)
        if tally.hash_shift:
            find_cells(tally, codes, count)
        if tally.weighted:
            for i in range(count):
                tally.masses[codes[i]] += patterns.weights[start + i] * patterns.gain
        elif tally.running:
            tally.sum_k_log_k += count_and_sum(<uint16_t*>tally.counts, codes, count)
        else:
            count_codes(job.counts + slot * job.row, tally.size, codes, count)
        start += count


cdef void add_patterns(Team* team, Tally* tally, const Patterns* patterns) noexcept nogil:
    cdef Counting job
    cdef Py_ssize_t start, cell, slot
    if tally.size == 0 and begin(team, tally, patterns):
        return
    tally.total += patterns.windows
    job = Counting(tally=tally, patterns=patterns, counts=tally.counts, row=0)
    # Only plain counts in cells of their own can be merged exactly.
    if team.workers == 1 or patterns.windows <= 65536 or tally.weighted or tally.size > SHARED_CELLS:
        for start in range(0, patterns.windows, 65536):
            count_span(&job, start, min(start + 65536, patterns.windows), 0)
            if spend(team, min(patterns.windows, <Py_ssize_t>65536) * 10):
                return
        return
    job.row = tally.size + 32  # apart by cache lines
    job.counts = <uint32_t*>reserve(team, &tally.slot_memory, team.workers * job.row * 4)
    if job.counts == NULL or clear(team, job.counts, team.workers * job.row * 4):
        return
    spread(team, count_span, &job, patterns.windows, 65536, 1)
    for slot in range(team.workers):
        for cell in range(tally.size):
            tally.counts[cell] += job.counts[slot * job.row + cell]


cdef double entropy_of_cells(Team* team, const Tally* tally, Py_ssize_t size) noexcept nogil:
    """-sum p ln p (the paper's eq. 5), summed by blocks to keep rounding from building up."""
    cdef double mass, block, total = tally.total, entropy = 0, last_mass = 0, last_term = 0
    cdef Py_ssize_t start, cell
    if tally.weighted:
        total = 0
        for cell in range(size):
            total += tally.masses[cell]
    for start in range(0, size, 1024):
        block = 0
        for cell in range(start, min(start + 1024, size)):
            mass = tally.masses[cell] if tally.weighted else tally.counts[cell]
            if mass > 0:
                if mass != last_mass:
                    last_mass, last_term = mass, mass / total * log(mass / total) if mass / total > 0 else 0
                block += last_term
        entropy -= block
        if spend(team, 5000):
            break
    return entropy


cdef double shannon_entropy(Team* team, Tally* tally) noexcept nogil:
    """The entropy in nats. The tally is empty afterwards."""
    cdef Py_ssize_t cell, size = tally.size
    tally.size = 0
    if size == 0:
        return 0
    if tally.weighted or tally.total > TABLED:
        return entropy_of_cells(team, tally, size)
    if not tally.running:
        for cell in range(size):
            tally.sum_k_log_k += K_LOG_K[tally.counts[cell]]
    return (K_LOG_K[tally.total] - tally.sum_k_log_k) * STEP / tally.total


cdef void release_tally(Tally* tally) noexcept nogil:
    release(&tally.key_memory)
    release(&tally.cell_memory)
    release(&tally.slot_memory)
