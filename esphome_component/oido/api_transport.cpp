#include "api_transport.h"

#ifdef USE_API

namespace esphome::oido {

bool api_has_key() {
#ifdef USE_API_NOISE
  return api::global_api_server->get_noise_ctx().has_psk();
#else
  return false;
#endif
}

}  // namespace esphome::oido

#endif
