/* A row of 512 bits. Compilers neither keep a plain struct in one register nor count its bits there. */
#ifndef FAULTROPY_BITS_H
#define FAULTROPY_BITS_H
#include <stdint.h>

#ifdef __AVX2__
#include <immintrin.h>
#endif

#ifdef __AVX512F__
typedef __m512i Bits;
#define load_bits(words) _mm512_loadu_si512(words)
#define store_bits(words, row) _mm512_storeu_si512(words, row)
#define both(a, b) _mm512_and_si512(a, b)
#define differing(a, b) _mm512_xor_si512(a, b)
#define count_word(word) ((uint32_t)_mm_popcnt_u32(word))
static inline uint64_t count_rows(Bits low, Bits high) {
    Bits lanes = _mm512_add_epi64(_mm512_popcnt_epi64(low), _mm512_slli_epi64(_mm512_popcnt_epi64(high), 32));
    return (uint64_t)_mm512_reduce_add_epi64(lanes);
}
#else
typedef struct { uint64_t word[8]; } Bits;
#define EACH_WORD for (int k = 0; k < 8; k++)
static inline Bits load_bits(const uint64_t *words) { Bits row; EACH_WORD row.word[k] = words[k]; return row; }
static inline void store_bits(uint64_t *words, Bits row) { EACH_WORD words[k] = row.word[k]; }
static inline Bits both(Bits a, Bits b) { EACH_WORD a.word[k] &= b.word[k]; return a; }
static inline Bits differing(Bits a, Bits b) { EACH_WORD a.word[k] ^= b.word[k]; return a; }

static inline uint64_t count_word(uint64_t word) {
#if defined(__POPCNT__) || (defined(__aarch64__) && defined(__GNUC__))
    return (uint64_t)__builtin_popcountll(word);
#elif defined(_MSC_VER) && defined(__AVX2__)
    return (uint64_t)_mm_popcnt_u64(word);
#else
    word -= word >> 1 & 0x5555555555555555;
    word = (word & 0x3333333333333333) + (word >> 2 & 0x3333333333333333);
    return ((word + (word >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101 >> 56;
#endif
}

static inline uint64_t count_rows(Bits low, Bits high) {
    uint64_t in_low = 0, in_high = 0;
    EACH_WORD in_low += count_word(low.word[k]), in_high += count_word(high.word[k]);
    return in_low | in_high << 32;
}
#endif
#endif
