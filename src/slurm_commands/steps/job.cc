#include "slurm_commands/steps/job.h"

#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <thread>

#include "base/unix_socket.h"
#include "model/host_list.h"
#include "os/file.h"
#include "slurm_commands/messages.h"
#include "slurm_commands/steps/signal_step.h"
#include "slurm_commands/steps/variables.h"

namespace drover::slurm_commands::steps {
namespace {

/// A pod's socket may appear after the first pod's script has begun.
constexpr Duration longest_start = 30s;

/// From then on it refuses callers only for a moment, unless its pod has ended.
constexpr Duration longest_opening = 1s;

Failure job_is_ending(std::string why) {
  return fail(ErrorCode::Conflict, "Job/step already completing or completed", std::move(why));
}

std::string socket_of(const std::string& directory, const std::string& node) {
  return formatted("{}/{}.sock", directory, node);
}

Result<Fd> knock(const std::string& path) {
  constexpr Duration pause = 5ms;
  for (Duration waited{}, refused{};; waited += pause) {
    Result<Fd> stream = connect_unix(path);
    if (stream) return stream;
    if (os::exists(path)) refused += pause;
    if (!os::exists(os::parent_of(path)) || waited > longest_start || refused > longest_opening) {
      return job_is_ending(stream.error().message);
    }
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace

Result<Job> Job::enter(const Environment& variables) {
  Job job;
  job.directory_ = text_of(variables, "DROVER_JOB_DIR");
  const auto names = TRY(expand_host_list(text_of(variables, "SLURM_JOB_NODELIST")));
  if (names.empty()) return fail(ErrorCode::Invalid, "SLURM_JOB_NODELIST names no node");
  TRY(job.greet(names[0]));
  return job;
}

Result<Job> Job::reach(client::Client& client, const std::string& reference) {
  Job job;
  job.client_ = &client;
  job.reference_ = reference;
  TRY(job.greet(""));
  const std::string directory = text_of(job.variables_, "DROVER_JOB_DIR");
  const std::string node = job.nodes_[0].name;
  if (!client.address().socket.empty() && ::access(socket_of(directory, node).c_str(), W_OK) == 0) {
    job.directory_ = directory;
    TRY(job.greet(node));
  }
  return job;
}

Result<Job> Job::visit(client::Client& client, const std::string& reference) {
  const auto report = client.get(reference);
  if (report && report->value.engine == EngineKind::slurm) {
    return fail(ErrorCode::Unsupported, "it is on a Slurm pool, where the steps are Slurm's own",
                formatted("use Slurm's own commands with its id there, {}; or `drover exec`",
                          report->value.engine_id.value_or("once it has one")));
  }
  return reach(client, reference);
}

Result<> Job::greet(const std::string& node) {
  keeper_ = TRY(open(node, keeper_mode));
  const std::optional<Frame> greeting = TRY(await());
  variables_ = TRY(from_own_json<Environment>(greeting.value_or(Frame{}).payload));
  nodes_ = TRY(nodes_of_job(variables_));
  return {};
}

std::string Job::id() const {
  return text_of(variables_, "SLURM_JOB_ID");
}

Result<std::unique_ptr<Link>> Job::open(const std::string& node, const char* mode) {
  if (is_near())
    return std::make_unique<Link>(TRY(knock(socket_of(directory_, node))), nullptr, mode);
  auto relay = TRY(client_->open_exec(reference_, node));
  Fd stream = TRY(relay->open());
  return std::make_unique<Link>(std::move(stream), std::move(relay), mode);
}

Result<std::optional<Frame>> Job::await(const os::HeldSignals* signals,
                                        std::optional<TimePoint> deadline) {
  for (;;) {
    while (std::optional<Frame> reply = keeper_->next()) {
      switch (reply->channel) {
        case frame::refusal: return fail(read_refusal(reply->payload));
        case frame::error_output: print_to_errors(reply->payload); break;
        case frame::stopping:
        case frame::order: break;
        default: return reply;
      }
    }
    if (keeper_->has_ended()) return job_is_ending("the job is ending, or is out of reach");
    std::array watched{keeper_->watched(),
                       pollfd{signals == nullptr ? -1 : signals->fd(), POLLIN, 0}};
    const Duration left = deadline ? std::max(*deadline - now(), 0ms) : -1ms;
    const int ready = ::poll(watched.data(), watched.size(), static_cast<int>(left.count()));
    if (ready == 0 || watched[1].revents != 0) return std::nullopt;
    keeper_->exchange();
  }
}

Result<> Job::ask(char request, std::string_view payload) {
  keeper_->send(request, payload);
  TRY(await());
  return {};
}

bool Job::is_runner(pid_t process) const {
  if (!is_near()) return false;
  // A socket tells who listens on it, even where /proc hides other people's processes.
  const std::string own = text_of(formats::own_environment(), "SLURMD_NODENAME");
  const Result<Fd> door = connect_unix(socket_of(directory_, own));
  ucred listener{};
  socklen_t size = sizeof listener;
  return door && ::getsockopt(door->get(), SOL_SOCKET, SO_PEERCRED, &listener, &size) == 0 &&
         listener.pid == process;
}

}  // namespace drover::slurm_commands::steps

namespace drover::slurm_commands {

Result<> signal_step(client::Client& client, const std::string& job, std::int64_t step,
                     int signal) {
  steps::Job running = TRY(steps::Job::visit(client, job));
  return running.ask(steps::frame::signal_step, to_json(steps::StepSignal{step, signal}));
}

}  // namespace drover::slurm_commands
