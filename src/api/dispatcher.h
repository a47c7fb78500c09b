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
  explicit Dispatcher(Services services) : services_(std::move(services)) {}

  void serve(net::Exchange& exchange);

 private:
  void answer(net::Exchange& exchange);
  Result<> dispatch(Call& call);
  Result<> run_once(Call& call, const Route& route, const std::string& key);

  Services services_;
  OpenStreams streams_{services_};

  /// The idempotency keys under way, so that a repeat waits for the first.
  std::mutex mutex_;
  std::condition_variable key_finished_;
  std::set<std::pair<std::string, std::string>> keys_;
};

}  // namespace drover::api
