#include "runner/runner.h"

#include <sys/socket.h>

#include <algorithm>
#include <csignal>

#include "base/exec_stream.h"
#include "base/mapping.h"
#include "os/machine.h"
#include "protocol/records.h"
#include "runner/exec_session.h"

namespace drover::runner {
namespace {

namespace frame = protocol::frame;

/// A server that is there commits an exit sooner than this, and the record is then never needed.
constexpr Duration sync_delay = 200ms;
constexpr Duration stop_file_interval = 1s;

/// For so long, a server may have a sample only in its memory.
constexpr Duration unstored_time = 2min;

os::CgroupPlan plan_for(const protocol::Limits& limits) {
  return {.members_parent = limits.members_parent,
          .memory_parent = limits.memory_parent,
          .cpu_parent = limits.cpu_parent,
          .devices_parent = limits.devices_parent,
          .cpus = limits.cpus,
          .memory = limits.memory,
          .denied_gpus = limits.denied_gpus,
          .accounting_parent = limits.accounting_parent};
}

}  // namespace

Runner::Runner(std::string base, Fd records, Fd listener)
    : base_(std::move(base)),
      records_(std::move(records)),
      listener_(std::move(listener)),
      signals_{SIGCHLD, SIGTERM},
      host_(os::host_name()),
      boot_(os::boot_id()) {
  os::set_nonblocking(listener_.get());
}

void Runner::run() {
  accept_connections();  // The server connected before it started this process.
  while (is_needed()) {
    wait_for_anything();
    while (const auto number = signals_.take()) is_terminated_ |= number == SIGTERM;
    connections_.remove_if([&](Connection& connection) { return !serve(connection); });
    if (pod_) follow_pod();
  }
  if (pod_) {
    ::fdatasync(records_.get());
    leave_samples();
  } else {
    protocol::remove_runner_files(base_);
  }
}

bool Runner::is_needed() const {
  if (pod_ && !state_.exit) return true;
  if (is_terminated_) return false;
  return !connections_.empty() || sync_due_;
}

void Runner::wait_for_anything() {
  std::vector<pollfd> watched{{listener_.get(), POLLIN, 0}, {signals_.fd(), POLLIN, 0}};
  for (const Connection& connection : connections_) {
    const int events = POLLIN | (connection.channel.unsent() > 0 ? POLLOUT : 0);
    watched.push_back({connection.channel.fd(), static_cast<short>(events), 0});
  }
  Clock::time_point due = Clock::now() + 1h;
  if (pod_) {
    pod_->add_watched(watched);
    due = std::min({due, pod_->deadline().value_or(due), sync_due_.value_or(due)});
    if (server() == nullptr) due = std::min(due, stop_file_due_);
  }
  const auto timeout = std::max(std::chrono::ceil<Duration>(due - Clock::now()), 0ms);
  ::poll(watched.data(), watched.size(), static_cast<int>(timeout.count()));
  if (watched[0].revents != 0) accept_connections();
}

void Runner::accept_connections() {
  while (Fd socket{::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
    connections_.push_back({os::Channel(std::move(socket)), ++connection_count_});
  }
}

/// False when the connection is finished with.
bool Runner::serve(Connection& connection) {
  connection.channel.flush();
  const bool is_open = connection.channel.receive();
  while (const auto next = connection.channel.next()) {
    if (connection.number == server_number_) {
      obey(*next);
    } else if (next->channel == frame::control && connection.number > server_number_) {
      // From here on, nothing that an earlier server sent is obeyed. So what the new one hears now
      // stays true: a pod that is not claimed yet will not be claimed behind its back.
      server_number_ = connection.number;
      samples_.rewind();
      report();
    } else {
      if (next->channel == frame::exec) start_exec(connection.channel, next->payload);
      return false;
    }
  }
  return is_open;
}

void Runner::obey(const Frame& order) {
  const bool is_for_pod = pod_ && pod_->launch().key == order.payload;
  if (order.channel == frame::launch) {
    const Result<> launched = launch(order.payload);
    if (!launched) server()->channel.send(frame::refusal, launched.error().message);
  } else if (order.channel == frame::stop && is_for_pod) {
    pod_->stop(protocol::Cause::Stopped);
  } else if (order.channel == frame::signal) {
    const auto signal = from_own_json<protocol::Signal>(order.payload);
    if (signal && pod_ && pod_->launch().key == signal->key) pod_->signal(*signal);
  } else if (order.channel == frame::release && is_for_pod && state_.exit) {
    pod_.reset();
    state_ = {};
    samples_ = sampling::Backlog();
    sync_due_.reset();
  }
}

Result<> Runner::launch(std::string_view json) {
  if (pod_ || is_terminated_) return fail(ErrorCode::Conflict, "the runner is busy");
  auto launch = TRY(from_own_json<protocol::Launch>(json));
  os::CgroupPlan plan = plan_for(launch.limits);
  plan.has_inner_cgroups = launch.setup.has_value();
  if (!cgroup_ || !cgroup_->is_reusable_for(plan)) {
    cgroup_.reset();
    const std::string name = base_.substr(base_.rfind('/') + 1);
    cgroup_.emplace(
        TRY(os::Cgroup::create(plan, formatted("drover-{}-{}", name, ++cgroup_count_))));
  }
  protocol::Claim claim{.key = launch.key,
                        .host = host_,
                        .boot = boot_,
                        .runner_pid = ::getpid(),
                        .started_at = now(),
                        .grace_period = launch.grace_period,
                        .cgroups = cgroup_->directories(),
                        .script_path = launch.script_path,
                        .private_dir = launch.setup ? launch.setup->private_dir : ""};
  auto pod = TRY(Pod::prepare(std::move(launch), *cgroup_));
  // Not synced: only a reboot can lose the claim, and after one the server starts nothing again.
  TRY(protocol::write_record(records_.get(), claim));
  state_ = {.claim = std::move(claim)};
  samples_ = sampling::Backlog(unstored_time);
  pod_ = std::move(pod);
  pod_->start();
  return {};
}

void Runner::start_exec(os::Channel& client, std::string_view key) {
  std::string refusal = "the pod is not running";
  if (pod_ && pod_->launch().key == key && pod_->accepts_exec()) {
    const pid_t child = ::fork();
    if (child == 0) serve_exec(std::move(client), pod_->launch(), *cgroup_);
    if (child > 0) return;
    refusal = fail_errno("cannot start a process").value().message;
  }
  client.send(exec_stream::end, to_json(exec_stream::ExecEnd{1, refusal}));
}

/// One caller at a time, so that a stream of them cannot hold up a stop.
void Runner::answer_door() {
  if (pod_->door() < 0) return;
  if (Fd socket{::accept4(pod_->door(), nullptr, nullptr, SOCK_CLOEXEC)}) {
    os::Channel client(std::move(socket));
    start_exec(client, pod_->launch().key);
  }
}

void Runner::follow_pod() {
  if (server() == nullptr && Clock::now() >= stop_file_due_) {
    stop_file_due_ = Clock::now() + stop_file_interval;
    if (os::exists(protocol::stop_path(base_))) pod_->stop(protocol::Cause::Stopped);
  }
  if (is_terminated_) pod_->stop(protocol::Cause::Terminated);
  pod_->advance();
  answer_door();
  for (protocol::Sample& sample : pod_->take_samples()) samples_.add(std::move(sample));
  if (Connection* connection = server(); connection && connection->channel.unsent() == 0) {
    send_samples(connection->channel);
  }

  bool has_news = state_.pid != pod_->pid();
  state_.pid = pod_->pid();
  if (auto progress = pod_->take_progress()) {
    state_.progress = std::move(progress);
    has_news = true;
  }
  if (!state_.exit && pod_->exit() != nullptr) {
    state_.exit = *pod_->exit();
    (void)protocol::write_record(records_.get(), *state_.exit);
    sync_due_ = Clock::now() + sync_delay;
    has_news = true;
  }
  if (has_news) report();

  if (sync_due_ && (Clock::now() >= *sync_due_ || server() == nullptr)) {
    // If the record cannot be stored, this process stays, and tells the next server itself.
    const bool is_stored =
        protocol::write_record(records_.get(), *state_.exit) && ::fdatasync(records_.get()) == 0;
    sync_due_ = is_stored ? std::nullopt : std::optional(Clock::now() + 1s);
  }
}

void Runner::report() {
  Connection* connection = server();
  if (connection == nullptr) return;
  send_samples(connection->channel);  // First, since after an exit they would be too late.
  connection->channel.send(frame::state, to_json(state_));
}

void Runner::send_samples(os::Channel& channel) {
  for (const protocol::Sample& sample : samples_.take()) {
    channel.send(frame::sample, to_json(sample));
  }
}

/// For the next server, which finds only this runner's files.
void Runner::leave_samples() {
  samples_.rewind();
  if (samples_.size() == 0) return;
  (void)os::replace_file(protocol::backlog_path(base_), to_json(samples_.take()), 0600);
}

Runner::Connection* Runner::server() {
  const auto found = std::ranges::find(connections_, server_number_, &Connection::number);
  return found == connections_.end() ? nullptr : &*found;
}

}  // namespace drover::runner
