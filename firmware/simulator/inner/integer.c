// Integer arithmetic, loads, stores and booleans.
#include "machine.h"

static uint32_t divisor(Machine *m, uint32_t value) {
  if (!value) stop(m, STOP_DIVISION_BY_ZERO, m->op->pc);
  return value;
}

// The halves of two registers that a MAC16 instruction chooses, multiplied.
INLINE int64_t halves_product(const Op *op, uint32_t s, uint32_t t, bool is_signed) {
  uint16_t left = s >> (op->imm & 1) * 16, right = t >> (op->imm >> 1) * 16;
  return is_signed ? (int16_t)left * (int16_t)right : (int64_t)left * right;
}

INLINE uint32_t boolean_group(const Machine *m, const Op *op, uint32_t count) {
  return m->booleans >> (op->s & -count) & ((1u << count) - 1);
}

static void compare_and_store(Machine *m, uint32_t address, uint32_t *value) {
  uint32_t old = load(m, address, 4);
  if (old == m->compare) store(m, address, 4, *value);
  *value = old;
}

void execute_integer(Machine *m, const Op *op) {
  uint32_t *a = m->a, *r = a + op->r;
  const uint32_t s = a[op->s], t = a[op->t], imm = op->imm;
  const int32_t signed_s = s, signed_t = t;
  // clang-format off
  switch ((IntegerAction)op->action) {
    case DO_NOP: return;
    case DO_ADD: *r = s + t; return;
    case DO_ADDX2: *r = s * 2 + t; return;
    case DO_ADDX4: *r = s * 4 + t; return;
    case DO_ADDX8: *r = s * 8 + t; return;
    case DO_SUB: *r = s - t; return;
    case DO_SUBX2: *r = s * 2 - t; return;
    case DO_SUBX4: *r = s * 4 - t; return;
    case DO_SUBX8: *r = s * 8 - t; return;
    case DO_ADDI: a[op->t] = s + imm; return;
    case DO_ADDI_N: *r = s + imm; return;
    case DO_NEG: *r = -t; return;
    case DO_ABS: *r = signed_t < 0 ? -t : t; return;
    case DO_AND: *r = s & t; return;
    case DO_OR: *r = s | t; return;
    case DO_XOR: *r = s ^ t; return;
    case DO_MIN: *r = signed_s < signed_t ? s : t; return;
    case DO_MAX: *r = signed_s > signed_t ? s : t; return;
    case DO_MINU: *r = s < t ? s : t; return;
    case DO_MAXU: *r = s > t ? s : t; return;
    case DO_SALT: *r = signed_s < signed_t; return;
    case DO_SALTU: *r = s < t; return;
    case DO_SEXT: *r = sign_extend(s, imm + 1); return;
    case DO_CLAMPS: *r = SATURATE((int32_t)s, imm + 1); return;
    case DO_NSA: a[op->t] = __builtin_clrsb(signed_s); return;
    case DO_NSAU: a[op->t] = s ? __builtin_clz(s) : 32; return;

    case DO_MOVI: a[op->t] = imm; return;
    case DO_MOVI_N: a[op->s] = imm; return;
    case DO_MOV_N: a[op->t] = s; return;
    case DO_MOVEQZ: *r = t == 0 ? s : *r; return;
    case DO_MOVNEZ: *r = t != 0 ? s : *r; return;
    case DO_MOVLTZ: *r = signed_t < 0 ? s : *r; return;
    case DO_MOVGEZ: *r = signed_t >= 0 ? s : *r; return;
    case DO_MOVF: *r = boolean(m, op->t) ? *r : s; return;
    case DO_MOVT: *r = boolean(m, op->t) ? s : *r; return;
    case DO_RUR_THREADPTR: *r = m->thread; return;
    case DO_WUR_THREADPTR: m->thread = t; return;

    case DO_SLLI: *r = s << imm; return;
    case DO_SRLI: *r = t >> imm; return;
    case DO_SRAI: *r = signed_t >> imm; return;
    case DO_EXTUI: *r = t >> imm & op->imm2; return;
    case DO_SLL: *r = (uint64_t)s << 32 >> m->sar; return;
    case DO_SRL: *r = (uint64_t)t >> m->sar; return;
    case DO_SRA: *r = (int64_t)signed_t >> m->sar; return;
    case DO_SRC: *r = ((uint64_t)s << 32 | t) >> m->sar; return;
    case DO_SSR: m->sar = s % 32; return;
    case DO_SSL: m->sar = 32 - s % 32; return;
    case DO_SSA8L: m->sar = s % 4 * 8; return;
    case DO_SSA8B: m->sar = 32 - s % 4 * 8; return;
    case DO_SSAI: m->sar = imm; return;

    case DO_MULL: *r = s * t; return;
    case DO_MULUH: *r = (uint64_t)s * t >> 32; return;
    case DO_MULSH: *r = (int64_t)signed_s * signed_t >> 32; return;
    case DO_MUL16U: *r = (s & 0xffff) * (t & 0xffff); return;
    case DO_MUL16S: *r = (int16_t)s * (int16_t)t; return;
    case DO_QUOU: *r = s / divisor(m, t); return;
    case DO_REMU: *r = s % divisor(m, t); return;
    case DO_QUOS: *r = (int64_t)signed_s / (int32_t)divisor(m, t); return;
    case DO_REMS: *r = (int64_t)signed_s % (int32_t)divisor(m, t); return;
    case DO_UMUL_AA: m->mac16 = halves_product(op, s, t, false); return;
    case DO_MUL_AA: m->mac16 = halves_product(op, s, t, true); return;
    case DO_MULA_AA: m->mac16 = sign_extend(m->mac16 + halves_product(op, s, t, true), 40); return;
    case DO_MULS_AA: m->mac16 = sign_extend(m->mac16 - halves_product(op, s, t, true), 40); return;

    case DO_L8UI: a[op->t] = load(m, s + imm, 1); return;
    case DO_L16UI: a[op->t] = load(m, s + imm, 2); return;
    case DO_L16SI: a[op->t] = (int16_t)load(m, s + imm, 2); return;
    case DO_L32I: a[op->t] = load(m, s + imm, 4); return;
    case DO_L32R: a[op->t] = load(m, imm, 4); return;
    case DO_S8I: store(m, s + imm, 1, t); return;
    case DO_S16I: store(m, s + imm, 2, t); return;
    case DO_S32I: store(m, s + imm, 4, t); return;
    case DO_S32C1I: compare_and_store(m, s + imm, a + op->t); return;

    case DO_ANDB: set_boolean(m, op->r, boolean(m, op->s) && boolean(m, op->t)); return;
    case DO_ANDBC: set_boolean(m, op->r, boolean(m, op->s) && !boolean(m, op->t)); return;
    case DO_ORB: set_boolean(m, op->r, boolean(m, op->s) || boolean(m, op->t)); return;
    case DO_ORBC: set_boolean(m, op->r, boolean(m, op->s) || !boolean(m, op->t)); return;
    case DO_XORB: set_boolean(m, op->r, boolean(m, op->s) != boolean(m, op->t)); return;
    case DO_ANY4: set_boolean(m, op->t, boolean_group(m, op, 4) != 0); return;
    case DO_ANY8: set_boolean(m, op->t, boolean_group(m, op, 8) != 0); return;
    case DO_ALL4: set_boolean(m, op->t, boolean_group(m, op, 4) == 0xf); return;
    case DO_ALL8: set_boolean(m, op->t, boolean_group(m, op, 8) == 0xff); return;
  }
  // clang-format on
  __builtin_unreachable();
}
