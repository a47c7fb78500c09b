#pragma once

#include "net/server.h"

namespace drover::gateway {

/// Why a request does not reach its application.
struct Refusal {
  Error error;
  bool may_pass = false;  ///< By itself, so a page reloads.
  bool is_applications_fault = false;
  bool is_late = false;  ///< The application has not answered in time.
};

std::string page_for(const Refusal& refusal);

/// With a page if a browser asks, and else as the API would.
void refuse(net::Exchange& exchange, const Refusal& refusal);

}  // namespace drover::gateway
