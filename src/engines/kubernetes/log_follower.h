#pragma once

#include <condition_variable>
#include <mutex>

#include "engines/kubernetes/log_collector.h"
#include "engines/kubernetes/log_copy.h"

namespace drover::engines::kubernetes {

/// Copies the log of one instance of one container. One thread calls `run`, and any the others.
class LogFollower {
 public:
  LogFollower(const kube::Client& client, LogSource source)
      : client_(client), source_(std::move(source)) {}

  /// Returns once the copy is closed, with the bytes known to be missing; nothing if abandoned.
  std::optional<std::int64_t> run();

  /// The container has ended.
  void finish(bool is_reachable);

  /// Leaves the copy for a later server to go on with.
  void abandon();

  /// Cuts a connection that has gone quiet although its container has ended.
  void check_on();

 private:
  /// Where the kubelet has the instance's log.
  enum class Whereabouts : std::uint8_t { not_yet, running, ended, previous, gone };
  struct Sighting {
    Whereabouts whereabouts = Whereabouts::gone;
    bool may_restart = false;
  };

  [[nodiscard]] Result<Sighting> look() const;
  [[nodiscard]] Result<> confirm(const Sighting& before, const net::StopSignal& stop) const;
  void count_served(std::int64_t bytes, const net::StopSignal& stop);
  std::optional<std::string> copy_all(LogCopy& copy);
  Result<> read(LogCopy& copy, const Sighting& sighting, bool follows, bool is_last_try);
  bool pause(Duration length, bool was_finished);

  const kube::Client& client_;
  const LogSource source_;
  std::int64_t unwritten_ = 0;
  std::int64_t served_ = 0;      ///< Bytes of all replies.
  bool is_at_rotation_ = false;  ///< The copy ends just where the node's newest file begins.

  std::mutex mutex_;
  std::condition_variable changed_;
  bool is_finished_ = false;
  bool is_reachable_ = true;
  bool is_abandoned_ = false;
  std::shared_ptr<net::StopSignal> following_;  ///< Of the latest connection.
  bool follows_ = false;
  net::Deadline heard_at_;
};

}  // namespace drover::engines::kubernetes
