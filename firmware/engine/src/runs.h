// A state's word arcs as a prefix tree. They are sorted by sound, so each branch is a run of them.
#ifndef OIDO_RUNS_H
#define OIDO_RUNS_H

#include "graph.h"

// The arcs from `low` to `high`, which have their first `depth` units in common.
typedef struct {
  const oido_arc *arcs;
  uint32_t low;
  uint32_t high;
  uint32_t depth;
} oido_run;

static inline uint32_t oido_unit_on_arc(const oido_graph *graph, const oido_arc *arc,
                                        uint32_t depth) {
  return graph->sounds[graph->words[arc->label].sound + depth];
}

static inline uint32_t oido_sound_length(const oido_graph *graph, const oido_arc *arc) {
  uint32_t length = 0;
  while (oido_unit_on_arc(graph, arc, length)) length++;
  return length;
}

// The first arc after `low` with another unit at this depth. It gallops, as most runs are short.
static inline uint32_t oido_end_of_run(const oido_graph *graph, const oido_arc *arcs, uint32_t low,
                                       uint32_t high, uint32_t depth, uint32_t unit) {
  for (uint32_t step = 1; low + 1 < high;) {
    uint32_t probe = OIDO_MIN(low + step, (low + high) / 2);
    if (oido_unit_on_arc(graph, &arcs[probe], depth) == unit) {
      low = probe;
      step *= 4;
    } else {
      high = probe;
    }
  }
  return high;
}

// Moves `branch` on to the part of `run` that goes on with `unit`. False if there is none.
static inline bool oido_find_run(const oido_graph *graph, const oido_run *run, uint32_t unit,
                                 oido_run *branch) {
  uint32_t low = branch->high;
  for (uint32_t high = run->high; low < high;) {
    uint32_t middle = (low + high) / 2;
    if (oido_unit_on_arc(graph, &run->arcs[middle], run->depth) < unit) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  branch->low = branch->high = low;
  if (low == run->high || oido_unit_on_arc(graph, &run->arcs[low], run->depth) != unit)
    return false;
  branch->high = oido_end_of_run(graph, run->arcs, low, run->high, run->depth, unit);
  return true;
}

#endif
