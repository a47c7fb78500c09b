#pragma once

#include <sys/resource.h>

#include <array>

#include "slurm_commands/steps/protocol.h"
#include "slurm_commands/steps/uplink.h"

namespace drover::slurm_commands::steps {

/// One process of a step and its standard streams, in its supervisor.
class Task {
 public:
  /// Opens its streams. All of a node's tasks do so before any starts, since they may share a file.
  static Result<Task> prepare(const Launch& launch, const TaskPlan& plan);
  Result<> start(const Environment& variables, const rlimit& open_files);

  [[nodiscard]] int rank() const { return plan_->rank; }
  [[nodiscard]] pid_t pid() const { return pid_; }  ///< 0 once it has ended.
  [[nodiscard]] bool has_terminal() const { return launch_->terminal && rank() == 0; }
  void note_end();

  void add_watched(std::vector<pollfd>& watched, bool reads) const;

  /// Empty at the end of the input.
  void give_input(std::string_view bytes);
  void write_input();
  [[nodiscard]] bool has_input_waiting() const { return !waiting_input_.empty(); }
  [[nodiscard]] bool takes_input() const { return static_cast<bool>(input_); }
  void resize(const exec_stream::TerminalSize& size) const;

  /// Reads each stream once, and passes on whole lines. False if there was nothing.
  bool read_output(Uplink& srun);

  /// Passes on all that has been written so far.
  void drain(Uplink& srun);

 private:
  struct Output {
    char channel = 0;
    Fd source;
    Fd file;  ///< If it does not go to srun.
    std::string partial;
    bool is_in_line = false;
  };

  Task(const Launch& launch, const TaskPlan& plan) : launch_(&launch), plan_(&plan) {}
  Result<> open_terminal();
  Result<> open_output(int stream, const std::string& path);
  void pass_on(Output& output, std::size_t count, Uplink& srun) const;

  const Launch* launch_;
  const TaskPlan* plan_;
  pid_t pid_ = 0;
  std::array<Fd, 3> inner_;
  Fd input_;
  std::string waiting_input_;
  bool input_ended_ = false;
  std::array<Output, 2> outputs_{{{frame::output}, {frame::error_output}}};
};

/// A line of the supervisor's own, under the name that Slurm's has.
std::string supervisor_error(const std::string& node, std::string_view text);

}  // namespace drover::slurm_commands::steps
