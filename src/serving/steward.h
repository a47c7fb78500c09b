#pragma once

#include "serving/balancer.h"
#include "serving/greeter.h"

namespace drover::control {
class Control;
class State;
}  // namespace drover::control

namespace drover::store {
class Store;
}

namespace drover::telemetry {
class SeriesStore;
}

namespace drover::serving {

/// What serving needs of the rest of the server.
struct Parts {
  store::Store& store;
  control::Control& control;
  engines::PortLinks& port_links;
  telemetry::SeriesStore& series;

  /// Asked about a replica that has no request left, until it says yes. It must not wait.
  std::function<bool(const telemetry::Source&)> may_retire;
};

/// What control is to be told in one commit, and then asked.
struct Orders {
  std::vector<std::function<void(control::State&)>> changes;
  std::vector<std::function<void(const control::State&)>> questions;
};

/// Does for one service all that no request should wait for. Not thread-safe.
class Steward {
 public:
  Steward(const Parts& parts, std::function<void()> ring);

  [[nodiscard]] const std::shared_ptr<Balancer>& balancer() const { return balancer_; }

  /// Comes first.
  void update(const store::Service& service);

  /// Gives when it should next be called, if no tick comes first. `interval` is that of metrics.
  Moment attend(bool is_tick, Duration interval, Orders& orders);

  /// Stores the series of the time since the last call.
  void report();

 private:
  void scale(Duration interval, Orders& orders);
  void find_hindrance(Orders& orders);

  const Parts& parts_;
  const std::shared_ptr<Balancer> balancer_;
  Greeter greeter_{parts_.port_links};

  Workload workload_;
  ServingRules rules_;
  bool is_stopped_ = false;
  bool is_rolling_out_ = false;
  bool has_changed_ = false;

  Autoscaler autoscaler_;
  std::optional<Duration> window_;  ///< Nothing if the autoscaler has yet to hear of the rules.
  int ordered_ = 0;
  Moment order_again_at_;
  std::int64_t arrivals_explained_ = 0;
  Figures reported_;
};

}  // namespace drover::serving
