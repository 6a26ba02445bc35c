// What the chip's ROM and ESP-IDF give the engine. The copying loops have the shape of the ROM's,
// 16 bytes a turn, so that they cost about the same.
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "port.h"
#include "services.h"

#define EXTERNAL_DATA 0x3C000000u
#define EXTERNAL_BYTES 0x02000000u

typedef uint32_t __attribute__((may_alias)) word;

static inline uint32_t request(uint32_t service, uint32_t first, uint32_t second) {
  register uint32_t a2 __asm__("a2") = first, a3 __asm__("a3") = second, a4 __asm__("a4") = service;
  __asm__ volatile("simcall 0" : "+r"(a2) : "r"(a3), "r"(a4));
  return a2;
}

// Floats are passed in the integer registers.
uint32_t __divsf3(uint32_t dividend, uint32_t divisor) {
  return request(SERVICE_DIVIDE, dividend, divisor);
}

void oido_port_preload(const void *address, size_t bytes) {
  uint32_t start = (uint32_t)address;
  request(SERVICE_PRELOAD, start, start - EXTERNAL_DATA < EXTERNAL_BYTES ? bytes : 0);
}

uint32_t oido_port_cycles(void) {
  uint32_t cycles;
  __asm__ volatile("rsr.ccount %0" : "=r"(cycles));
  return cycles;
}

void *memcpy(void *restrict destination, const void *restrict source, size_t size) {
  uint8_t *to = destination;
  const uint8_t *from = source;
  for (; size && (uintptr_t)to % 4; size--) *to++ = *from++;
  if ((uintptr_t)from % 4 == 0) {
    for (size_t turns = size / 16; turns; turns--, to += 16, from += 16) {
      const word *in = (const word *)from;
      word *out = (word *)to, a = in[0], b = in[1], c = in[2], d = in[3];
      out[0] = a, out[1] = b, out[2] = c, out[3] = d;
    }
    size %= 16;
  }
  while (size--) *to++ = *from++;
  return destination;
}

void *memmove(void *destination, const void *source, size_t size) {
  uint8_t *to = destination;
  const uint8_t *from = source;
  if ((size_t)(to - from) >= size) {
    while (size--) *to++ = *from++;
  } else {
    while (size--) to[size] = from[size];
  }
  return destination;
}

void *memset(void *destination, int value, size_t size) {
  uint8_t *to = destination;
  word four = (uint8_t)value * 0x01010101u;
  for (; size && (uintptr_t)to % 4; size--) *to++ = value;
  for (size_t turns = size / 16; turns; turns--, to += 16) {
    word *out = (word *)to;
    out[0] = out[1] = out[2] = out[3] = four;
  }
  for (size %= 16; size; size--) *to++ = value;
  return destination;
}

size_t strlen(const char *text) {
  size_t length = 0;
  while (text[length]) length++;
  return length;
}
