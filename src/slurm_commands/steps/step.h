#pragma once

#include "os/terminal.h"
#include "slurm_commands/steps/pmix_router.h"
#include "slurm_commands/steps/streams.h"
#include "slurm_commands/steps/task_states.h"

namespace drover::slurm_commands::steps {

struct StepOutcome {
  int wait_status = 0;
  std::optional<Reason> cause;  ///< Cancelled or TimeLimit, if it did not end by itself.
  bool is_job_ending = false;
  std::optional<int> fatal_status;  ///< Of the task whose failure ended the others.
};

/// srun while its tasks run. step.cc moves the frames; step_ending.cc decides what ends it.
class Step {
 public:
  Step(const Settings& settings, const Plan& plan, Streams streams, Job& job,
       os::HeldSignals& signals);

  /// Returns once every task has ended and all output has been written.
  Result<StepOutcome> run();

 private:
  using Clock = std::chrono::steady_clock;

  /// What is to happen at some time.
  enum class Due : std::uint8_t { abort, follow_stop, time_limit, impatience, kill, discard };

  struct Node {
    std::unique_ptr<Link> link;
    bool is_live = true;
    bool wants_input = true;
    bool owes_receipt = false;
  };

  [[nodiscard]] bool has_live_nodes() const;
  [[nodiscard]] bool wants_input() const;
  void turn();
  void read_input();
  void hear_keeper();
  void hear(std::size_t node);
  Result<> obey(std::size_t node, Frame news);
  void tell_all(char channel, std::string_view payload = {});
  void signal_tasks(int number);

  void say(std::string_view text);
  void inform(std::string_view text);
  void schedule(Due what, Duration delay);

  void on_ending(std::size_t node, const Ending& ending);
  void on_node_gone(std::size_t node);
  void on_mpi_abort(const PmixMessage& message);
  void on_stopping();
  void on_order(int number);
  void on_signal(const os::HeldSignals::Arrival& signal);
  void on_interrupt();
  void on_due(Due what);
  void announce_end(std::string_view why = {});
  void announce_abort();
  void show_states();
  void terminate();
  void kill();
  void abort();

  const Settings& settings_;
  const Plan& plan_;
  Streams streams_;
  Job& job_;
  os::HeldSignals& signals_;
  std::vector<Node> nodes_;
  TaskStates states_;
  PmixRouter router_;
  std::optional<os::RawMode> raw_mode_;
  std::map<Due, Clock::time_point> due_;
  std::optional<Clock::time_point> interrupted_at_;
  std::optional<Reason> cause_;
  std::optional<int> forced_status_;
  std::optional<int> fatal_status_;
  bool input_ended_ = false;
  bool is_ending_ = false;    ///< The tasks have been told to end.
  bool is_stopping_ = false;  ///< The job is being stopped.
  bool was_aborted_ = false;  ///< By a signal to this process.
  bool has_announced_end_ = false;
  bool has_announced_abort_ = false;
};

}  // namespace drover::slurm_commands::steps
