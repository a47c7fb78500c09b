#pragma once

#include <condition_variable>
#include <mutex>
#include <set>

#include "api/open_streams.h"
#include "api/route.h"

namespace drover::api {

/// Finds a request's route, checks who may use it, and runs it. Thread-safe.
class Dispatcher {
 public:
  /// One user may keep half of the server's `connections` waiting.
  Dispatcher(Services services, std::size_t connections)
      : services_(std::move(services)), streams_(services_, connections / 2) {}

  void serve(net::Exchange& exchange);

 private:
  void answer(net::Exchange& exchange);
  Result<> dispatch(Call& call);
  Result<> run_once(Call& call, const Route& route, const std::string& key);

  Services services_;
  OpenStreams streams_;

  /// The idempotency keys under way, so that a repeat waits for the first.
  std::mutex mutex_;
  std::condition_variable key_finished_;
  std::set<std::pair<std::string, std::string>> keys_;
};

}  // namespace drover::api
