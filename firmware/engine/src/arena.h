// Hands out the caller's memory. With no memory behind it, it only adds up what is asked for.
#ifndef OIDO_ARENA_H
#define OIDO_ARENA_H

#include "base.h"

typedef struct {
  uint8_t *base;
  size_t size;
  size_t used;  // beyond `size` once a request has failed
} oido_arena;

static inline oido_arena oido_arena_over(void *memory, size_t size) {
  size_t skip = -(uintptr_t)memory % OIDO_ALIGNMENT;
  if (!memory || size < skip) return (oido_arena){0};
  return (oido_arena){(uint8_t *)memory + skip, size - skip, 0};
}

static inline bool oido_arena_fits(const oido_arena *arena, size_t bytes) {
  return arena->base && arena->used + OIDO_ROUND_UP(bytes, OIDO_ALIGNMENT) <= arena->size;
}

// NULL if there is no room.
static inline void *oido_arena_take(oido_arena *arena, size_t bytes) {
  void *memory = oido_arena_fits(arena, bytes) ? arena->base + arena->used : NULL;
  arena->used += OIDO_ROUND_UP(bytes, OIDO_ALIGNMENT);
  return memory;
}

// From `fast` while it has room, or is only counting; otherwise from `large`.
static inline void *oido_arena_take_fast(oido_arena *fast, oido_arena *large, size_t bytes) {
  return oido_arena_take(oido_arena_fits(fast, bytes) || !large->base ? fast : large, bytes);
}

#endif
