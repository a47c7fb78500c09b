#pragma once

#include <poll.h>
#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "base/fd.h"
#include "runner/containers/inside_link.h"
#include "runner/containers/runtime.h"

namespace drover::runner::containers {

/// One container as the supervisor sees it: the runtime's client, and the lifeline to the runner
/// inside. The container ends when this goes.
class Supervised {
 public:
  using Clock = std::chrono::steady_clock;

  /// Starts it, with these streams, as for a Plan. If that fails it has ended at once.
  Supervised(const protocol::Launch& launch, const protocol::Container& container, Runtime& runtime,
             std::vector<Fd> streams);

  /// What to wait for before the next `advance`, besides SIGCHLD.
  void add_watched(std::vector<pollfd>& watched) const;
  [[nodiscard]] std::optional<Clock::time_point> deadline() const { return deadline_; }
  void advance();

  void signal(const SignalOrder& order) const;

  /// TERM to every process, the grace period, then the end. Only the first call counts.
  void stop(bool may_be_echo);

  [[nodiscard]] const protocol::Container& container() const { return container_; }
  [[nodiscard]] bool has_started() const { return has_started_; }
  [[nodiscard]] bool is_in_post_process() const { return is_in_post_process_; }
  [[nodiscard]] bool was_stopped() const { return was_stopped_; }

  /// Of its command.
  [[nodiscard]] const std::optional<News>& ending() const { return ending_; }

  /// Whether the runtime got as far as the runner inside.
  [[nodiscard]] bool was_made() const { return was_made_; }

  /// Whether its command has failed, and it stays for debugging.
  [[nodiscard]] bool is_kept() const;
  [[nodiscard]] bool is_gone() const { return !listener_ && !lifeline_ && client_ == 0; }

  /// The end of what the runtime's client has written.
  [[nodiscard]] const std::string& runtime_output() const { return words_; }

 private:
  Result<> start(Runtime& runtime);
  Result<> make_plan(Runtime& runtime);
  void read_words();
  void accept();
  void read_news();
  void on_client_end(int status);
  void on_deadline();
  void cut_lifeline();

  const protocol::Launch& launch_;
  const protocol::Container& container_;
  Plan plan_;
  std::vector<Fd> streams_;

  Fd listener_;  ///< Until the runner inside has connected.
  Fd lifeline_;
  pid_t client_ = 0;
  Fd client_output_;
  std::string words_;
  std::optional<int> client_exit_code_;

  std::optional<Clock::time_point> deadline_;
  std::optional<News> ending_;
  bool was_made_ = false;
  bool has_started_ = false;
  bool is_in_post_process_ = false;
  bool was_stopped_ = false;
  bool was_cut_ = false;
};

}  // namespace drover::runner::containers
