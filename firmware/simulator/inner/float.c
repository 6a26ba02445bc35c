// Single-precision floats, rounded to nearest. The host does the arithmetic; which NaN comes out
// differs between processors, so that is decided here.
#include <math.h>

#include "machine.h"

#define SIGN 0x80000000u
#define QUIET 0x00400000u
#define DEFAULT_NAN 0x7fc00000u

INLINE float as_float(uint32_t bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

INLINE uint32_t as_bits(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

// The bits of `value`, or if it is not a number, of the first of the others that is not one.
INLINE uint32_t result(float value, float first, float second, float third) {
  if (!UNLIKELY(isnan(value))) return as_bits(value);
  if (isnan(first)) return as_bits(first) | QUIET;
  if (isnan(second)) return as_bits(second) | QUIET;
  return isnan(third) ? as_bits(third) | QUIET : DEFAULT_NAN;
}

uint32_t divide_floats(uint32_t dividend, uint32_t divisor) {
  float s = as_float(dividend), t = as_float(divisor);
  return result(s / t, t, s, 0);
}

INLINE uint32_t to_signed(float whole) {
  return whole < 0x1p31f ? whole > -0x1p31f ? (int32_t)whole : INT32_MIN : INT32_MAX;
}

// A negative number comes out as it would from trunc.s.
INLINE uint32_t to_unsigned(float whole) {
  return whole < 0 ? to_signed(whole) : whole < 0x1p32f ? (uint32_t)whole : UINT32_MAX;
}

void execute_float(Machine *m, const Op *op) {
  static const float constants[] = {0, 1, 2, 0.5f};
  uint32_t *a = m->a, *f = m->f, *r = f + op->r;
  const float s = as_float(f[op->s]), t = as_float(f[op->t]), sum = as_float(*r);
  const uint32_t imm = op->imm, base = a[op->s], index = a[op->t];
  // clang-format off
  switch ((FloatAction)op->action) {
    case DO_ADD_S: *r = result(s + t, t, s, 0); return;
    case DO_SUB_S: *r = result(s - t, t, s, 0); return;
    case DO_MUL_S: *r = result(s * t, t, s, 0); return;
    case DO_MADD_S: *r = result(fmaf(s, t, sum), sum, t, s); return;
    case DO_MSUB_S: *r = result(fmaf(-s, t, sum), sum, t, s); return;
    case DO_ABS_S: *r = f[op->s] & ~SIGN; return;
    case DO_NEG_S: *r = f[op->s] ^ SIGN; return;

    case DO_ROUND_S: a[op->r] = to_signed(rintf(s * (1 << imm))); return;
    case DO_TRUNC_S: a[op->r] = to_signed(s * (1 << imm)); return;
    case DO_FLOOR_S: a[op->r] = to_signed(floorf(s * (1 << imm))); return;
    case DO_CEIL_S: a[op->r] = to_signed(ceilf(s * (1 << imm))); return;
    case DO_UTRUNC_S: a[op->r] = to_unsigned(s * (1 << imm)); return;
    case DO_FLOAT_S: *r = as_bits((float)(int32_t)base / (1 << imm)); return;
    case DO_UFLOAT_S: *r = as_bits((float)base / (1 << imm)); return;

    case DO_UN_S: set_boolean(m, op->r, isunordered(s, t)); return;
    case DO_OEQ_S: set_boolean(m, op->r, s == t); return;
    case DO_OLT_S: set_boolean(m, op->r, s < t); return;
    case DO_OLE_S: set_boolean(m, op->r, s <= t); return;
    case DO_UEQ_S: set_boolean(m, op->r, !islessgreater(s, t)); return;
    case DO_ULT_S: set_boolean(m, op->r, !(s >= t)); return;
    case DO_ULE_S: set_boolean(m, op->r, !(s > t)); return;

    case DO_CONST_S: *r = as_bits(constants[imm]); return;
    case DO_RFR: a[op->r] = f[op->s]; return;
    case DO_WFR: *r = base; return;
    case DO_MOV_S: *r = f[op->s]; return;
    case DO_MOVEQZ_S: *r = index == 0 ? f[op->s] : *r; return;
    case DO_MOVNEZ_S: *r = index != 0 ? f[op->s] : *r; return;
    case DO_MOVLTZ_S: *r = index & SIGN ? f[op->s] : *r; return;
    case DO_MOVGEZ_S: *r = index & SIGN ? *r : f[op->s]; return;
    case DO_MOVF_S: *r = boolean(m, op->t) ? *r : f[op->s]; return;
    case DO_MOVT_S: *r = boolean(m, op->t) ? f[op->s] : *r; return;

    case DO_LSI: f[op->t] = load(m, base + imm, 4); return;
    case DO_SSI: store(m, base + imm, 4, f[op->t]); return;
    case DO_LSX: *r = load(m, base + index, 4); return;
    case DO_SSX: store(m, base + index, 4, *r); return;
    case DO_LSIP: f[op->t] = load(m, base, 4); a[op->s] = base + imm; return;
    case DO_SSIP: store(m, base, 4, f[op->t]); a[op->s] = base + imm; return;
    case DO_LSXP: *r = load(m, base, 4); a[op->s] = base + index; return;
    case DO_SSXP: store(m, base, 4, *r); a[op->s] = base + index; return;
  }
  // clang-format on
  __builtin_unreachable();
}
