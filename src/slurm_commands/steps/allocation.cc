#include "slurm_commands/steps/allocation.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>

#include "os/file.h"
#include "slurm_commands/steps/command_line.h"

namespace drover::slurm_commands::steps {
namespace {

using Clock = std::chrono::steady_clock;

constexpr Duration shortest_pause = 2ms;
constexpr Duration longest_pause = 500ms;
constexpr Duration time_to_end = 3s;

/// Cancels the job once `lifeline` closes with nothing written.
[[noreturn]] void watch(int lifeline, client::Address address, const std::string& id) {
  ::setsid();
  if (const auto nothing = os::open_file("/dev/null", O_RDWR)) {
    for (const int fd : {0, 1, 2}) ::dup2(nothing->get(), fd);
  }
  os::close_all_but({lifeline});
  std::array<char, 1> buffer;
  if (os::read_some(lifeline, buffer).value_or("").empty()) {
    (void)client::Client(std::move(address)).stop(id);
  }
  ::_exit(0);
}

}  // namespace

bool asks_to_end(int signal) {
  return signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT;
}

Result<> Allocation::draft(const Arguments& given, const std::string& name, bool tethered,
                           JobDraft& job) {
  job.options = TRY(job_options(given));
  WorkloadSpec& spec = job.file.spec;
  spec.name = name;
  spec.command.arguments =
      tethered ? Words{"drover", "srun", holder_mode} : Words{"sleep", "infinity"};
  TRY(apply_options(job));
  spec.streams = {};
  spec.retries.reset();
  spec.batch->interactive = true;
  spec.batch->requeue = false;
  if (!given.operands.empty()) spec.batch->script_path = given.operands[0];
  return {};
}

Allocation::Allocation(client::Client& client, std::int64_t id)
    : client_(client), id_(std::to_string(id)) {
  // Without a watchdog, the job still ends once it runs and nobody tethers it.
  auto pipe = os::make_pipe();
  if (!pipe) return;
  watchdog_ = ::fork();
  if (watchdog_ == 0) watch(pipe->read.get(), client.address(), id_);
  lifeline_ = std::move(pipe->write);
}

Allocation::~Allocation() {
  if (is_revoked_) {
    // One that was preempted or restarted would run again, for nobody.
    const auto job = client_.wait(id_, time_to_end);
    is_settled_ = job && job->value.attempt == 1 && job->value.phase != Phase::Pending &&
                  job->value.reason != Reason::Preempted;
  }
  if (!is_settled_ && client_.stop(id_)) await_end();
  if (watchdog_ <= 0) return;
  (void)os::write_all(lifeline_.get(), "x");
  ::waitpid(watchdog_, nullptr, 0);
}

Result<Allocation::Start> Allocation::await_start(
    os::HeldSignals& signals, std::optional<Duration> patience,
    const std::function<void(const WorkloadReport&)>& on_queued) {
  const auto began = Clock::now();
  bool is_queued = false;
  for (Duration pause = shortest_pause;; pause = std::min(pause * 3 / 2, longest_pause)) {
    const auto job = client_.get(id_);
    if (!job && job.error().code != ErrorCode::Unavailable) return fail(job.error());
    if (job) {
      const WorkloadReport& report = job->value;
      last_message_ = report.message;
      if (report.phase == Phase::Running) return Start::running;
      const bool is_held = report.reason == Reason::Held;
      if (has_ended(report.phase) && !is_held) return Start::revoked;
      const bool waits = is_held || (report.phase == Phase::Pending && report.reason);
      if (waits && patience && Clock::now() - began >= *patience) return Start::too_late;
      if (waits && !std::exchange(is_queued, true)) on_queued(report);
    }
    pollfd watched{signals.fd(), POLLIN, 0};
    ::poll(&watched, 1, static_cast<int>(pause.count()));
    while (const auto signal = signals.take()) {
      if (asks_to_end(signal->number)) return Start::interrupted;
    }
  }
}

Result<Job> Allocation::tether() {
  Job job = TRY(Job::reach(client_, id_));
  TRY(job.ask(frame::tether));
  return job;
}

void Allocation::release(Job& job, int wait_status) {
  is_settled_ = job.ask(frame::verdict, std::to_string(wait_status)).has_value();
  job.leave();
  if (is_settled_) await_end();
}

void Allocation::leave() {
  is_settled_ = true;
}

void Allocation::await_end() {
  (void)client_.wait(id_, time_to_end);
}

}  // namespace drover::slurm_commands::steps
