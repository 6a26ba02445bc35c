#include "activity.h"

#define RANGE_BANDS (OIDO_BANDS / OIDO_ACTIVITY_RANGES)

// A level is the sum of a range's codes over a frame, and a code is half a decibel.
#define DECIBEL (int32_t)(2 * RANGE_BANDS * OIDO_HOPS_PER_FRAME)

// Steady noise wanders by about 3 dB in the lowest range, where the bands are narrow.
#define STIR (5 * DECIBEL)
// Further below the peak than this is an echo or a breath.
#define SPEECH_RANGE (20 * DECIBEL)
// Floors rise and peaks fall by this much a frame, to follow a room that changes.
#define DRIFT (DECIBEL / 5)

static int32_t range_level(const int8_t *features, uint32_t range) {
  int32_t level = 0;
  for (uint32_t hop = 0; hop < OIDO_HOPS_PER_FRAME; hop++) {
    const int8_t *codes = features + hop * OIDO_BANDS + range * RANGE_BANDS;
    for (uint32_t band = 0; band < RANGE_BANDS; band++) level += codes[band];
  }
  return level;
}

void oido_track_activity(oido_activity *activity, const int8_t features[OIDO_FRAME_FEATURES]) {
  bool loud = false, changed = false;
  int32_t levels[OIDO_ACTIVITY_RANGES];
  for (uint32_t range = 0; range < OIDO_ACTIVITY_RANGES; range++) {
    int32_t level = levels[range] = range_level(features, range);
    int32_t *floor = &activity->floors[range], *peak = &activity->peaks[range];
    // The first frame's windows reach back before the first sample, so it is left behind.
    *floor = activity->frames < 2 ? level : OIDO_MIN(*floor + DRIFT, level);
    *peak = activity->frames < 2 ? level : OIDO_MAX(*peak - DRIFT, level);
    changed |= OIDO_MAX(level - activity->anchors[range], activity->anchors[range] - level) > STIR;
    int32_t spread = *peak - *floor;
    activity->stirred |= spread > STIR;
    loud |= level - *floor > OIDO_MAX(STIR, spread / 2) && *peak - level < SPEECH_RANGE;
  }
  if (!activity->frames) activity->opening = levels[0];
  if (changed) memcpy(activity->anchors, levels, sizeof levels);
  activity->sound.steady_frames = changed ? 0 : activity->sound.steady_frames + 1;
  activity->sound.quiet_frames = loud ? 0 : activity->sound.quiet_frames + 1;
  activity->frames++;
}

bool oido_began_loud(const oido_activity *activity) {
  return activity->peaks[0] - activity->opening < SPEECH_RANGE;
}
