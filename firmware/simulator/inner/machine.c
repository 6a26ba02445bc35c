// The inner loop, and the functions that Python calls.
#include "machine.h"

#include <sys/mman.h>

#define EXPORT __attribute__((visibility("default")))

// One mapping, of which only the pages that are touched take up memory.
typedef struct {
  Machine machine;
  Op ops[MOST_OPS];
  uint32_t lookup[LOOKUP_SLOTS];
  uint8_t pages[(1ull << 32) / PAGE_BYTES];
  _Alignas(PAGE_BYTES) uint8_t memory[(1ull << 32) + PAGE_BYTES];
} Storage;

EXPORT Machine *machine_create(void) {
  Storage *storage = mmap(NULL, sizeof(Storage), PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (storage == MAP_FAILED) return NULL;
  Machine *m = &storage->machine;
  m->ops = storage->ops;
  m->lookup = storage->lookup;
  m->pages = storage->pages;
  m->memory = storage->memory;
  m->lowest_stack = UINT32_MAX;
  return m;
}

EXPORT void machine_destroy(Machine *m) { munmap(m, sizeof(Storage)); }

// Goes back to the outermost window, as if that had made a call of `call_size` to `pc`.
EXPORT void machine_begin(Machine *m, uint32_t pc, uint32_t call_size) {
  m->a = m->oldest = m->registers;
  m->call_size = call_size;
  m->loop_count = 0;
  m->pc = pc;
}

void stop(Machine *m, Stop why, uint32_t pc) {
  m->stop = why;
  m->pc = pc;
  longjmp(m->exit, 1);
}

INLINE Busy after(Busy busy, uint64_t cycles) {
  if (cycles == 1) return (Busy){busy.second, busy.third, 0};
  return (Busy){cycles == 2 ? busy.third : 0, 0, 0};
}

// The commonest units come first.
INLINE void execute(Machine *m, const Op *op) {
  if (op->unit == UNIT_INTEGER) {
    execute_integer(m, op);
  } else if (op->unit == UNIT_ACCX) {
    execute_accx(m, op);
  } else if (op->unit == UNIT_FLOAT) {
    execute_float(m, op);
  } else if (op->unit == UNIT_CONTROL) {
    execute_control(m, op);
  } else if (op->unit == UNIT_TRANSFER) {
    execute_transfer(m, op);
  } else if (op->unit == UNIT_QACC) {
    execute_qacc(m, op);
  } else {
    if (op->fused == FUSED_STORE) execute_fused_store(m, op);
    execute_lanes(m, op);
  }
  if (op->fused) execute_fused_load(m, op);
}

// `busy` is true of the moment `issue`. Waiting for the instruction may have taken until later.
INLINE Busy step(Machine *m, Op *op, Busy busy, uint64_t issue) {
  if (UNLIKELY(op->reads & busy.first)) {
    uint64_t ready = issue + 1 + !!(op->reads & busy.second) + !!(op->reads & busy.third);
    if (ready > m->now) stall(m, ready - m->now);
  }
  execute(m, op);
  if (UNLIKELY(op->extra)) stall(m, op->extra);
  op->executed++;
  m->now++;
  busy = UNLIKELY(m->now - issue > 1) ? after(busy, m->now - issue) : after(busy, 1);
  return (Busy){busy.first | op->late.first, busy.second | op->late.second, op->late.third};
}

// Executes from `op` until control goes elsewhere, and leaves that address in m->pc.
INLINE Busy run_straight(Machine *m, Op *op, Busy busy) {
  uint64_t issue = m->now;
  m->op = op;
  if (m->jumped && op->pc % 4 + op->size > 4) stall(m, m->price.split_target);
  m->jumped = false;
  if (m->pages[op->pc / PAGE_BYTES] & PAGE_CACHED) fetch_code(m, op->pc);
  for (; op->unit != UNIT_LINK; m->op = ++op, issue = m->now) {
    if (UNLIKELY(op->enters_line)) fetch_code(m, op->pc + op->size - 1);
    busy = step(m, op, busy, issue);
    if (m->jumped) return busy;
    if (op[1].pc == m->loop_end && m->loop_count) {
      m->loop_count--;
      m->pc = m->loop_begin;
      m->jumped = true;
      return busy;
    }
  }
  m->pc = op->pc;
  return busy;
}

static __attribute__((noinline, flatten)) Stop run_until(Machine *m, uint64_t deadline) {
  Busy busy = m->busy;
  m->busy = (Busy){0};  // which is how a system call leaves it
  for (;;) {
    Op *op = m->ops + m->lookup[m->pc % LOOKUP_SLOTS];
    bool decoded = op->pc == m->pc && op->unit != UNIT_LINK;
    if (UNLIKELY(!decoded || m->now >= deadline)) {
      m->busy = busy;
      return decoded ? STOP_DEADLINE : STOP_UNDECODED;
    }
    busy = run_straight(m, op, busy);
  }
}

EXPORT Stop machine_run(Machine *m, uint64_t deadline) {
  if (setjmp(m->exit)) return m->stop;
  return run_until(m, deadline);
}
