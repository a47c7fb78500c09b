#include "slurm_commands/steps/task.h"

#include <fcntl.h>
#include <sys/ioctl.h>

#include <system_error>

#include "base/text.h"
#include "os/file.h"
#include "os/process_tree.h"
#include "os/terminal.h"
#include "slurm_commands/steps/soft_limits.h"
#include "slurm_commands/steps/variables.h"

namespace drover::slurm_commands::steps {
namespace {

/// A longer line is passed on in parts, between which other tasks' lines may come.
constexpr std::size_t longest_line = 32U << 10U;

}  // namespace

std::string supervisor_error(const std::string& node, std::string_view text) {
  return formatted("slurmstepd-{}: error: {}\n", node, printable(text));
}

Result<Task> Task::prepare(const Launch& launch, const TaskPlan& plan) {
  Task task(launch, plan);
  if (task.has_terminal()) {
    TRY(task.open_terminal());
    return task;
  }
  if (plan.input.empty()) {
    os::Pipe pipe = TRY(os::make_pipe());
    task.inner_[STDIN_FILENO] = std::move(pipe.read);
    task.input_ = std::move(pipe.write);
    os::set_nonblocking(task.input_.get());
  } else {
    task.inner_[STDIN_FILENO] = TRY(os::open_file(plan.input, O_RDONLY));
  }
  TRY(task.open_output(STDOUT_FILENO, plan.output));
  if (!plan.error.empty() && plan.error == plan.output && launch.label_width == 0) {
    task.inner_[STDERR_FILENO].reset(::fcntl(task.inner_[STDOUT_FILENO].get(), F_DUPFD_CLOEXEC, 0));
  } else {
    TRY(task.open_output(STDERR_FILENO, plan.error));
  }
  return task;
}

Result<> Task::open_terminal() {
  os::PseudoTerminal terminal = TRY(os::open_pseudo_terminal());
  os::set_nonblocking(terminal.outer.get());
  for (Fd& stream : inner_) stream.reset(::fcntl(terminal.inner.get(), F_DUPFD_CLOEXEC, 0));
  outputs_[0].source.reset(::fcntl(terminal.outer.get(), F_DUPFD_CLOEXEC, 0));
  input_ = std::move(terminal.outer);
  resize(launch_->terminal.value_or(exec_stream::TerminalSize{}));
  return {};
}

Result<> Task::open_output(int stream, const std::string& path) {
  Output& output = outputs_.at(static_cast<std::size_t>(stream) - 1);
  Fd& inner = inner_.at(static_cast<std::size_t>(stream));
  const bool is_on_terminal = launch_->unbuffered && stream == STDOUT_FILENO;
  if (!path.empty()) {
    const int flags = O_WRONLY | O_CREAT | O_APPEND | (launch_->append ? 0 : O_TRUNC);
    output.file = TRY(os::open_file(path, flags, 0666));
    if (launch_->label_width == 0 && !is_on_terminal) {
      inner = std::move(output.file);
      return {};
    }
  }
  if (is_on_terminal) {
    // The C library holds back what it writes to anything else.
    os::PseudoTerminal terminal = TRY(os::open_pseudo_terminal());
    termios settings{};
    ::tcgetattr(terminal.inner.get(), &settings);
    ::cfmakeraw(&settings);
    ::tcsetattr(terminal.inner.get(), TCSANOW, &settings);
    inner = std::move(terminal.inner);
    output.source = std::move(terminal.outer);
  } else {
    os::Pipe pipe = TRY(os::make_pipe());
    inner = std::move(pipe.write);
    output.source = std::move(pipe.read);
  }
  os::set_nonblocking(output.source.get());
  return {};
}

Result<> Task::start(const Environment& variables, const rlimit& open_files) {
  const pid_t child = ::fork();
  if (child < 0) return fail_errno("cannot start a process");
  if (child > 0) {
    pid_ = child;
    inner_ = {};
    return {};
  }
  ::setsid();
  for (const int fd : {0, 1, 2}) ::dup2(inner_.at(static_cast<std::size_t>(fd)).get(), fd);
  if (has_terminal()) ::ioctl(STDIN_FILENO, TIOCSCTTY, 0);
  os::close_all_but({});
  ::setrlimit(RLIMIT_NOFILE, &open_files);
  set_soft_limits(launch_->soft_limits);
  os::reset_signals();
  Environment own = variables;
  own["SLURM_TASK_PID"] = std::to_string(::getpid());
  std::vector<std::string> arguments = plan_->arguments;
  int reason = execute(arguments, own);
  if (reason == ENOENT && !arguments[0].empty() && arguments[0].find('/') == std::string::npos) {
    // As under Slurm, the working directory comes after the PATH.
    arguments[0].insert(0, "./");
    reason = execute(arguments, own);
  }
  (void)os::write_all(STDERR_FILENO,
                      supervisor_error(text_of(own, "SLURMD_NODENAME"),
                                       formatted("execve(): {}: {}", plan_->arguments[0],
                                                 std::generic_category().message(reason))));
  ::_exit(reason);
}

void Task::note_end() {
  pid_ = 0;
  input_.reset();
  waiting_input_.clear();
}

void Task::add_watched(std::vector<pollfd>& watched, bool reads) const {
  if (has_input_waiting()) watched.push_back({input_.get(), POLLOUT, 0});
  for (const Output& output : outputs_) {
    if (reads && output.source) watched.push_back({output.source.get(), POLLIN, 0});
  }
}

void Task::give_input(std::string_view bytes) {
  if (!input_) return;
  waiting_input_ += bytes.empty() && has_terminal() ? "\x04" : bytes;  // Ctrl-D
  input_ended_ = bytes.empty() && !has_terminal();
}

void Task::write_input() {
  if (has_input_waiting()) {
    const auto written = ::write(input_.get(), waiting_input_.data(), waiting_input_.size());
    if (written >= 0) waiting_input_.erase(0, static_cast<std::size_t>(written));
    if (written < 0 && errno != EAGAIN) {
      waiting_input_.clear();
      input_ended_ = true;
    }
  }
  if (input_ended_ && !has_input_waiting()) input_.reset();
}

void Task::resize(const exec_stream::TerminalSize& size) const {
  if (has_terminal() && input_) os::resize_terminal(input_.get(), size);
}

bool Task::read_output(Uplink& srun) {
  const bool is_alone = launch_->layout.node_of_task.size() == 1 && launch_->label_width == 0;
  const bool keeps_lines = !launch_->unbuffered && !has_terminal();
  bool has_read = false;
  std::array<char, 32U << 10U> buffer;
  for (Output& output : outputs_) {
    const auto bytes = output.source ? os::read_some(output.source.get(), buffer) : std::nullopt;
    if (!bytes) continue;
    has_read = true;
    if (bytes->empty()) output.source.reset();
    output.partial += *bytes;
    const std::size_t whole = output.partial.rfind('\n') + 1;
    const bool is_due = !keeps_lines || !output.source || (is_alone && whole == 0) ||
                        output.partial.size() - whole > longest_line;
    pass_on(output, is_due ? output.partial.size() : whole, srun);
  }
  return has_read;
}

void Task::drain(Uplink& srun) {
  // Bounded, since something that it left behind may write without end.
  constexpr int most_reads = 40;
  for (int reads = 0; reads < most_reads && read_output(srun); ++reads) {
  }
  for (Output& output : outputs_) pass_on(output, output.partial.size(), srun);
}

void Task::pass_on(Output& output, std::size_t count, Uplink& srun) const {
  if (count == 0) return;
  std::string text;
  const bool has_labels = launch_->label_width > 0 && !has_terminal();
  for (std::string_view rest = std::string_view(output.partial).substr(0, count); !rest.empty();) {
    const auto end = has_labels ? rest.find('\n') : std::string_view::npos;
    const std::string_view line = end == std::string_view::npos ? rest : rest.substr(0, end + 1);
    if (has_labels && !output.is_in_line)
      text += formatted("{:>{}}: ", rank(), launch_->label_width);
    text += line;
    output.is_in_line = !line.ends_with('\n');
    rest.remove_prefix(line.size());
  }
  if (has_labels && output.is_in_line && !launch_->unbuffered) {
    text += '\n';
    output.is_in_line = false;
  }
  output.partial.erase(0, count);
  if (!output.file) return srun.send(output.channel, text);
  if (const Result<> written = os::write_all(output.file.get(), text); !written) {
    srun.send(frame::error_output,
              formatted("srun: error: task {}: {}; the rest of its output follows here\n", rank(),
                        written.error().message));
    output.file.reset();
    srun.send(output.channel, text);
  }
}

}  // namespace drover::slurm_commands::steps
