// Vector arithmetic and shuffles, from registers to registers.
#include "vector.h"

// The cases of an operation that exists for signed lanes of 8, 16 and 32 bits.
#define SIGNED_CASES(name, expression) \
  case DO_##name##_S8: {               \
    enum { WIDTH = 8 };                \
    MAP(s8, int16_t, expression);      \
    return;                            \
  }                                    \
  case DO_##name##_S16: {              \
    enum { WIDTH = 16 };               \
    MAP(s16, int32_t, expression);     \
    return;                            \
  }                                    \
  case DO_##name##_S32: {              \
    enum { WIDTH = 32 };               \
    MAP(s32, int64_t, expression);     \
    return;                            \
  }

INLINE uint32_t at_most(uint32_t value, uint32_t limit) { return value < limit ? value : limit; }

INLINE void zip(Vector *x, Vector *y, int size) {
  Vector both[2];
  for (int i = 0; i < 16; i += size) {
    memcpy((uint8_t *)both + 2 * i, x->u8 + i, size);
    memcpy((uint8_t *)both + 2 * i + size, y->u8 + i, size);
  }
  *x = both[0];
  *y = both[1];
}

INLINE void unzip(Vector *x, Vector *y, int size) {
  const Vector both[2] = {*x, *y};
  for (int i = 0; i < 16; i += size) {
    memcpy(x->u8 + i, (const uint8_t *)both + 2 * i, size);
    memcpy(y->u8 + i, (const uint8_t *)both + 2 * i + size, size);
  }
}

void execute_lanes(Machine *m, const Op *op) {
  Vector *x = m->q + op->x, *y = m->q + op->y, *z = m->q + op->z, in;
  uint32_t *a = m->a;
  // clang-format off
  switch ((LanesAction)op->action) {
    case DO_NONE: return;
    SIGNED_CASES(VADDS, SATURATE((__typeof__(X))(X + Y), WIDTH))
    SIGNED_CASES(VSUBS, SATURATE((__typeof__(X))(X - Y), WIDTH))
    SIGNED_CASES(VMAX, X > Y ? X : Y)
    SIGNED_CASES(VMIN, X < Y ? X : Y)
    SIGNED_CASES(VCMP_EQ, -(X == Y))
    SIGNED_CASES(VCMP_GT, -(X > Y))
    SIGNED_CASES(VCMP_LT, -(X < Y))
    case DO_VMUL_S8: MAP(s8, int32_t, X * Y >> at_most(m->sar, 31)); return;
    case DO_VMUL_U8: MAP(u8, int32_t, X * Y >> at_most(m->sar, 31)); return;
    case DO_VMUL_S16: MAP(s16, int32_t, X * Y >> at_most(m->sar, 31)); return;
    case DO_VMUL_U16: MAP(u16, uint64_t, X * Y >> m->sar); return;
    case DO_VRELU_S8:
      x = z;
      MAP(s8, int32_t, X > 0 ? X : X * (int8_t)a[op->s] >> a[op->t] % 32);
      return;
    case DO_VRELU_S16:
      x = z;
      MAP(s16, int32_t, X > 0 ? X : X * (int16_t)a[op->s] >> at_most(a[op->t] % 64, 31));
      return;
    case DO_VPRELU_S8: MAP(s8, int32_t, X > 0 ? X : X * Y >> a[op->t] % 32); return;
    case DO_VPRELU_S16: MAP(s16, int32_t, X > 0 ? X : X * Y >> at_most(a[op->t] % 64, 31)); return;
    case DO_VSL_32: MAP(u32, uint64_t, X << m->sar); return;
    case DO_VSR_32: MAP(s32, int32_t, X >> at_most(m->sar, 31)); return;
    case DO_ANDQ: MAP(u32, uint32_t, X & Y); return;
    case DO_ORQ: MAP(u32, uint32_t, X | Y); return;
    case DO_XORQ: MAP(u32, uint32_t, X ^ Y); return;
    case DO_NOTQ: MAP(u32, uint32_t, ~X); return;

    case DO_MV_QR: *z = *x; return;
    case DO_ZERO_Q: *z = (Vector){0}; return;
    case DO_MOVI_32_Q: z->u32[op->imm2] = a[op->s]; return;
    case DO_MOVI_32_A: a[op->r] = x->u32[op->imm2]; return;
    case DO_SRC_Q: *z = window(m, x, y); return;
    case DO_SRC_Q_QUP: in = *y; *z = window(m, x, y); *x = in; return;
    case DO_VZIP_8: zip(x, y, 1); return;
    case DO_VZIP_16: zip(x, y, 2); return;
    case DO_VZIP_32: zip(x, y, 4); return;
    case DO_VUNZIP_8: unzip(x, y, 1); return;
    case DO_VUNZIP_16: unzip(x, y, 2); return;
    case DO_VUNZIP_32: unzip(x, y, 4); return;
    case DO_RUR_SAR_BYTE: a[op->r] = m->sar_byte; return;
    case DO_WUR_SAR_BYTE: m->sar_byte = a[op->s] % 16; return;
  }
  // clang-format on
  __builtin_unreachable();
}
