// Small things that every part of the engine uses.
#ifndef OIDO_BASE_H
#define OIDO_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define OIDO_MIN(a, b) ((a) < (b) ? (a) : (b))
#define OIDO_MAX(a, b) ((a) > (b) ? (a) : (b))
#define OIDO_DIVIDE_UP(value, by) (((value) + (by) - 1) / (by))
#define OIDO_ROUND_UP(value, step) (OIDO_DIVIDE_UP(value, step) * (step))

#define OIDO_ABSENT 0xFFFFFFFFu
#define OIDO_ALIGNMENT 16u

// A loop's twin in the chip's assembly, or else its plain one.
#ifdef __XTENSA__
#define OIDO_FASTEST(name) name##_pie
#else
#define OIDO_FASTEST(name) name##_plain
#endif

// The same, for a loop that has a twin in AVX2 as well.
#ifdef __x86_64__
#define OIDO_WIDEST(name) (__builtin_cpu_supports("avx2") ? name##_avx2 : name##_plain)
#else
#define OIDO_WIDEST OIDO_FASTEST
#endif

// Costs are negative log-probabilities, in these units.
#define OIDO_NAT 16

// Adding this to a float below 2^22 in size leaves the nearest integer in the sum's low bits.
// Unlike a cast, that is defined for every input and the same on every processor.
#define OIDO_ROUNDER 12582912.0f
#define OIDO_ROUNDER_BITS 0x4B400000

static inline int32_t oido_bits(float value) {
  return (union {
           float value;
           int32_t bits;
         }){.value = value}
      .bits;
}

static inline float oido_from_bits(int32_t bits) {
  return (union {
           int32_t bits;
           float value;
         }){.bits = bits}
      .value;
}

// The nearest integer within [low, high].
static inline int32_t oido_round(float value, int32_t low, int32_t high) {
  int32_t bits = oido_bits(value + OIDO_ROUNDER);
  bits = OIDO_MAX(bits, OIDO_ROUNDER_BITS + low);
  return OIDO_MIN(bits, OIDO_ROUNDER_BITS + high) - OIDO_ROUNDER_BITS;
}

// 1 / sqrt(value) for a positive value, to float precision, by Newton's method.
static inline float oido_inverse_root(float value) {
  float root = oido_from_bits(0x5F375A86 - (int32_t)((uint32_t)oido_bits(value) >> 1));
  for (int step = 0; step < 3; step++) root *= 1.5f - 0.5f * value * root * root;
  return root;
}

// For a positive value.
static inline float oido_reciprocal(float value) {
  float root = oido_inverse_root(value);
  return root * root;
}

static inline size_t oido_text_bytes(const char *text) {
  size_t length = 0;
  while (text[length]) length++;
  return length;
}

static inline uint32_t oido_mix(uint32_t hash, uint32_t value) {
  hash = (hash ^ value) * 0x9E3779B1u;
  return hash ^ (hash >> 15);
}

#endif
