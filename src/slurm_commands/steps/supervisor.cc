// The process in a pod that runs one step's tasks there.

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>

#include "base/text.h"
#include "os/process_tree.h"
#include "os/signals.h"
#include "slurm_commands/steps/pmix_server.h"
#include "slurm_commands/steps/scratch.h"
#include "slurm_commands/steps/task.h"
#include "slurm_commands/steps/task_variables.h"
#include "slurm_commands/steps/variables.h"

namespace drover::slurm_commands::steps {
namespace {

constexpr int kill_interval_ms = 20;

void signal_descendants(int number) {
  for (const pid_t pid : os::descendants_of(::getpid())) ::kill(pid, number);
}

class Supervisor {
 public:
  Supervisor(Uplink& srun, Launch launch) : srun_(srun), launch_(std::move(launch)) {}

  Result<> run() {
    TRY(prepare());
    take_signals();
    if (is_terminating_) return fail(ErrorCode::Conflict, "the job is being stopped");
    TRY(start_tasks());
    while (reap()) TRY(turn());
    for (Task& task : tasks_) task.drain(srun_);
    return {};
  }

 private:
  Result<> prepare() {
    ::umask(static_cast<mode_t>(launch_.umask));
    if (!launch_.directory.empty() && ::chdir(launch_.directory.c_str()) != 0) {
      return fail_errno(formatted("couldn't chdir to `{}'", printable(launch_.directory)));
    }
    TRY(prepare_for_mpi());  // First, since PMIx cannot listen on a descriptor above 1023.
    // Each task takes several descriptors.
    ::getrlimit(RLIMIT_NOFILE, &usual_files_);
    const rlimit most_files{usual_files_.rlim_max, usual_files_.rlim_max};
    ::setrlimit(RLIMIT_NOFILE, &most_files);
    tasks_.reserve(launch_.tasks.size());
    for (const TaskPlan& plan : launch_.tasks) tasks_.push_back(TRY(Task::prepare(launch_, plan)));
    return {};
  }

  Result<> start_pmix() {
    if (!scratch_) scratch_ = TRY(Scratch::make());
    pmix_ = TRY(PmixServer::start(launch_, scratch_->path()));
    return {};
  }

  Result<> prepare_for_mpi() {
    if (shares_host_name()) scratch_ = TRY(Scratch::make());
    if (launch_.mpi == Mpi::pmix) return start_pmix();
    if (launch_.mpi == Mpi::none || !load_pmix()) return {};
    if (const Result<> started = start_pmix(); !started) {
      srun_.send(frame::error_output, formatted("srun: warning: the tasks start without PMIx: {}\n",
                                                printable(started.error().message)));
    }
    return {};
  }

  [[nodiscard]] bool shares_host_name() const {
    return text_of(pod_, "SLURMD_NODENAME").starts_with("127.");
  }

  Result<> start_tasks() {
    for (std::size_t at = 0; at < tasks_.size(); ++at) {
      Environment variables = variables_of_task(launch_, launch_.tasks[at], pod_);
      if (shares_host_name()) {
        // Open MPI names its shared memory by host name and local rank.
        variables["OMPI_MCA_btl_vader_backing_directory"] = scratch_->path();
      }
      if (pmix_) {
        for (auto& [name, value] : TRY(pmix_->admit(tasks_[at].rank()))) variables[name] = value;
      }
      TRY(tasks_[at].start(variables, usual_files_));
    }
    return {};
  }

  Result<> turn() {
    while (const auto order = srun_.next()) TRY(obey(*order));
    pass_input();
    const bool reads = srun_.unsent() < most_waiting;
    std::vector<pollfd> watched{{signals_.fd(), POLLIN, 0},
                                {endings_.fd(), POLLIN, 0},
                                {pmix_ ? pmix_->fd() : -1, POLLIN, 0}};
    srun_.add_watched(watched);
    for (const Task& task : tasks_) task.add_watched(watched, reads);
    // Again and again, since a process may fork between the listing and the signal.
    if (is_killing_) signal_descendants(SIGKILL);
    ::poll(watched.data(), watched.size(), is_killing_ ? kill_interval_ms : -1);

    for (Task& task : tasks_) {
      if (reads) task.read_output(srun_);
    }
    if (!srun_.exchange()) return fail(ErrorCode::Unavailable, "srun has gone");
    return {};
  }

  Result<> obey(const Frame& order) {
    switch (order.channel) {
      case frame::input:
        for (Task& task : tasks_) task.give_input(order.payload);
        owes_receipt_ = true;
        break;
      case frame::resize:
        tasks_[0].resize(TRY(from_own_json<exec_stream::TerminalSize>(order.payload)));
        break;
      case frame::signal: {
        const int number = TRY(from_own_json<int>(order.payload));
        is_killing_ = is_killing_ || number == SIGKILL;
        signal_descendants(number);
        break;
      }
      case frame::terminate:
        take_signals();
        if (is_terminating_) break;
        signal_descendants(SIGTERM);
        signal_descendants(SIGCONT);
        begin_terminating();
        break;
      default:
        if (pmix_) TRY(pmix_->receive(order));
    }
    return {};
  }

  void pass_input() {
    for (Task& task : tasks_) task.write_input();
    if (!owes_receipt_ || std::ranges::any_of(tasks_, &Task::has_input_waiting)) return;
    owes_receipt_ = false;
    srun_.send(frame::input_taken, to_json(std::ranges::any_of(tasks_, &Task::takes_input)));
  }

  /// A stop brings TERM to every process of the pod, parents first, so the tasks need none from
  /// here.
  void take_signals() {
    while (signals_.take()) {
      if (is_terminating_) continue;
      srun_.send(frame::stopping);
      begin_terminating();
    }
  }

  void begin_terminating() {
    is_terminating_ = true;
    for (const Task& task : tasks_) {
      // An interactive shell ignores TERM.
      if (task.has_terminal() && task.pid() > 0) ::kill(task.pid(), SIGHUP);
    }
  }

  /// Reports the tasks that have ended. False once no process is left.
  bool reap() {
    // Only before waitpid, or a task that ends just after it would never wake this process.
    while (endings_.take()) {
    }
    std::map<std::pair<int, bool>, std::vector<int>> ended;
    int status = 0;
    pid_t child = 0;
    while ((child = ::waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
      const auto task = std::ranges::find(tasks_, child, &Task::pid);
      if (task == tasks_.end()) continue;
      task->note_end();
      task->drain(srun_);
      ended[{status, pmix_ && pmix_->is_member(task->rank())}].push_back(task->rank());
    }
    take_signals();
    if (pmix_) {
      for (const Frame& each : pmix_->take_frames()) srun_.send(each.channel, each.payload);
    }
    for (auto& [how, ranks] : ended) {
      srun_.send(frame::ending, to_json(Ending{std::move(ranks), how.first, how.second}));
    }
    // What the tasks left behind goes with them, unless it is using its time to end in order.
    if (!is_terminating_ && std::ranges::count(tasks_, 0, &Task::pid) == std::ssize(tasks_)) {
      is_killing_ = true;
    }
    return child == 0;
  }

  Uplink& srun_;
  const Launch launch_;
  const Environment pod_ = formats::own_environment();
  os::Signals signals_{SIGTERM, SIGHUP};
  os::Signals endings_{SIGCHLD};
  rlimit usual_files_{};
  std::unique_ptr<Scratch> scratch_;
  std::unique_ptr<PmixServer> pmix_;
  std::vector<Task> tasks_;
  bool owes_receipt_ = false;
  bool is_terminating_ = false;
  bool is_killing_ = false;
};

Result<Launch> await_launch(Uplink& srun) {
  for (;;) {
    if (const auto first = srun.next()) return from_own_json<Launch>(first->payload);
    std::vector<pollfd> watched;
    srun.add_watched(watched);
    ::poll(watched.data(), watched.size(), -1);
    if (!srun.exchange()) return fail(ErrorCode::Unavailable, "srun has gone");
  }
}

}  // namespace

int run_supervisor() {
  become_step_process();
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  Uplink srun;
  const Result<> ran = await_launch(srun).and_then(
      [&](Launch launch) { return Supervisor(srun, std::move(launch)).run(); });
  if (!ran) srun.refuse(ran.error());
  srun.flush();
  // The PMIx library's thread may still run, so nothing is to be destroyed.
  ::_exit(ran ? 0 : 1);
}

}  // namespace drover::slurm_commands::steps
