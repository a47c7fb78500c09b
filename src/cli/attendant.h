#pragma once

#include <atomic>
#include <thread>

#include "client/client.h"

namespace drover::cli {

/// Looks after the workload of `drover run` while the main thread prints its output: says why it
/// is pending, and stops it on Ctrl-C. A second Ctrl-C ends the program. One may exist at a time.
class Attendant {
 public:
  /// From now on a Ctrl-C is kept for `attend`.
  explicit Attendant(client::Address address);
  Attendant(const Attendant&) = delete;
  Attendant& operator=(const Attendant&) = delete;
  ~Attendant();

  void attend(std::string workload);

  /// The workload may have to wait again.
  void expect_attempt();

  /// The attempt has begun to print, so news of its set-up is stale.
  void hear_output() { has_output_ = true; }

  [[nodiscard]] static bool interrupted();

 private:
  void work();

  /// Each gives how long to wait before it is due again, if it is.
  std::optional<Duration> explain_wait();
  std::optional<Duration> request_stop();

  client::Client client_;
  Fd wake_;
  std::atomic<bool> finished_ = false;
  std::atomic<bool> has_output_ = false;
  std::string workload_;
  std::optional<Reason> explained_;
  std::string progress_;
  bool stop_announced_ = false;
  bool stop_delivered_ = false;
  std::thread thread_;
};

}  // namespace drover::cli
