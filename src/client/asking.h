#pragma once

// What the files that define Client's calls share.

#include "client/client.h"

namespace drover::client {

/// The parameters that are not empty.
inline net::Fields given(net::Fields parameters, Page page = {}) {
  std::erase_if(parameters, [](const auto& parameter) { return parameter.second.empty(); });
  if (page.limit) parameters.emplace_back("limit", std::to_string(*page.limit));
  if (page.offset > 0) parameters.emplace_back("offset", std::to_string(page.offset));
  return parameters;
}

template <class T>
Result<Reply<T>> Client::ask(const Call& call) {
  std::string json = TRY(transport_.fetch(call));
  auto value = from_own_json<T>(json);
  if (!value) {
    return fail(ErrorCode::Internal, "the server's reply cannot be read: " + value.error().message,
                "check that this is a Drover server, and of this version");
  }
  return Reply<T>{std::move(*value), std::move(json)};
}

}  // namespace drover::client
