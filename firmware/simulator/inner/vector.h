// What the parts of the vector extension, PIE, share. The loops over lanes are for the host's
// compiler to vectorise.
#ifndef VECTOR_H
#define VECTOR_H

#include "machine.h"

#define LANES(type) (int)(sizeof(Vector) / sizeof((Vector){0}.type[0]))
#define EACH_LANE(type) _Pragma("GCC unroll 0") for (int i = 0; i < LANES(type); i++)

// Sets each lane of register z to an expression of X and Y, the lanes of x and y as `wide`.
#define MAP(type, wide, expression)                                \
  do {                                                             \
    Vector out;                                                    \
    EACH_LANE(type) {                                              \
      __attribute__((unused)) wide X = x->type[i], Y = y->type[i]; \
      out.type[i] = (expression);                                  \
    }                                                              \
    *z = out;                                                      \
  } while (0)

// The 16 bytes at SAR_BYTE in `low` and `high` together.
INLINE Vector window(const Machine *m, const Vector *low, const Vector *high) {
  Vector both[2] = {*low, *high}, out;
  memcpy(&out, (uint8_t *)both + m->sar_byte, sizeof out);
  return out;
}

// An access ignores the bits of its address below its size.
INLINE void read_at(Machine *m, uint32_t address, void *to, uint32_t size) {
  memcpy(to, reach(m, address & -size, PAGE_READ), size);
}

INLINE void write_at(Machine *m, uint32_t address, const void *from, uint32_t size) {
  memcpy(reach(m, address & -size, PAGE_WRITE), from, size);
  if (size == sizeof(Vector) && (m->store_tenths += m->price.wide_store_tenths) >= 10) {
    stall(m, m->store_tenths / 10);
    m->store_tenths %= 10;
  }
}

// The instruction's pointer, which then moves on.
INLINE uint32_t advance(Machine *m, const Op *op) {
  uint32_t address = m->a[op->s];
  m->a[op->s] = address + (op->indexed ? m->a[op->t] : op->imm);
  return address;
}

INLINE void read_next(Machine *m, const Op *op, void *to, uint32_t size) {
  read_at(m, advance(m, op), to, size);
}

INLINE void write_next(Machine *m, const Op *op, const void *from, uint32_t size) {
  write_at(m, advance(m, op), from, size);
}

#endif
