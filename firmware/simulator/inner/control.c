// Branches, loops, calls with their register windows, and special registers.
#include "../target/services.h"
#include "machine.h"

#define PHYSICAL_REGISTERS 64
#define WINDOW 16
#define SAVE_AREA_BYTES 16  // below a frame, for the first four registers of its caller
#define ADDRESS_BITS 0x3fffffffu

INLINE void jump(Machine *m, uint32_t target, uint32_t cycles) {
  stall(m, cycles - 1);
  m->pc = target;
  m->jumped = true;
}

INLINE void branch(Machine *m, const Op *op, bool taken) {
  if (taken) jump(m, op->imm2, m->price.jump);
}

INLINE void begin_loop(Machine *m, const Op *op, bool skip) {
  m->loop_count = m->a[op->s] - 1;
  m->loop_begin = op[1].pc;
  m->loop_end = op->imm2;
  branch(m, op, skip);
}

// `size` is the number of registers that the callee's window will leave behind.
INLINE void call(Machine *m, const Op *op, uint32_t size, uint32_t target, uint32_t cycles) {
  m->a[size] = size ? size / 4 << 30 | (op[1].pc & ADDRESS_BITS) : op[1].pc;
  if (size) m->call_size = size;
  jump(m, target, cycles);
}

INLINE uint8_t *call_size_of(Machine *m, const uint32_t *window) {
  return m->call_sizes + (window - m->registers) / 4;
}

static void transfer(Machine *m, uint32_t *registers, uint32_t count, uint32_t end, bool out) {
  for (uint32_t i = 0, address = end - 4 * count; i < count; i++, address += 4) {
    if (out) {
      store(m, address, 4, registers[i]);
    } else {
      registers[i] = load(m, address, 4);
    }
  }
}

// Moves a caller's registers to or from the stack, where the chip's exception handlers put them.
static __attribute__((noinline)) void spill(Machine *m, uint32_t *window, bool out) {
  uint32_t size = *call_size_of(m, window);
  stall(m, m->price.window_spill);
  transfer(m, window, 4, window[size + 1], out);
  // The others go at the top of its own frame, and the outermost caller has none.
  if (size > 4 && window != m->registers) {
    transfer(m, window + 4, size - 4, load(m, window[1] - 12, 4) - SAVE_AREA_BYTES, out);
  }
}

INLINE void set_stack(Machine *m, uint32_t pointer) {
  m->a[1] = pointer;
  if (pointer - SAVE_AREA_BYTES < m->lowest_stack) m->lowest_stack = pointer - SAVE_AREA_BYTES;
}

// The chip spills when a register is first touched; here a function is taken to need all 16.
INLINE void enter(Machine *m, const Op *op) {
  if (m->a + 2 * WINDOW > m->registers + MOST_REGISTERS || op->s != 1) {
    stop(m, STOP_BAD_WINDOW, op->pc);
  }
  uint32_t pointer = m->a[1] - op->imm;
  *call_size_of(m, m->a) = m->call_size;
  m->a += m->call_size;
  set_stack(m, pointer);
  while (m->a + WINDOW - m->oldest > PHYSICAL_REGISTERS) {
    spill(m, m->oldest, true);
    m->oldest += *call_size_of(m, m->oldest);
  }
}

INLINE void refill(Machine *m, uint32_t *caller) {
  if (caller < m->oldest) spill(m, m->oldest = caller, false);
}

INLINE void leave(Machine *m, const Op *op) {
  uint32_t link = m->a[0], size = (link >> 30) * 4;
  if (!size || m->a - m->registers < size || *call_size_of(m, m->a - size) != size) {
    stop(m, STOP_BAD_WINDOW, op->pc);
  }
  m->a -= size;
  refill(m, m->a);
  jump(m, (op->pc & ~ADDRESS_BITS) | (link & ADDRESS_BITS), m->price.jump);
}

// The save area moves with the stack pointer, so the caller's registers must first be out of it.
static void move_stack(Machine *m, const Op *op) {
  if (m->a > m->registers) refill(m, m->a - (m->a[0] >> 30) * 4);
  m->a[op->t] = m->a[op->s];
  set_stack(m, m->a[1]);
}

static uint32_t read_special(const Machine *m, Special which) {
  // clang-format off
  switch (which) {
    case SPECIAL_LBEG: return m->loop_begin;
    case SPECIAL_LEND: return m->loop_end;
    case SPECIAL_LCOUNT: return m->loop_count;
    case SPECIAL_SAR: return m->sar;
    case SPECIAL_BR: return m->booleans;
    case SPECIAL_SCOMPARE1: return m->compare;
    case SPECIAL_ACCLO: return m->mac16;
    case SPECIAL_ACCHI: return m->mac16 >> 32;
    case SPECIAL_CCOUNT: return m->now + m->ccount_offset;
  }
  // clang-format on
  __builtin_unreachable();
}

static void write_special(Machine *m, Special which, uint32_t value) {
  // clang-format off
  switch (which) {
    case SPECIAL_LBEG: m->loop_begin = value; return;
    case SPECIAL_LEND: m->loop_end = value; return;
    case SPECIAL_LCOUNT: m->loop_count = value; return;
    case SPECIAL_SAR: m->sar = value % 64; return;
    case SPECIAL_BR: m->booleans = value & 0xffff; return;
    case SPECIAL_SCOMPARE1: m->compare = value; return;
    case SPECIAL_ACCLO: m->mac16 = with_low_word(m->mac16, value); return;
    case SPECIAL_ACCHI: m->mac16 = with_high_byte(m->mac16, value); return;
    case SPECIAL_CCOUNT: m->ccount_offset = value - m->now; return;
  }
  // clang-format on
}

static void serve(Machine *m) {
  uint32_t *a = m->a;
  if (a[4] == SERVICE_DIVIDE) {
    a[2] = divide_floats(a[2], a[3]);
    stall(m, m->price.float_divide);
  } else if (a[4] == SERVICE_PRELOAD) {
    preload(m, a[2], a[3]);
  } else {
    stop(m, STOP_BAD_SERVICE, m->op->pc);
  }
}

void execute_control(Machine *m, const Op *op) {
  const uint32_t s = m->a[op->s], t = m->a[op->t], imm = op->imm;
  const int32_t signed_s = s, signed_t = t, signed_imm = imm;
  const uint32_t direct = m->price.jump, indirect = m->price.indirect_jump;
  // clang-format off
  switch ((ControlAction)op->action) {
    case DO_BEQ: branch(m, op, s == t); return;
    case DO_BNE: branch(m, op, s != t); return;
    case DO_BLT: branch(m, op, signed_s < signed_t); return;
    case DO_BGE: branch(m, op, signed_s >= signed_t); return;
    case DO_BLTU: branch(m, op, s < t); return;
    case DO_BGEU: branch(m, op, s >= t); return;
    case DO_BEQI: branch(m, op, s == imm); return;
    case DO_BNEI: branch(m, op, s != imm); return;
    case DO_BLTI: branch(m, op, signed_s < signed_imm); return;
    case DO_BGEI: branch(m, op, signed_s >= signed_imm); return;
    case DO_BLTUI: branch(m, op, s < imm); return;
    case DO_BGEUI: branch(m, op, s >= imm); return;
    case DO_BEQZ: branch(m, op, s == 0); return;
    case DO_BNEZ: branch(m, op, s != 0); return;
    case DO_BLTZ: branch(m, op, signed_s < 0); return;
    case DO_BGEZ: branch(m, op, signed_s >= 0); return;
    case DO_BNONE: branch(m, op, !(s & t)); return;
    case DO_BANY: branch(m, op, s & t); return;
    case DO_BALL: branch(m, op, !(~s & t)); return;
    case DO_BNALL: branch(m, op, ~s & t); return;
    case DO_BBC: branch(m, op, !(s >> t % 32 & 1)); return;
    case DO_BBS: branch(m, op, s >> t % 32 & 1); return;
    case DO_BBCI: branch(m, op, !(s >> imm & 1)); return;
    case DO_BBSI: branch(m, op, s >> imm & 1); return;
    case DO_BF: branch(m, op, !boolean(m, op->s)); return;
    case DO_BT: branch(m, op, boolean(m, op->s)); return;
    case DO_J: branch(m, op, true); return;
    case DO_JX: jump(m, s, indirect); return;

    case DO_LOOP: begin_loop(m, op, false); return;
    case DO_LOOPNEZ: begin_loop(m, op, s == 0); return;
    case DO_LOOPGTZ: begin_loop(m, op, signed_s <= 0); return;

    case DO_CALL0: call(m, op, 0, op->imm2, direct); return;
    case DO_CALL4: call(m, op, 4, op->imm2, direct); return;
    case DO_CALL8: call(m, op, 8, op->imm2, direct); return;
    case DO_CALL12: call(m, op, 12, op->imm2, direct); return;
    case DO_CALLX0: call(m, op, 0, s, indirect); return;
    case DO_CALLX4: call(m, op, 4, s, indirect); return;
    case DO_CALLX8: call(m, op, 8, s, indirect); return;
    case DO_CALLX12: call(m, op, 12, s, indirect); return;
    case DO_ENTRY: enter(m, op); return;
    case DO_MOVSP: move_stack(m, op); return;
    case DO_RET: jump(m, m->a[0], direct); return;
    case DO_RETW: leave(m, op); return;

    case DO_RSR: m->a[op->t] = read_special(m, imm); return;
    case DO_XSR: m->a[op->t] = read_special(m, imm); write_special(m, imm, t); return;
    case DO_WSR: write_special(m, imm, t); return;
    case DO_SIMCALL: serve(m); return;
    case DO_SYSCALL: stop(m, STOP_SYSCALL, op[1].pc);
  }
  // clang-format on
  __builtin_unreachable();
}
