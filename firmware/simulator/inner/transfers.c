// Vector loads and stores, alone or fused with arithmetic.
#include "vector.h"

#define BROADCAST(type)                         \
  do {                                          \
    __typeof__(*u->type) element;               \
    read_next(m, op, &element, sizeof element); \
    EACH_LANE(type) u->type[i] = element;       \
  } while (0)

INLINE void load_floats(Machine *m, const Op *op, uint32_t count) {
  const uint8_t registers[] = {op->x, op->y, op->z, op->w};
  uint32_t values[4];
  read_next(m, op, values, 4 * count);
  for (uint32_t i = 0; i < count; i++) m->f[registers[i]] = values[i];
}

INLINE void store_floats(Machine *m, const Op *op, uint32_t count) {
  const uint32_t values[] = {m->f[op->x], m->f[op->y], m->f[op->z], m->f[op->w]};
  write_next(m, op, values, 4 * count);
}

void execute_transfer(Machine *m, const Op *op) {
  Vector *u = m->q + op->u;
  const uint32_t s = m->a[op->s];
  // clang-format off
  switch ((TransferAction)op->action) {
    case DO_VLD_128: read_next(m, op, u, 16); return;
    case DO_VST_128: write_next(m, op, u, 16); return;
    case DO_LD_128_USAR: m->sar_byte = s % 16; read_next(m, op, u, 16); return;
    case DO_LD_QR: read_at(m, s + op->imm, u, 16); return;
    case DO_ST_QR: write_at(m, s + op->imm, u, 16); return;
    case DO_VLD_L_64: read_next(m, op, u->u64, 8); return;
    case DO_VLD_H_64: read_next(m, op, u->u64 + 1, 8); return;
    case DO_VST_L_64: write_next(m, op, u->u64, 8); return;
    case DO_VST_H_64: write_next(m, op, u->u64 + 1, 8); return;
    case DO_VLDBC_8: BROADCAST(u8); return;
    case DO_VLDBC_16: BROADCAST(u16); return;
    case DO_VLDBC_32: BROADCAST(u32); return;
    case DO_LDXQ_32: read_at(m, s + 4 * m->q[op->x].s16[op->imm2], u->u32 + op->imm, 4); return;
    case DO_STXQ_32: write_at(m, s + 4 * m->q[op->x].s16[op->imm2], u->u32 + op->imm, 4); return;
    case DO_LDF_64: load_floats(m, op, 2); return;
    case DO_LDF_128: load_floats(m, op, 4); return;
    case DO_STF_64: store_floats(m, op, 2); return;
    case DO_STF_128: store_floats(m, op, 4); return;
  }
  // clang-format on
  __builtin_unreachable();
}

// Every part of a fused instruction sees the old values: so a store comes before its arithmetic,
void execute_fused_store(Machine *m, const Op *op) { write_next(m, op, m->q + op->u, 16); }

// and a load after it.
void execute_fused_load(Machine *m, const Op *op) {
  Vector *u = m->q + op->u;
  if (UNLIKELY(op->slides)) m->q[op->v] = window(m, m->q + op->v, m->q + op->w);
  if (op->fused == FUSED_LOAD) {
    read_next(m, op, u, 16);
  } else if (op->fused == FUSED_BROADCAST_8) {
    BROADCAST(u8);
  } else if (op->fused == FUSED_BROADCAST_16) {
    BROADCAST(u16);
  }
}
