// The first process of a pod's main container.

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include <algorithm>
#include <csignal>
#include <thread>
#include <utility>

#include "base/exec_stream.h"
#include "base/mapping.h"
#include "base/path_rules.h"
#include "base/text.h"
#include "os/signals.h"
#include "runner/containers/inside_program.h"
#include "runner/containers/supervisor_signal.h"
#include "runner/exec_session.h"
#include "runner/kubernetes/container.h"
#include "runner/kubernetes/container_output.h"
#include "runner/kubernetes/mpi.h"
#include "runner/kubernetes/output_offer.h"
#include "runner/kubernetes/parts.h"
#include "runner/kubernetes/sample_feed.h"
#include "runner/pod.h"
#include "runner/tool.h"

namespace drover::runner::kubernetes {
namespace {

constexpr Duration dismissal_interval = 20ms;

/// After the grace period. The kubelet's KILL comes a little later.
constexpr Duration time_for_last_outputs = 3s;

/// Removes what earlier containers of this pod left. Says how many there have been.
Result<std::int64_t> clear_earlier_runs(const protocol::Launch& launch) {
  const Fd marks = TRY(os::open_file(private_path("started"), O_WRONLY | O_CREAT));
  const std::int64_t earlier = TRY(os::size_of(marks.get()));
  // Its length takes no room on a full disk.
  if (::ftruncate(marks.get(), earlier + 1) != 0) return fail_errno("cannot note the start");
  if (earlier == 0) return earlier;
  ::unlink(std::string(contract::checkpoint_file).c_str());
  ::unlink(private_path(reader_name).c_str());
  if (launch.setup) TRY(os::remove_tree(launch.setup->private_dir));
  return earlier;
}

Result<std::vector<std::string>> arguments_of(const contract::RolePlan& plan,
                                              std::vector<std::string> command) {
  if (plan.idles) return std::vector<std::string>();
  if (command.empty()) command = plan.launch.arguments;
  if (command.empty()) return fail(ErrorCode::Invalid, "the pod was given no command");
  if (plan.command_is_text) command = TRY(containers::arguments_for({.text = command.front()}));
  return command;
}

Result<protocol::Launch> launch_of(const contract::RolePlan& plan,
                                   std::vector<std::string> command) {
  const std::size_t rank = own_rank();
  protocol::Launch launch = launch_here(plan.launch);
  launch.arguments = TRY(arguments_of(plan, std::move(command)));
  (void)make_work_dir();
  set_variable(launch.environment, "PWD", launch.work_dir);
  if (std::optional<protocol::RunPlan>& run = launch.run) {
    run->is_laid_out = true;
    run->files.clear();
    run->start_in = std::exchange(launch.work_dir, plan.run_dir);
  }
  if (const auto home = value_in(launch.environment, "HOME");
      home && is_plain_path(*home) && lies_within(*home, contract::own_dir)) {
    (void)os::make_directory(*home, 0755);
  }

  // Kubernetes has done these.
  launch.secrets_path.clear();
  launch.host_name.clear();
  if (launch.setup) {
    launch.setup->sources.clear();
    launch.setup->time_limit = 1h;
  }
  launch.log_path = "/dev/null";
  launch.door_path = private_path(door_name);
  if (rank > 0) launch.idle_time.reset();
  // The copy is made along with the directory, wherever the command begins.
  launch.make_work_dir = rank == 0 && !launch.log_copy.empty() &&
                         os::open_file(launch.work_dir, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  launch.log_copy = formatted("{}/{}", contract::work_dir, launch.log_copy);
  if (rank < plan.redirections.size()) launch.redirections = plan.redirections[rank];
  if (plan.idles) launch.redirections = {};
  if (const std::int64_t earlier = TRY(clear_earlier_runs(launch)); earlier > 0) {
    launch.redirections.append = true;
    const auto first = parse_integer(value_in(launch.environment, "DROVER_ATTEMPT").value_or(""));
    if (first) set_variable(launch.environment, "DROVER_ATTEMPT", std::to_string(*first + earlier));
  }
  if (!plan.slots.empty()) TRY(prepare_for_mpi(plan, launch));
  return launch;
}

class MainContainer {
 public:
  Result<> start(const contract::RolePlan& plan, std::vector<std::string> command) {
    publish({});
    pod_ = TRY(Pod::prepare(TRY(launch_of(plan, std::move(command))), cgroup_));
    if (plan.hosts.size() > 1 && !plan.mpi_key.empty()) TRY(mpi_door_.open(plan));
    pod_->echo_to([this](std::string_view bytes) { output_.write(bytes); });
    pod_->subject() = sampling::Subject::own_container();
    if (plan.offer && std::cmp_equal(plan.offer->rank, own_rank()))
      patience_ = plan.offer->patience;
    pod_->start();
    return {};
  }

  int run() {
    while (pod_->exit() == nullptr) {
      wait_for_anything();
      while (const auto arrived = containers::take_signal(signals_.fd())) obey(*arrived);
      pod_->advance();
      if (auto samples = pod_->take_samples(); !samples.empty()) {
        shelf_.add(std::move(samples), pod_->used());
      }
      if (const auto progress = pod_->take_progress()) {
        has_begun_ = has_begun_ || progress->ready_at.has_value();
        publish(*progress);
        // Whatever ends the container now, this is what it failed of.
        if (progress->failure) record_exit(*progress->failure);
      }
      if (has_begun_) answer_doors();
    }
    record_exit(*pod_->exit());
    if (patience_ > 0s && pod_->exit()->cause != protocol::Cause::LaunchFailed) stay_for_outputs();
    shelf_.close();
    output_.await_reader();
    await_callers();
    return pod_->exit()->exit_code;
  }

 private:
  void stay_for_outputs() {
    if (const Result<> offered = offer_outputs(*pod_->exit()); !offered) {
      return complain(offered.error());
    }
    const Clock::time_point due = Clock::now() + patience_;
    while (!is_dismissed() && Clock::now() < std::min(due, must_end_at_)) {
      std::this_thread::sleep_for(dismissal_interval);
      while (const auto arrived = containers::take_signal(signals_.fd())) obey(*arrived);
    }
  }

  void wait_for_anything() const {
    std::vector<pollfd> watched{{signals_.fd(), POLLIN, 0}};
    pod_->add_watched(watched);
    mpi_door_.add_watched(watched);
    const auto due =
        std::min(pod_->deadline().value_or(Clock::time_point::max()), Clock::now() + 1h);
    const auto timeout = std::max(std::chrono::ceil<Duration>(due - Clock::now()), 0ms);
    ::poll(watched.data(), watched.size(), static_cast<int>(timeout.count()));
  }

  void obey(const containers::ArrivedSignal& arrived) {
    if (arrived.number == SIGCHLD && !arrived.to) return;
    // The kubelet sends the image's STOPSIGNAL, and has no pid here. A signal from within, as of
    // `kill 1` or `pkill -f`, was meant for the command.
    const bool is_from_outside = arrived.sender == 0 || ::getpid() != 1;
    const bool is_stop =
        arrived.number == SIGTERM || arrived.number == SIGINT || arrived.number == SIGQUIT;
    if (!arrived.to && is_from_outside && is_stop) {
      const Duration left = pod_->launch().grace_period + time_for_last_outputs;
      must_end_at_ = std::min<Clock::time_point>(must_end_at_, Clock::now() + left);
      return pod_->stop(protocol::Cause::Terminated);
    }
    pod_->signal(
        {.number = arrived.number, .to = arrived.to.value_or(protocol::Recipients::Command)});
  }

  void answer_doors() {
    if (pod_->door() >= 0) let_in(Fd(::accept4(pod_->door(), nullptr, nullptr, SOCK_CLOEXEC)));
    for (Fd& caller : mpi_door_.take_proven()) let_in(std::move(caller));
  }

  void let_in(Fd caller) const {
    if (!caller) return;
    os::Channel client(std::move(caller));
    std::string refusal = "the pod is not running";
    if (pod_->accepts_exec()) {
      const pid_t child = ::fork();
      if (child == 0) serve_exec(std::move(client), pod_->launch(), cgroup_);
      if (child > 0) return;
      refusal = fail_errno("cannot start a process").value().message;
    }
    client.send(exec_stream::end, to_json(exec_stream::ExecEnd{1, refusal}));
  }

  os::Signals signals_{SIGCHLD, SIGTERM, SIGINT, SIGQUIT, SIGHUP, SIGUSR1, SIGUSR2, SIGRTMIN};
  os::Cgroup cgroup_ = os::Cgroup::of_own_container();
  std::unique_ptr<Pod> pod_;
  ContainerOutput output_;
  SampleShelf shelf_;
  MpiDoor mpi_door_;
  bool has_begun_ = false;
  Duration patience_{};  ///< Of its OutputsOffer, if it makes one.
  Clock::time_point must_end_at_ = Clock::time_point::max();
};

}  // namespace

int run_main(std::vector<std::string> command) {
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  MainContainer container;
  const Result<> started = read_plan().and_then(
      [&](const contract::RolePlan& plan) { return container.start(plan, std::move(command)); });
  if (started) return container.run();
  return give_up(started.error(), started.error().code == ErrorCode::NotFound ? 127 : 126);
}

}  // namespace drover::runner::kubernetes
