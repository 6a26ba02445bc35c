// The state of one simulated ESP32-S3 core and its memory, and how time passes there.
#ifndef MACHINE_H
#define MACHINE_H

#include <setjmp.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "shared.h"  // library.py writes it

#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define INLINE static inline __attribute__((always_inline))

// The registers and units that are busy in each of the next three cycles, as bits.
typedef struct {
  uint64_t first, second, third;
} Busy;

// A decoded instruction, and what it has cost so far.
typedef struct {
  uint64_t reads;  // the registers and units that it needs, as bits
  Busy late;       // those that it keeps busy after its own cycle
  uint64_t executed, stalls, waits;
  uint32_t pc;
  uint32_t imm, imm2;  // imm2 is a branch's target, a mask or a lane
  uint8_t unit, action, size;
  uint8_t extra;        // cycles after the first
  uint8_t enters_line;  // of the instruction cache
  uint8_t fused;
  uint8_t indexed;  // the pointer moves by register t, not by imm
  uint8_t slides;   // register v takes the unaligned window of v and w
  uint8_t macs;
  uint8_t r, s, t;           // scalar registers, named as in the instruction set
  uint8_t u, v, w, x, y, z;  // vector registers: u is loaded or stored, and z = x op y
} Op;

typedef union {
  int8_t s8[16];
  uint8_t u8[16];
  int16_t s16[8];
  uint16_t u16[8];
  int32_t s32[4];
  uint32_t u32[4];
  uint64_t u64[2];
} Vector;

// The 320 bits of QACC, kept in whichever form was last used. Lanes are sign-extended.
typedef enum { QACC_BITS, QACC_NARROW, QACC_WIDE } QaccForm;
typedef struct {
  QaccForm form;
  int32_t narrow[16];
  int64_t wide[8];
  uint8_t bits[40 + 8];  // with room to reach the last lane through a 64-bit word
} Qacc;

typedef struct {
  uint64_t used, ready;  // when it was last touched, and when all of it has arrived
  uint32_t number;
  bool valid, dirty;
} Line;

typedef struct {
  Line lines[DATA_CACHE_BYTES / LINE_BYTES];
  Line *holder[MAPPED_BYTES / CODE_LINE_BYTES];  // of each line of memory, or NULL
} Cache;

#define MOST_REGISTERS (1 << 22)

typedef struct {
  // Python sees these, as library.State.
  uint64_t now;
  uint64_t flash_bytes, psram_bytes;  // that have crossed the bus
  uint32_t pc;                        // at which to go on, or of the instruction that failed
  uint32_t fault_address;
  uint32_t lowest_stack;
  Prices price;
  uint32_t *a;       // the current window
  uint8_t *memory;   // all 4 GB
  uint8_t *pages;    // the Page flags of each
  uint32_t *lookup;  // by the low bits of an address, where in `ops` its instruction may be
  Op *ops;

  Op *op;
  Busy busy;
  bool jumped;  // to `pc`
  uint32_t store_tenths;

  uint32_t sar, booleans, loop_begin, loop_end, loop_count, compare, thread, ccount_offset;
  int64_t mac16;
  uint32_t f[16];
  Vector q[8];
  uint32_t sar_byte;
  int64_t accx;
  Qacc qacc;

  uint64_t bus_free;
  uint32_t preload_next, preload_end;
  uint64_t preload_done;
  Cache data_cache, code_cache;

  // Windows slide along one long file. Those before `oldest` are on the stack, as on the chip.
  uint32_t *oldest;
  uint32_t call_size;  // in registers, between a call and its `entry`
  uint8_t call_sizes[MOST_REGISTERS / 4];
  uint32_t registers[MOST_REGISTERS];

  jmp_buf exit;
  Stop stop;
} Machine;

void execute_integer(Machine *m, const Op *op);
void execute_control(Machine *m, const Op *op);
void execute_float(Machine *m, const Op *op);
void execute_lanes(Machine *m, const Op *op);
void execute_accx(Machine *m, const Op *op);
void execute_qacc(Machine *m, const Op *op);
void execute_transfer(Machine *m, const Op *op);
void execute_fused_store(Machine *m, const Op *op);
void execute_fused_load(Machine *m, const Op *op);
uint32_t divide_floats(uint32_t dividend, uint32_t divisor);

void access_slowly(Machine *m, uint32_t address, Page need);
void fetch_code(Machine *m, uint32_t address);
void preload(Machine *m, uint32_t address, uint32_t bytes);

_Noreturn void stop(Machine *m, Stop why, uint32_t pc);

INLINE void stall(Machine *m, uint32_t cycles) {
  m->op->stalls += cycles;
  m->now += cycles;
}

// The host's address of bytes that lie within one cache line, once they have been paid for.
INLINE uint8_t *reach(Machine *m, uint32_t address, Page need) {
  if ((m->pages[address / PAGE_BYTES] & (need | PAGE_CACHED)) != need) {
    access_slowly(m, address, need);
  }
  return m->memory + address;
}

INLINE uint8_t *reach_scalar(Machine *m, uint32_t address, uint32_t size, Page need) {
  if (UNLIKELY(address % size)) {
    stall(m, m->price.unaligned_access);
    reach(m, address + size - 1, need);
  }
  return reach(m, address, need);
}

INLINE uint32_t load(Machine *m, uint32_t address, uint32_t size) {
  uint32_t value = 0;
  memcpy(&value, reach_scalar(m, address, size, PAGE_READ), size);
  return value;
}

INLINE void store(Machine *m, uint32_t address, uint32_t size, uint32_t value) {
  memcpy(reach_scalar(m, address, size, PAGE_WRITE), &value, size);
}

INLINE bool boolean(const Machine *m, unsigned number) { return m->booleans >> number & 1; }

INLINE void set_boolean(Machine *m, unsigned number, bool value) {
  m->booleans = (m->booleans & ~(1u << number)) | (uint32_t)value << number;
}

INLINE int64_t sign_extend(uint64_t value, unsigned bits) {
  return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

// The two parts in which an accumulator of 40 bits is written.
INLINE int64_t with_low_word(int64_t sum, uint32_t word) { return (sum & ~0xffffffffll) | word; }

INLINE int64_t with_high_byte(int64_t sum, uint32_t byte) {
  return sign_extend((uint64_t)byte << 32 | (uint32_t)sum, 40);
}

// To the range of a signed number of so many bits.
#define SATURATE(value, bits)                                \
  ({                                                         \
    __typeof__(value) value_ = (value);                      \
    __typeof__(value) highest_ = (1ull << ((bits) - 1)) - 1; \
    value_ = value_ > highest_ ? highest_ : value_;          \
    value_ < -highest_ - 1 ? -highest_ - 1 : value_;         \
  })

#endif
