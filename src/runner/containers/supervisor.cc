// The order of a pod's containers, and what their ends mean for the pod.

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <list>
#include <set>

#include "base/text.h"
#include "os/file.h"
#include "runner/child.h"
#include "runner/containers/containers.h"
#include "runner/containers/supervised.h"
#include "runner/containers/supervisor_signal.h"
#include "runner/pod_child.h"
#include "runner/slurm/all_signals.h"

namespace drover::runner::containers {
namespace {

using Clock = Supervised::Clock;

Fd copy_of(int fd) {
  return Fd(::fcntl(fd, F_DUPFD_CLOEXEC, 3));
}

void say(std::string_view sentence) {
  (void)os::write_all(STDERR_FILENO, formatted("drover: {}\n", sentence));
}

/// Of a container other than the main one.
std::string describe_failure(const Supervised& one) {
  const News& ending = *one.ending();
  const std::string& name = one.container().name;
  const std::string subject =
      formatted("the {}container {}", one.container().is_init ? "init " : "", quote(name));
  if (!ending.failure.empty()) return formatted("{} did not start: {}", subject, ending.failure);
  return formatted("{} {}; `drover logs --container {}` shows what it wrote", subject,
                   ending.signal == 0 ? formatted("exited with code {}", ending.exit_code)
                                      : formatted("was ended by signal {}", ending.signal),
                   name);
}

class Supervisor {
 public:
  Supervisor(const protocol::Launch& launch, std::vector<Fd> outputs, int results,
             const Reports& reports)
      : launch_(launch),
        list_(launch.setup->containers.list),
        outputs_(std::move(outputs)),
        results_(results),
        reports_(reports) {
    outputs_.resize(list_.size());
  }

  int run() {
    auto runtime = find_runtime(launch_);
    if (!runtime) {
      reports_.failed_to_start(runtime.error().message);
      return ExecFailure{}.exit_code;
    }
    runtime_ = std::move(*runtime);
    for (std::size_t i = 1; i < list_.size() && may_go_on(); ++i) {
      if (!list_[i].is_init) continue;
      const Supervised& init = start(i);
      await_all(&Supervised::is_gone);
      if (!may_go_on() || init.ending()->exit_code == 0) continue;
      reports_.failed_to_start(describe_failure(init));
      return init.ending()->exit_code;
    }
    for (std::size_t i = 1; i < list_.size() && may_go_on(); ++i) {
      if (!list_[i].is_init) start(i);
    }
    await_all([](const Supervised& one) { return one.has_started() || one.ending(); });
    if (may_go_on()) main_ = &start(0);
    await_all(&Supervised::is_gone);
    if (main_ != nullptr) return main_->ending()->exit_code;
    reports_.command_ended(128 + SIGTERM, SIGTERM);
    return 128 + SIGTERM;
  }

 private:
  bool may_go_on() {
    take_signals();
    return !is_stopping_;
  }

  Supervised& start(std::size_t index) {
    const Fd output = std::move(outputs_[index]);
    std::vector<Fd> streams(3);
    streams[0] = index == 0 ? copy_of(STDIN_FILENO) : Fd(::open("/dev/null", O_RDONLY | O_CLOEXEC));
    streams[1] = copy_of(output ? output.get() : STDOUT_FILENO);
    streams[2] = copy_of(output ? output.get() : STDERR_FILENO);
    if (index == 0 && has_post_process(launch_)) streams.push_back(copy_of(results_));
    return containers_.emplace_back(launch_, list_[index], *runtime_, std::move(streams));
  }

  template <class Condition>
  void await_all(Condition condition) {
    for (;;) {
      take_signals();
      for (Supervised& one : containers_) one.advance();
      report();
      if (std::ranges::all_of(containers_, condition)) return;
      wait_for_anything();
    }
  }

  void wait_for_anything() const {
    std::vector<pollfd> watched{{signals_.fd(), POLLIN, 0}};
    Clock::time_point due = Clock::now() + 1h;
    for (const Supervised& one : containers_) {
      one.add_watched(watched);
      due = std::min(due, one.deadline().value_or(due));
    }
    const auto timeout = std::max(std::chrono::ceil<Duration>(due - Clock::now()), 0ms);
    ::poll(watched.data(), watched.size(), static_cast<int>(timeout.count()));
  }

  void take_signals() {
    using protocol::Recipients;
    while (const auto signal = take_signal(signals_.fd())) {
      if (signal->to) {
        pass_on({.number = signal->number, .to = *signal->to});
      } else if (signal->number == SIGTERM) {
        is_stopping_ = true;
        stop_all(signal->sender != ::getppid());
      } else if (signal->number != SIGCHLD && signal->number != SIGCONT) {
        // Slurm signals every process of a step, but a container under a daemon is not among them.
        pass_on({.number = signal->number,
                 .to = is_under_slurm_ ? Recipients::All : Recipients::Command,
                 .may_be_echo = true});
      }
    }
  }

  void pass_on(const SignalOrder& order) const {
    for (const Supervised& one : containers_) {
      if (&one == main_ || order.to == protocol::Recipients::All) one.signal(order);
    }
  }

  void stop_all(bool is_from_outside) {
    for (Supervised& one : containers_) one.stop(is_from_outside || is_under_slurm_);
  }

  void report() {
    if (main_ != nullptr && main_->has_started() && !std::exchange(has_told_start_, true)) {
      reports_.started();
    }
    if (main_ != nullptr && main_->is_in_post_process() &&
        !std::exchange(has_told_post_process_, true)) {
      reports_.post_process_began();
    }
    for (const Supervised& one : containers_) {
      if (one.ending() && told_.insert(&one).second) report_end(one);
    }
    if (main_ == nullptr || !main_->ending() || main_->is_kept()) return;
    for (Supervised& one : containers_) {
      // The main one may have died of a TERM from Slurm that the others have had too.
      if (&one != main_) one.stop(is_under_slurm_);
    }
  }

  void report_end(const Supervised& one) const {
    const News& ending = *one.ending();
    if (!one.was_made() && !ending.failure.empty() && !one.runtime_output().empty()) {
      (void)os::write_all(STDERR_FILENO, formatted("{}\n", trim(one.runtime_output())));
    }
    if (&one == main_) {
      if (!ending.failure.empty()) reports_.failed_to_start(ending.failure);
      if (one.was_made() || ending.failure.empty()) {
        reports_.command_ended(ending.exit_code, ending.signal);
      }
    } else if (ending.exit_code != 0 && !one.was_stopped() && !one.container().is_init) {
      say(describe_failure(one));
    }
  }

  const protocol::Launch& launch_;
  const std::vector<protocol::Container>& list_;
  std::vector<Fd> outputs_;
  int results_;
  const Reports& reports_;
  slurm::AllSignals signals_;
  bool is_under_slurm_ = std::getenv("SLURM_JOB_ID") != nullptr;

  std::unique_ptr<Runtime> runtime_;
  std::list<Supervised> containers_;
  Supervised* main_ = nullptr;
  std::set<const Supervised*> told_;
  bool has_told_start_ = false;
  bool has_told_post_process_ = false;
  bool is_stopping_ = false;
};

}  // namespace

int supervise(const protocol::Launch& launch, std::vector<Fd> outputs, int results,
              const Reports& reports) {
  ::prctl(PR_SET_NAME, "pod-supervisor");
  return Supervisor(launch, std::move(outputs), results, reports).run();
}

}  // namespace drover::runner::containers
