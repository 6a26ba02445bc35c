// The two caches, the bus behind them, and the preload engine. They only keep time: the data
// itself is always read and written in place.
#include "machine.h"

static uint64_t later(uint64_t one, uint64_t other) { return one > other ? one : other; }

static void wait_until(Machine *m, uint64_t moment) {
  if (moment <= m->now) return;
  m->op->waits += moment - m->now;
  m->now = moment;
}

static bool in_psram(const Machine *m, uint32_t address) {
  return m->pages[address / PAGE_BYTES] & PAGE_WRITE;
}

static uint32_t data_line(uint32_t address) { return address % MAPPED_BYTES / LINE_BYTES; }

// Brings a line in, in place of the least recently used of its set, as soon as the bus is free.
static __attribute__((noinline)) Line *fill(Machine *m, Cache *cache, uint32_t sets,
                                            uint32_t number, uint32_t cycles) {
  Line *set = cache->lines + number % sets * WAYS, *line = set;
  for (Line *other = set + 1; other < set + WAYS; other++) {
    if (other->used < line->used) line = other;
  }
  if (line->valid) cache->holder[line->number] = NULL;
  if (line->dirty) {
    m->bus_free += m->price.psram_write_back;
    m->psram_bytes += LINE_BYTES;
  }
  m->bus_free += cycles;
  *line = (Line){.used = m->bus_free, .ready = m->bus_free, .number = number, .valid = true};
  return cache->holder[number] = line;
}

static Line *fill_data(Machine *m, uint32_t address) {
  bool psram = in_psram(m, address);
  *(psram ? &m->psram_bytes : &m->flash_bytes) += LINE_BYTES;
  return fill(m, &m->data_cache, DATA_CACHE_BYTES / LINE_BYTES / WAYS, data_line(address),
              psram ? m->price.psram_line : m->price.flash_line);
}

// Catches up on the lines that the preload engine would have started on before `moment`.
// It takes the bus whenever that is free, so a miss waits for one of its lines at most.
static __attribute__((noinline)) void preload_until(Machine *m, uint64_t moment) {
  for (; m->preload_next < m->preload_end && m->bus_free < moment; m->preload_next += LINE_BYTES) {
    if (m->data_cache.holder[data_line(m->preload_next)]) continue;
    m->preload_done = fill_data(m, m->preload_next)->ready;
  }
}

INLINE void catch_up(Machine *m) {
  if (m->preload_next < m->preload_end && m->bus_free < m->now) preload_until(m, m->now);
}

static void claim_bus(Machine *m) {
  catch_up(m);
  m->bus_free = later(m->bus_free, m->now);
}

void preload(Machine *m, uint32_t address, uint32_t bytes) {
  preload_until(m, UINT64_MAX);
  wait_until(m, m->preload_done);
  stall(m, m->price.preload_call);
  if (!bytes) return;
  m->fault_address = address;
  if (bytes > DATA_CACHE_BYTES) stop(m, STOP_BAD_PRELOAD, m->op->pc);
  for (uint32_t page = address / PAGE_BYTES; page <= (address + bytes - 1) / PAGE_BYTES; page++) {
    if (!(m->pages[page] & PAGE_CACHED)) stop(m, STOP_BAD_PRELOAD, m->op->pc);
  }
  claim_bus(m);
  m->preload_next = address - address % LINE_BYTES;
  m->preload_end = address + bytes;
}

void fetch_code(Machine *m, uint32_t address) {
  uint32_t number = address % MAPPED_BYTES / CODE_LINE_BYTES;
  Line *line = m->code_cache.holder[number];
  if (UNLIKELY(!line)) {
    claim_bus(m);
    m->flash_bytes += CODE_LINE_BYTES;
    line = fill(m, &m->code_cache, CODE_CACHE_BYTES / CODE_LINE_BYTES / WAYS, number,
                m->price.instruction_line);
    wait_until(m, line->ready);
  }
  line->used = m->now;
}

__attribute__((noinline)) void access_slowly(Machine *m, uint32_t address, Page need) {
  if (UNLIKELY(!(m->pages[address / PAGE_BYTES] & need))) {
    m->fault_address = address;
    stop(m, need == PAGE_READ ? STOP_BAD_READ : STOP_BAD_WRITE, m->op->pc);
  }
  if (address >= CODE_WINDOW) {  // a literal, which lies among the code
    fetch_code(m, address);
    return;
  }
  catch_up(m);
  Line *line = m->data_cache.holder[data_line(address)];
  if (line) {
    wait_until(m, line->ready);
  } else {
    claim_bus(m);
    line = fill_data(m, address);
    uint32_t early = in_psram(m, address) ? m->price.psram_line - m->price.psram_first_data : 0;
    wait_until(m, line->ready - early);
  }
  line->used = m->now;
  line->dirty |= need == PAGE_WRITE;
}
