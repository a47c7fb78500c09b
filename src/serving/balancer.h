#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <mutex>

#include "engines/port_links.h"
#include "net/upstreams.h"
#include "serving/autoscaler.h"
#include "serving/figures.h"
#include "store/services.h"

namespace drover::serving {

/// One attempt of one replica.
class Replica {
 public:
  Replica(std::int64_t workload, const store::Replica& stored);

  const Target target;
  const int attempt;
  const engines::PodAddress address;
  net::IdleUpstreams idle;

 private:
  friend class Balancer;
  friend class Errand;

  /// One that is `doubted` has dropped a connection. It gets only what no other can take, and
  /// nothing from the queue, which would else run into the places that its death has freed.
  enum class Trust : std::uint8_t { answers, doubted, silent };

  [[nodiscard]] bool is_wanted() const { return stored_.passes_probes && !stored_.is_leaving; }
  [[nodiscard]] bool is_ready() const { return is_wanted() && trust_ != Trust::silent; }

  store::Replica stored_;
  Trust trust_;
  int requests_ = 0;
  std::optional<Moment> tried_since_;
  Moment knock_at_;  ///< Never, while a knock is under way.
  Moment report_at_;
  Moment retire_at_;
};

using Replicas = std::vector<std::shared_ptr<Replica>>;

/// What is to be done for a service's replicas. What control does not hear of comes again.
struct Chores {
  Replicas to_knock;  ///< Each is owed a call of `hear`.
  Replicas to_greet;  ///< Likewise. It is not enough that these take a connection.
  Replicas answering;
  Replicas drained;
  Moment next = net::never;
};

class Errand;

/// Gives each request of one service the replica that has the fewest, and keeps in order those
/// that must wait. A request's side of it is an Errand. Thread-safe.
class Balancer {
 public:
  /// `ring` says that there are chores, or that a request needs a first replica. It is called with
  /// the lock held.
  explicit Balancer(std::function<void()> ring) : ring_(std::move(ring)) {}

  /// Comes first.
  void update(const store::Service& service);

  /// Denies all who wait, and all who come before the next `update`.
  void close();

  /// A sentence on why a replica cannot start, or nothing.
  void explain(std::string hindrance);

  Chores take_chores();
  void hear(Replica& replica, bool answers);

  /// Whether it has a replica ready, or rests until a request comes.
  [[nodiscard]] bool is_available();

  [[nodiscard]] Load load();
  [[nodiscard]] Figures figures();

 private:
  friend class Errand;
  using Lock = std::unique_lock<std::mutex>;

  /// Brings the sums of time up to the present, and gives that.
  Moment advance();

  [[nodiscard]] bool give_replica(Errand& errand, Replica::Trust least);
  void serve_queue();
  void count_ready();
  void distrust(Replica& replica, Replica::Trust trust);
  void turn_all_away();

  const std::function<void()> ring_;

  std::mutex mutex_;
  ServingRules rules_;
  bool is_closed_ = false;
  std::string hindrance_;
  Replicas replicas_;
  std::size_t turn_ = 0;  ///< Among replicas that have equally many.
  std::deque<Errand*> queue_;

  Figures figures_;
  Moment grown_at_;  ///< When a replica last became ready.
  std::int64_t arrivals_ = 0;
  std::int64_t timed_ = 0;
  Microseconds timed_time_{};
};

}  // namespace drover::serving
