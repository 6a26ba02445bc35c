#pragma once

#include <algorithm>
#include <cmath>
#include <cstring>

#include "gain.h"

namespace esp_audio_libs::pcm_convert {

// What ESPHome's microphone source uses of esp-audio-libs, which isn't built for the host platform.
inline void copy_frames_with_gain(const uint8_t *in, uint8_t *out, size_t in_bytes,
                                  size_t in_channels, size_t out_bytes, const uint8_t *channels,
                                  size_t out_channels, gain::LinearGain gain, size_t frames) {
  int narrowing = 8 * (4 - out_bytes);
  double factor = std::ldexp(gain.mantissa_q31, gain.exponent - 31 - narrowing);
  double limit = std::ldexp(1, 31 - narrowing);
  for (size_t frame = 0; frame < frames; frame++, in += in_channels * in_bytes) {
    for (size_t channel = 0; channel < out_channels; channel++, out += out_bytes) {
      int32_t sample = 0;
      std::memcpy(reinterpret_cast<uint8_t *>(&sample) + 4 - in_bytes,
                  in + channels[channel] * in_bytes, in_bytes);
      sample = std::clamp(std::round(sample * factor), -limit, limit - 1);
      std::memcpy(out, &sample, out_bytes);
    }
  }
}

}  // namespace esp_audio_libs::pcm_convert
