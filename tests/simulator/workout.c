// Ordinary C that makes the compiler use windows, loops, floats and MAC16. It writes its results.
#include <stdint.h>

#define COUNT 200
#define APART __attribute__((noinline))

static uint32_t seed = 1;
static int16_t numbers[COUNT];

static uint32_t random_bits(void) { return (seed = seed * 1664525u + 1013904223u) >> 8; }

static APART void emit(uint32_t value) {
  register uint32_t number __asm__("a2") = 13, file __asm__("a6") = 1, size __asm__("a4") = 4;
  register uint32_t *bytes __asm__("a3") = &value;
  __asm__ volatile("syscall" : "+r"(number) : "r"(file), "r"(bytes), "r"(size) : "memory");
}

static APART int ackermann(int m, int n) {
  return !m ? n + 1 : ackermann(m - 1, n ? ackermann(m, n - 1) : 1);
}

static APART uint32_t growing_stack(int depth, int a, int b, int c, int d, int e, int f, int g) {
  volatile uint8_t bytes[depth * 7 + 1];
  bytes[depth] = a + b * c;
  uint32_t deeper = depth ? growing_stack(depth - 1, b, c, d, e, f, g, a ^ depth) : 0;
  volatile uint8_t more[deeper % 50 + 1];
  more[0] = g;
  return deeper * 31 + bytes[depth] + more[0] + d % (e | 1) + f / (depth + 1);
}

static int descending(int16_t left, int16_t right) { return left > right; }

static APART void sort(int16_t *items, int count, int (*before)(int16_t, int16_t)) {
  if (count < 2) return;
  int split = 0;
  for (int i = 0; i < count; i++) {
    if (i + 1 < count && !before(items[i], items[count - 1])) continue;
    int16_t item = items[i];
    items[i] = items[split];
    items[split++] = item;
  }
  sort(items, split - 1, before);
  sort(items + split, count - split, before);
}

static APART int32_t dot(const int16_t *left, const int16_t *right, int count) {
  int32_t sum = 0;
  for (int i = 0; i < count; i++) sum += left[i] * right[i];
  return sum;
}

static APART int32_t filter(const int16_t *samples, int count) {
  float low = 0, band = 0, peak = 0;
  for (int i = 0; i < count; i++) {
    low += 0.3f * band;
    band += 0.3f * (samples[i] - low - 0.7f * band);
    if (__builtin_fabsf(band) > peak) peak = __builtin_fabsf(band);
  }
  return (int32_t)(low * 4096) ^ (uint32_t)(peak * 256);
}

static APART uint32_t interpret(const int16_t *codes, int count) {
  uint64_t state = 1;
  for (int i = 0; i < count; i++) {
    int32_t code = codes[i];
    switch (code & 7) {
      case 0:
        state += (uint64_t)code << 20;
        break;
      case 1:
        state ^= __builtin_clz(code | 1);
        break;
      case 2:
        state -= code > 127 ? 127 : code < -128 ? -128 : code;
        break;
      case 3:
        state = state << 3 | state >> 61;
        break;
      case 4:
        state += (int8_t)code;
        break;
      default:
        state = ~state;
    }
  }
  return state ^ state >> 32;
}

int main(void) {
  for (int round = 0; round < 20; round++) {
    for (int i = 0; i < COUNT; i++) numbers[i] = random_bits();
    emit(filter(numbers, COUNT));
    emit(interpret(numbers, COUNT));
    emit(dot(numbers, numbers + COUNT / 2, COUNT / 2));
    sort(numbers, COUNT, descending);
    emit(interpret(numbers, COUNT));
    emit(ackermann(2, round * 3));
    emit(growing_stack(round * 2, 1, -2, 3, random_bits(), 5, -600, 7));
  }
  return 42;
}
