#include "runner/slurm/batch_step.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "base/environment.h"
#include "base/text.h"
#include "os/file.h"
#include "os/process_tree.h"
#include "runner/child.h"
#include "runner/slurm/all_signals.h"
#include "runner/slurm/pod_runner.h"
#include "runner/slurm/verdict.h"
#include "runner/slurm/ward.h"

namespace drover::runner::slurm {
namespace {

using Clock = std::chrono::steady_clock;

/// When Slurm ends a job, it tells a step's tasks itself. They have this long to hear of it.
constexpr Duration time_to_hear = 5s;

Result<std::vector<std::string>> find_hosts(const protocol::JobPlan& plan) {
  const std::string list = variable("SLURM_JOB_NODELIST");
  if (list.find_first_of("[,") == std::string::npos) return std::vector{node_name()};
  os::Pipe output = TRY(os::make_pipe());
  const pid_t child = ::fork();
  if (child < 0) return fail_errno("cannot start a process");
  if (child == 0) {
    ::dup2(output.write.get(), STDOUT_FILENO);
    become_program({plan.command_dir + "/scontrol", "show", "hostnames", list});
  }
  output.write.reset();
  std::string text;
  std::array<char, 4096> buffer;
  for (std::string_view bytes;
       !(bytes = os::read_some(output.read.get(), buffer).value_or("")).empty();) {
    text += bytes;
  }
  int status = 1;
  ::waitpid(child, &status, 0);
  if (status != 0) return fail(ErrorCode::Internal, "scontrol did not list the nodes " + list);
  const auto names = split(trim(text), '\n');
  return std::vector<std::string>(names.begin(), names.end());
}

/// In a session of its own, since it would pass on a signal to this process's group a second time.
[[noreturn]] void become_srun(const std::string& program, const Job& job) {
  ::setsid();
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  ::dup2(STDOUT_FILENO, STDERR_FILENO);
  const std::string hosts = join(job.hosts, ",");
  become_program({job.plan.command_dir + "/srun",
                  formatted("--nodes={}", job.plan.runners),
                  formatted("--ntasks={}", job.plan.runners),
                  "--ntasks-per-node=1",
                  "--nodelist=" + hosts,
                  "--whole",
                  "--overlap",
                  "--cpu-bind=none",
                  "--mpi=none",
                  "--kill-on-bad-exit=0",
                  "--wait=0",
                  "--quiet",
                  "--export=ALL",
                  "--input=all",
                  "--chdir=/",
                  program,
                  std::string(protocol::job_option::pod),
                  job.directory,
                  std::to_string(job.restart),
                  hosts});
}

/// Such as "srun: error: n2: task 1: Killed". A task that has given its news exits with 0.
bool tells_of_lost_task(std::string_view line) {
  return line.starts_with("srun: error: ") && line.find(": task") != std::string_view::npos;
}

class Coordinator {
 public:
  Coordinator(const Job& job, AllSignals& signals, GroupWitness witness, Ward ward, Fd news)
      : job_(job),
        signals_(signals),
        witness_(std::move(witness)),
        ward_(std::move(ward)),
        news_(std::move(news)),
        verdict_(job.plan) {}

  /// The end of the attempt.
  protocol::Exit run() {
    std::optional<int> status;
    while (!status) {
      std::array watched{pollfd{signals_.fd(), POLLIN, 0}, pollfd{news_.fd(), POLLIN, 0}};
      ::poll(watched.data(), watched.size(), end_due_ && !has_stopped_ ? 100 : -1);
      for (const int number : signals_.take()) pass_on(number);
      status = ward_.reap();
      while (const auto line = news_.next()) hear(*line);
      if (end_due_ ? Clock::now() >= *end_due_ : has_lost_a_pod_ || verdict_.is_over()) stop();
    }
    return verdict_.ending().value_or(
        protocol::Exit{.exit_code = std::max(1, os::exit_code_of(*status)),
                       .signal = WIFSIGNALED(*status) ? WTERMSIG(*status) : 0});
  }

 private:
  void pass_on(int number) {
    using enum protocol::Recipients;
    if (number != SIGTERM || !signals_.was_just_continued()) {
      ward_.send({Demand::signal, number, witness_.got(number) ? All : Command});
    } else if (!end_due_) {
      end_due_ = Clock::now() + (job_.plan.runners > 1 ? time_to_hear : 0s);
    }
  }

  void hear(const std::string& line) {
    if (const auto news = news_in(line, job_.plan.token)) {
      return verdict_.hear(static_cast<std::size_t>(news->rank), news->exit);
    }
    has_lost_a_pod_ = has_lost_a_pod_ || tells_of_lost_task(line);
    (void)os::write_all(STDERR_FILENO, line + '\n');
  }

  void stop() {
    if (!std::exchange(has_stopped_, true)) ward_.send({end_due_ ? Demand::end : Demand::stop});
  }

  const Job& job_;
  AllSignals& signals_;
  GroupWitness witness_;
  Ward ward_;
  Lines news_;
  Verdict verdict_;
  std::optional<Clock::time_point> end_due_;  ///< Set once Slurm has begun to end the job.
  bool has_lost_a_pod_ = false;
  bool has_stopped_ = false;
};

Result<Job> read_own_job(const std::string& directory) {
  Job job = TRY(Job::read(directory));
  if (variable("SLURM_JOB_ID") != job.plan.job_id) {
    return fail(ErrorCode::Conflict,
                formatted("only job {} may run this attempt", job.plan.job_id));
  }
  job.restart = static_cast<int>(parse_integer(variable("SLURM_RESTART_COUNT")).value_or(0));
  // A script in a container may have no scontrol, and needs no other node's name to start.
  job.hosts = job.plan.runners > 1 ? TRY(find_hosts(job.plan))
                                   : find_hosts(job.plan).value_or(std::vector{node_name()});
  if (std::ssize(job.hosts) < job.plan.runners) {
    return fail(ErrorCode::Invalid,
                formatted("the job has {} for {} pods", count_of(std::ssize(job.hosts), "node"),
                          job.plan.runners));
  }
  if (job.plan.runners > 1) job.hosts.resize(static_cast<std::size_t>(job.plan.runners));
  return job;
}

void die_of(int signal) {
  const rlimit no_core{};
  ::setrlimit(RLIMIT_CORE, &no_core);
  std::signal(signal, SIG_DFL);
  sigset_t only;
  ::sigemptyset(&only);
  ::sigaddset(&only, signal);
  ::sigprocmask(SIG_UNBLOCK, &only, nullptr);
  ::raise(signal);
}

}  // namespace

Result<int> run_batch_step(const std::string& program, const std::string& directory) {
  AllSignals signals;
  const Job job = TRY(read_own_job(directory));
  GroupWitness witness = TRY(GroupWitness::start());
  os::Pipe news = TRY(os::make_pipe());
  Ward ward = TRY(Ward::start([&] {
    ::dup2(news.write.get(), STDOUT_FILENO);
    if (job.plan.runners > 1) become_srun(program, job);
    run_pod(job, 0);
  }));
  news.write.reset();
  const protocol::Exit exit =
      Coordinator(job, signals, std::move(witness), std::move(ward), std::move(news.read)).run();
  kill_descendants();
  if (exit.signal != 0) die_of(exit.signal);
  return exit.exit_code;
}

}  // namespace drover::runner::slurm
