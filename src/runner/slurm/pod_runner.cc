#include "runner/slurm/pod_runner.h"

#include <fcntl.h>
#include <sys/prctl.h>

#include <algorithm>
#include <csignal>
#include <map>

#include "base/mapping.h"
#include "os/machine.h"
#include "protocol/records.h"
#include "runner/child.h"
#include "runner/pod.h"
#include "runner/slurm/all_signals.h"
#include "runner/slurm/job_meter.h"
#include "runner/slurm/orders.h"

namespace drover::runner::slurm {
namespace {

using protocol::Cause;
using protocol::Exit;

/// How far apart Slurm's copies of one signal may arrive.
constexpr Duration echo_time = 300ms;
constexpr Duration longest_echo_time = 3s;
constexpr int storing_tries = 10;
constexpr std::size_t longest_message = 800;

Exit killed_by(int signal, Exit exit) {
  exit.exit_code = 128 + signal;
  exit.signal = signal;
  return exit;
}

class PodRunner {
 public:
  PodRunner(const Job& job, std::size_t rank, Fd orders)
      : job_(job), rank_(rank), orders_(std::move(orders)) {}

  /// An error means that the pod was not claimed, or has no records, and so was not started.
  Result<Exit> run() {
    protocol::Launch launch = TRY(job_.launch_of(rank_));
    TRY(claim(launch));
    const std::string key = launch.key;
    const Result<Exit> ran = supervise(std::move(launch));
    Exit exit = ran ? *ran
                    : Exit{.cause = Cause::LaunchFailed,
                           .exit_code = ExecFailure{}.exit_code,
                           .message = ran.error().message.substr(0, longest_message),
                           .finished_at = now()};
    exit.key = key;
    for (int tries = 1; !store(exit) && tries < storing_tries; ++tries) ::sleep(1);
    return exit;
  }

 private:
  Result<> claim(const protocol::Launch& launch) {
    const std::string base = job_.base_of(rank_);
    const auto claimed = os::open_file(protocol::claim_path(base), O_WRONLY | O_CREAT | O_EXCL);
    if (!claimed && os::exists(protocol::claim_path(base))) {
      return fail(ErrorCode::Conflict, formatted("pod {} has been started before", rank_));
    }
    if (!claimed) return fail(claimed.error());
    records_ = TRY(os::open_file(protocol::records_path(base), O_WRONLY | O_CREAT | O_EXCL));
    TRY(protocol::clear_records(records_.get()));
    TRY(protocol::write_record(
        records_.get(),
        protocol::Claim{.key = launch.key,
                        .host = node_name(),
                        .boot = os::boot_id(),
                        .runner_pid = ::getpid(),
                        .started_at = now(),
                        .grace_period = launch.grace_period,
                        .private_dir = launch.setup ? launch.setup->private_dir : ""}));
    // The server is on another machine, and this one may be lost.
    ::fdatasync(records_.get());
    return {};
  }

  Result<Exit> supervise(protocol::Launch launch) {
    const os::Cgroup none = TRY(os::Cgroup::create({}, ""));
    const auto pod = TRY(Pod::prepare(std::move(launch), none));
    (void)os::open_file(job_.environment_path(rank_), O_WRONLY | O_CREAT | O_EXCL)
        .and_then(
            [&](Fd file) { return os::write_all(file.get(), to_json(pod->launch().environment)); });
    if (signals_.take().contains(SIGTERM)) {
      return killed_by(SIGTERM, {.cause = Cause::Stopped, .finished_at = now(), .by_slurm = true});
    }
    JobMeter meter(job_, rank_, *pod);
    meter_ = &meter;
    pod->start();
    while (pod->exit() == nullptr) step(*pod);
    meter.flush();
    // The command may have had Slurm's TERM, and died of it, before this process got its own.
    if (!is_ending_ && signals_.was_just_continued() && got_itself(SIGTERM)) {
      end(*pod, Pod::Warned::everybody);
    }
    return with_cause(*pod->exit());
  }

  void step(Pod& pod) {
    std::vector<pollfd> watched{{signals_.fd(), POLLIN, 0}, {orders_.fd(), POLLIN, 0}};
    pod.add_watched(watched);
    const auto before = Clock::now();
    const auto due = pod.deadline() || untold_
                         ? std::min(pod.deadline().value_or(before + 1s), before + 1s)
                         : before + 1h;
    const auto left = std::max(std::chrono::ceil<Duration>(due - before), 0ms);
    ::poll(watched.data(), watched.size(), static_cast<int>(left.count()));
    // Slurm suspends this process with the rest of the job, and that time does not count.
    const auto late = std::chrono::ceil<Duration>(Clock::now() - before) - left;
    if (late > 2s) pod.postpone(late);

    listen();
    while (const auto line = orders_.next()) {
      if (const auto order = order_in(*line)) obey(*order, pod);
    }
    if (heard_.contains(SIGTERM)) end(pod, Pod::Warned::everybody);
    if (orders_.fd() < 0) pod.kill();
    // Not before, since the command may have died of Slurm's TERM ahead of this process's own.
    was_held_ = pod.ending().was_held && now() - *pod.ending().command_ended_at > echo_time;
    pod.advance();
    meter_->advance();
    if (auto progress = pod.take_progress(); progress && !is_ending_) untold_ = std::move(progress);
    if (untold_ &&
        os::replace_file(protocol::progress_path(job_.base_of(rank_)), to_json(*untold_), 0600)) {
      untold_.reset();
    }
  }

  void obey(const Order& order, Pod& pod) {
    if (order.demand == Demand::signal) {
      if (!got_itself(order.number)) pod.signal({.number = order.number, .to = order.to});
    } else if (got_itself(SIGTERM)) {
      end(pod, Pod::Warned::everybody);
    } else if (order.demand == Demand::end) {
      end(pod, Pod::Warned::steps);
    } else {
      pod.stop(Cause::Stopped);
    }
  }

  /// Slurm's KILL may take this process too, so what the pod would die of is recorded at once.
  void end(Pod& pod, Pod::Warned warned) {
    if (std::exchange(is_ending_, true)) return;
    by_slurm_ = !pod.ending().stopped_at && !was_held_;
    pod.stop(Cause::Stopped, warned);
    meter_->flush();
    Exit provisional = with_cause(pod.ending());
    provisional.finished_at = now();
    (void)store(provisional.command_ended_at ? provisional : killed_by(SIGKILL, provisional));
  }

  [[nodiscard]] Exit with_cause(Exit exit) const {
    exit.by_slurm = by_slurm_ && exit.cause != Cause::LaunchFailed;
    if (exit.by_slurm) exit.cause = Cause::Stopped;
    meter_->qualify(exit);
    return exit;
  }

  void listen(Duration patience = {}) {
    for (const int number : signals_.take(patience)) heard_[number] = Clock::now();
  }

  /// Whether a signal that was passed on to this process has come to it straight from Slurm too.
  /// After a TERM, that stays so.
  bool got_itself(int number) {
    listen();
    const auto old = Clock::now() - longest_echo_time;
    std::erase_if(heard_,
                  [&](const auto& one) { return one.first != SIGTERM && one.second < old; });
    const bool is_expected = number == SIGTERM && signals_.was_just_continued();
    const auto due = Clock::now() + (is_expected ? longest_echo_time : echo_time);
    while (!heard_.contains(number) && Clock::now() < due) {
      listen(std::chrono::ceil<Duration>(due - Clock::now()));
    }
    return number == SIGTERM ? heard_.contains(number) : heard_.erase(number) > 0;
  }

  [[nodiscard]] bool store(const Exit& exit) const {
    return protocol::write_record(records_.get(), exit) && ::fdatasync(records_.get()) == 0;
  }

  const Job& job_;
  std::size_t rank_;
  Lines orders_;
  AllSignals signals_;
  std::map<int, Clock::time_point> heard_;
  Fd records_;
  JobMeter* meter_ = nullptr;  ///< While the pod is supervised.
  std::optional<protocol::Progress> untold_;
  bool is_ending_ = false;
  bool was_held_ = false;
  bool by_slurm_ = false;  ///< Nothing else had begun to stop the pod.
};

}  // namespace

void run_pod(const Job& job, std::size_t rank) {
  ::setsid();
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  os::close_all_but({});
  Fd orders(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3));
  ::dup2(Fd(::open("/dev/null", O_RDONLY | O_CLOEXEC)).get(), STDIN_FILENO);

  const Result<Exit> exit = PodRunner(job, rank, std::move(orders)).run();
  if (!exit) ::_exit(complain(exit.error()));
  send_news(STDOUT_FILENO, job.plan.token, {static_cast<int>(rank), *exit});
  ::_exit(0);
}

}  // namespace drover::runner::slurm
