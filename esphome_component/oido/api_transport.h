#pragma once

#include "esphome/core/defines.h"

#ifdef USE_API

#include "esphome/components/api/api_server.h"
#include "esphome/components/api/user_services.h"
#include "esphome/core/alloc_helpers.h"
#include "link.h"

namespace esphome::oido {

/// Whether clients need a key now. Home Assistant may set one while the device runs.
bool api_has_key();

/// Carries the link's messages in an action of the native API. Replies travel in the response's
/// `error_message`, the only field that needs no JSON.
class ApiTransport final : public Component, public api::UserServiceDynamic<StringRef> {
 public:
  explicit ApiTransport(Link *link) : UserServiceDynamic("oido_link", {"request"}), link_(*link) {}

  void setup() override { api::global_api_server->register_user_service(this); }
  // Not before there is a model to tell of.
  float get_setup_priority() const override { return setup_priority::LATE - 3; }

  api::ListEntitiesServicesResponse encode_list_service_response() override {
    auto description = UserServiceDynamic::encode_list_service_response();
    description.supports_response = api::enums::SUPPORTS_RESPONSE_STATUS;
    return description;
  }

 protected:
  void execute(uint32_t call_id, bool, StringRef text) override {
    std::vector<uint8_t> request(text.size() * 3 / 4);
    request.resize(base64_decode(text.byte(), text.size(), request.data(), request.size()));
    const std::string reply = base64_encode(this->link_.answer(request, api_has_key()).bytes);
    api::global_api_server->send_action_response(call_id, true, StringRef(reply));
    api::global_api_server->unregister_active_action_call(call_id);
  }

  Link &link_;
};

}  // namespace esphome::oido

#endif
