// Voice activity from the level of the features. It only decides when the network runs; whether
// there were words is the network's to say. So it errs toward hearing something.
#ifndef OIDO_ACTIVITY_H
#define OIDO_ACTIVITY_H

#include "front_end.h"

#define OIDO_ACTIVITY_RANGES 4

// What the level says about one frame.
typedef struct {
  uint16_t steady_frames;  // since the sound last changed
  uint16_t quiet_frames;   // since the last loud one
} oido_sound;

typedef struct {
  int32_t floors[OIDO_ACTIVITY_RANGES];
  int32_t peaks[OIDO_ACTIVITY_RANGES];
  int32_t opening;                        // the lowest range's level in the first frame
  int32_t anchors[OIDO_ACTIVITY_RANGES];  // the levels when the sound last changed
  uint32_t frames;
  oido_sound sound;  // of the latest frame
  bool stirred;      // the sound has been other than steady
} oido_activity;

// Takes the next 40 ms. An activity starts as all zeros.
void oido_track_activity(oido_activity *activity, const int8_t features[OIDO_FRAME_FEATURES]);

// Whether the audio began about as loud as it has been since, as when speech is under way.
bool oido_began_loud(const oido_activity *activity);

#endif
