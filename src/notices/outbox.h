#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "base/time.h"

namespace drover::notices {

/// Tries jobs one at a time on a thread of its own, which starts with the first. Thread-safe.
class Outbox {
 public:
  /// An error's message is shown to every user, and its hint only in the server's log.
  using Job = std::function<Result<>()>;

  /// A job that fails is tried again after each of `delays`. `noun` names a job in messages.
  Outbox(std::string noun, std::size_t capacity, std::vector<Duration> delays)
      : noun_(std::move(noun)), capacity_(capacity), delays_(std::move(delays)) {}
  Outbox(const Outbox&) = delete;
  Outbox& operator=(const Outbox&) = delete;

  /// Goes on for a moment with the jobs that are due, and leaves the rest.
  ~Outbox();

  /// Never waits for a job. One for which there is no room is dropped. `on_end`, if given, is
  /// called once the job has succeeded or been dropped, and so not for one that is left.
  void add(Job job, std::function<void()> on_end = {});

  /// What has gone wrong, until a job succeeds and no other is waiting.
  [[nodiscard]] std::optional<std::string> problem() const;
  void forget_problem();

 private:
  using Clock = std::chrono::steady_clock;
  struct Entry {
    Job job;
    std::function<void()> on_end;
    std::size_t failures = 0;
  };

  void run();
  void on_failure(Entry entry, const Error& error);

  const std::string noun_;
  const std::size_t capacity_;
  const std::vector<Duration> delays_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::multimap<Clock::time_point, Entry> due_;
  std::optional<Clock::time_point> closes_at_;
  std::string cause_;
  std::int64_t dropped_ = 0;
  std::thread thread_;
};

}  // namespace drover::notices
