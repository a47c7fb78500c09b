#pragma once

#include <condition_variable>

#include "serving/balancer.h"

namespace drover::serving {

/// Why a request gets no replica.
struct Denial {
  enum class Kind : std::uint8_t {
    closed,   ///< The service or the server is stopping.
    crowded,  ///< The service has its share of the gateway.
    full,     ///< Of the queue.
    overdue,
    abandoned,
  };

  Kind kind = Kind::closed;
  ServingRules rules;
  int ready = 0;
  std::string hindrance;  ///< As given to Balancer::explain.
};

/// How a request that had a replica ended.
struct Ending {
  enum class Verdict : std::uint8_t { succeeded, failed, none };

  Verdict verdict = Verdict::none;
  bool is_timed = false;     ///< It says how long such a request takes.
  bool was_dropped = false;  ///< The replica broke the connection.
  std::optional<Moment> first_token_at;
};

/// One request, from its arrival to its end. It belongs to that request's thread.
class Errand {
 public:
  /// It is denied if the service has `most_open` requests already.
  Errand(Balancer& balancer, int most_open) : balancer_(balancer), most_open_(most_open) {}
  Errand(const Errand&) = delete;
  Errand& operator=(const Errand&) = delete;
  ~Errand();

  /// Waits for a replica. When it is called again, the request could not be delivered: that replica
  /// is set aside, and the request goes ahead of those that came later.
  std::optional<Denial> seek(const std::function<bool()>& is_abandoned);

  // After `seek` has succeeded:
  [[nodiscard]] Replica& replica() const { return *replica_; }
  [[nodiscard]] Moment deadline() const { return deadline_; }
  void finish(const Ending& ending);

 private:
  friend class Balancer;
  using Kind = Denial::Kind;

  std::optional<Kind> enter();
  std::optional<Kind> enter_again();
  std::optional<Kind> await(Balancer::Lock& lock, const std::function<bool()>& is_abandoned);
  void line_up();
  void leave_line();
  void release();
  void tell_autoscaler();

  Balancer& balancer_;
  const int most_open_;
  Moment arrived_at_;
  Moment deadline_ = net::never;
  std::shared_ptr<Replica> replica_;
  int setbacks_ = 0;
  bool is_turned_away_ = false;
  std::condition_variable called_;
};

}  // namespace drover::serving
