// ACCX, one sum of 40 bits, and QACC, which is 16 lanes of 20 bits to 8-bit instructions and 8
// lanes of 40 to 16-bit ones.
#include "vector.h"

#define HALF_BYTES 20

#define DOT(type, wide)                                   \
  ({                                                      \
    wide sum = 0;                                         \
    EACH_LANE(type) sum += (wide)x->type[i] * y->type[i]; \
    sum;                                                  \
  })

// An unsigned sum stops at all ones. It is kept sign-extended, like any other.
#define SATURATE_UNSIGNED(sum, addend, bits)                            \
  ({                                                                    \
    __typeof__(sum) ones_ = (1ull << (bits)) - 1, top_ = ones_ / 2 + 1; \
    __typeof__(sum) total_ = ((sum) & ones_) + (addend);                \
    ((total_ > ones_ ? ones_ : total_) ^ top_) - top_;                  \
  })

// Sets each lane of QACC to an expression of LANE, its old value.
#define MAP_QACC(type, lanes, form, expression)                               \
  do {                                                                        \
    Qacc *qacc = qacc_as(m, form);                                            \
    EACH_LANE(type) {                                                         \
      __attribute__((unused)) __typeof__(*qacc->lanes) LANE = qacc->lanes[i]; \
      qacc->lanes[i] = (expression);                                          \
    }                                                                         \
  } while (0)
#define MAP_NARROW(expression) MAP_QACC(s8, narrow, QACC_NARROW, expression)
#define MAP_WIDE(expression) MAP_QACC(s16, wide, QACC_WIDE, expression)

static __attribute__((noinline)) void convert_qacc(Qacc *qacc, QaccForm form) {
  if (qacc->form != QACC_BITS) {
    uint64_t pairs[8];
    for (int i = 0; i < 8; i++) {
      uint64_t low = qacc->narrow[2 * i] & 0xfffff, high = qacc->narrow[2 * i + 1];
      pairs[i] = qacc->form == QACC_WIDE ? (uint64_t)qacc->wide[i] : low | high << 20;
    }
    // Each lane's write spills into the next, which then overwrites it.
    for (int i = 0; i < 8; i++) memcpy(qacc->bits + 5 * i, pairs + i, sizeof *pairs);
  }
  for (int i = 0; form != QACC_BITS && i < 8; i++) {
    uint64_t pair;
    memcpy(&pair, qacc->bits + 5 * i, sizeof pair);
    qacc->wide[i] = sign_extend(pair, 40);
    qacc->narrow[2 * i] = sign_extend(pair, 20);
    qacc->narrow[2 * i + 1] = sign_extend(pair >> 20, 20);
  }
  qacc->form = form;
}

INLINE Qacc *qacc_as(Machine *m, QaccForm form) {
  if (m->qacc.form != form) convert_qacc(&m->qacc, form);
  return &m->qacc;
}

INLINE uint8_t *qacc_bits(Machine *m, uint32_t offset) {
  return qacc_as(m, QACC_BITS)->bits + offset;
}

void execute_accx(Machine *m, const Op *op) {
  const Vector *x = m->q + op->x, *y = m->q + op->y;
  uint32_t *a = m->a;
  uint64_t word;
  // clang-format off
  switch ((AccxAction)op->action) {
    case DO_ZERO_ACCX: m->accx = 0; return;
    case DO_VMULAS_S8_ACCX: m->accx = SATURATE(m->accx + DOT(s8, int32_t), 40); return;
    case DO_VMULAS_S16_ACCX: m->accx = SATURATE(m->accx + DOT(s16, int64_t), 40); return;
    case DO_VMULAS_U8_ACCX: m->accx = SATURATE_UNSIGNED(m->accx, DOT(u8, int32_t), 40); return;
    case DO_VMULAS_U16_ACCX: m->accx = SATURATE_UNSIGNED(m->accx, DOT(u16, int64_t), 40); return;
    case DO_SRS_ACCX: m->accx >>= a[op->s] % 64; a[op->r] = SATURATE(m->accx, 32); return;
    case DO_RUR_ACCX_0: a[op->r] = m->accx; return;
    case DO_RUR_ACCX_1: a[op->r] = (uint8_t)(m->accx >> 32); return;
    case DO_WUR_ACCX_0: m->accx = with_low_word(m->accx, a[op->s]); return;
    case DO_WUR_ACCX_1: m->accx = with_high_byte(m->accx, a[op->s]); return;
    case DO_LD_ACCX: read_next(m, op, &word, 8); m->accx = sign_extend(word, 40); return;
    case DO_ST_ACCX: word = m->accx & ((1ull << 40) - 1); write_next(m, op, &word, 8); return;
  }
  // clang-format on
  __builtin_unreachable();
}

void execute_qacc(Machine *m, const Op *op) {
  Vector *x = m->q + op->x, *y = m->q + op->y, *z = m->q + op->z, in;
  const uint32_t s = m->a[op->s], lane = op->imm2, low = 0, high = HALF_BYTES;
  // clang-format off
  switch ((QaccAction)op->action) {
    case DO_ZERO_QACC: m->qacc = (Qacc){.form = m->qacc.form}; return;
    case DO_VMULAS_S8_QACC: MAP_NARROW(SATURATE(LANE + x->s8[i] * y->s8[i], 20)); return;
    case DO_VMULAS_S16_QACC: MAP_WIDE(SATURATE(LANE + x->s16[i] * y->s16[i], 40)); return;
    case DO_VMULAS_U8_QACC: MAP_NARROW(SATURATE_UNSIGNED(LANE, x->u8[i] * y->u8[i], 20)); return;
    case DO_VMULAS_U16_QACC:
      MAP_WIDE(SATURATE_UNSIGNED(LANE, (int64_t)x->u16[i] * y->u16[i], 40));
      return;
    case DO_VSMULAS_S8_QACC:
      in.s8[0] = y->s8[lane];
      MAP_NARROW(SATURATE(LANE + x->s8[i] * in.s8[0], 20));
      return;
    case DO_VSMULAS_S16_QACC:
      in.s16[0] = y->s16[lane];
      MAP_WIDE(SATURATE(LANE + x->s16[i] * in.s16[0], 40));
      return;
    case DO_SRCMB_S8_QACC:
      MAP_NARROW(LANE >> s % 32);
      MAP(s8, int8_t, SATURATE(m->qacc.narrow[i], 8));
      return;
    case DO_SRCMB_S16_QACC:
      MAP_WIDE(LANE >> s % 64);
      MAP(s16, int16_t, SATURATE(m->qacc.wide[i], 16));
      return;
    case DO_MOV_S8_QACC: MAP_NARROW(x->s8[i]); return;
    case DO_MOV_U8_QACC: MAP_NARROW(x->u8[i]); return;
    case DO_MOV_S16_QACC: MAP_WIDE(x->s16[i]); return;
    case DO_MOV_U16_QACC: MAP_WIDE(x->u16[i]); return;
    case DO_LDQA_S8_128: read_next(m, op, &in, 16); MAP_NARROW(in.s8[i]); return;
    case DO_LDQA_U8_128: read_next(m, op, &in, 16); MAP_NARROW(in.u8[i]); return;
    case DO_LDQA_S16_128: read_next(m, op, &in, 16); MAP_WIDE(in.s16[i]); return;
    case DO_LDQA_U16_128: read_next(m, op, &in, 16); MAP_WIDE(in.u16[i]); return;
    case DO_RUR_QACC: memcpy(m->a + op->r, qacc_bits(m, 4 * lane), 4); return;
    case DO_WUR_QACC: memcpy(qacc_bits(m, 4 * lane), &s, 4); return;
    case DO_LD_QACC_L_L_128: read_next(m, op, qacc_bits(m, low), 16); return;
    case DO_LD_QACC_L_H_32: read_next(m, op, qacc_bits(m, low + 16), 4); return;
    case DO_LD_QACC_H_L_128: read_next(m, op, qacc_bits(m, high), 16); return;
    case DO_LD_QACC_H_H_32: read_next(m, op, qacc_bits(m, high + 16), 4); return;
    case DO_ST_QACC_L_L_128: write_next(m, op, qacc_bits(m, low), 16); return;
    case DO_ST_QACC_L_H_32: write_next(m, op, qacc_bits(m, low + 16), 4); return;
    case DO_ST_QACC_H_L_128: write_next(m, op, qacc_bits(m, high), 16); return;
    case DO_ST_QACC_H_H_32: write_next(m, op, qacc_bits(m, high + 16), 4); return;
  }
  // clang-format on
  __builtin_unreachable();
}
