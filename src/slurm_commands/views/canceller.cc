#include "slurm_commands/views/canceller.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>

#include "base/text.h"
#include "slurm_commands/messages.h"
#include "slurm_commands/steps/signal_step.h"
#include "slurm_commands/views/job_cells.h"

namespace drover::slurm_commands {
namespace {

constexpr Messages messages("scancel");

// The low bytes of Slurm's error numbers.
constexpr int denied = 210;
constexpr int not_now = 228;

std::string lead_for(const std::string& id) {
  return formatted(
      "Kill job error on job {}id {}: ", id.find('.') == std::string::npos ? "" : "step ", id);
}

}  // namespace

void Canceller::act_on(std::vector<Job> jobs, bool are_all, const std::string& step) {
  const auto is_left = [&](const Job& job) {
    const char* active = job.attempt.reason == Reason::Suspended ? "SUSPENDED" : "RUNNING";
    return !state_.empty() && state_ != (job.is_pending() ? "PENDING" : active);
  };
  const bool leaves_some = std::erase_if(jobs, is_left) > 0;
  if (jobs.empty()) return;
  const bool needs_processes = signal_ || !step.empty();
  if (needs_processes && std::ranges::all_of(jobs, &Job::is_pending)) {
    return complain(job_cells::id(jobs[0]).text, "Job can not be altered now, try again later",
                    not_now);
  }
  if (are_all && step.empty() && (!leaves_some || state_ == "PENDING")) {
    return act(jobs[0], std::to_string(jobs[0].workload->id), step);
  }
  // Those that wait go first, or they would start in the room of the others.
  for (const bool waiting_ones : {true, false}) {
    for (const Job& job : jobs) {
      if (job.is_pending() != waiting_ones || (waiting_ones && needs_processes)) continue;
      for (const Job& run : job.single_runs()) act(run, run.reference(), step);
    }
  }
}

void Canceller::report_absent(const JobId& id, bool is_known) {
  if (signal_ || !id.step.empty()) {
    if (!arguments_.has("quiet")) complain(id.text, "Invalid job id specified", 1);
  } else if (arguments_.has("verbose")) {
    messages.say("Terminating job " + id.text);
    complain(id.text,
             is_known ? "Job/step already completing or completed" : "Invalid job id specified", 0);
  }
}

void Canceller::complain(const std::string& id, std::string_view words, int code) {
  messages.error(formatted("{}{}", lead_for(id), words));
  status_ = std::max(status_, code);
}

bool Canceller::is_confirmed(const Job& job, const std::string& id) const {
  while (arguments_.has("interactive")) {
    print(formatted("{} job_id={} name={} partition={} [y/n]? ", signal_ ? "Signal" : "Cancel", id,
                    printable(job.workload->name), job.attempt.queue));
    std::array<char, 64> answer{};
    if (std::fgets(answer.data(), answer.size(), stdin) == nullptr) return false;
    if (answer[0] == 'y' || answer[0] == 'Y') break;
    if (answer[0] == 'n' || answer[0] == 'N') return false;
  }
  return true;
}

Result<> Canceller::request(const std::string& reference, const std::string& step) {
  if (const auto number = parse_integer(step)) {
    return signal_step(client_, reference, *number, signal_.value_or(SIGKILL));
  }
  if (!step.empty() && step != "batch") return fail(ErrorCode::NotFound, "");
  if (!signal_) {
    TRY(state_ == "PENDING" ? client_.stop_waiting(reference) : client_.stop(reference));
    return {};
  }
  SignalTarget to = SignalTarget::steps;
  if (arguments_.has("batch") || step == "batch") to = SignalTarget::command;
  if (arguments_.has("full")) to = SignalTarget::all;
  TRY(client_.signal(reference, std::to_string(*signal_), to));
  return {};
}

void Canceller::act(const Job& job, const std::string& reference, const std::string& step) {
  const std::string id = step.empty() ? reference : formatted("{}.{}", reference, step);
  if (!is_confirmed(job, id)) return;
  if (arguments_.has("verbose")) {
    const char* kind = step.empty() ? "job" : "step";
    messages.say(signal_ ? formatted("Signal {} to {} {}", *signal_, kind, id)
                         : formatted("Terminating {} {}", kind, id));
  }
  const Result<> outcome = request(reference, step);
  if (outcome) return;
  messages.failure("scancel: error: " + lead_for(id), outcome.error());
  status_ = std::max(status_, outcome.error().code == ErrorCode::Forbidden ? denied : 1);
}

}  // namespace drover::slurm_commands
