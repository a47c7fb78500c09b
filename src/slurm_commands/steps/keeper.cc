// The two processes in a job's first pod that work on its books.

#include <sys/prctl.h>
#include <sys/wait.h>

#include <thread>

#include "base/text.h"
#include "os/held_signals.h"
#include "os/process_tree.h"
#include "slurm_commands/messages.h"
#include "slurm_commands/steps/books.h"
#include "slurm_commands/steps/uplink.h"
#include "slurm_commands/steps/variables.h"

namespace drover::slurm_commands::steps {
namespace {

constexpr Duration shortest_pause = 5ms;
constexpr Duration longest_pause = 500ms;

/// How long an allocation waits for its client to come, or to come back.
constexpr Duration longest_absence = 60s;

class Keeper {
 public:
  Keeper(Uplink& srun, Books books, Environment variables)
      : srun_(srun), books_(std::move(books)), variables_(std::move(variables)) {}

  void run() {
    std::erase_if(variables_, [](const auto& variable) {
      const std::string& name = variable.first;
      return !name.starts_with("SLURM") && !name.starts_with("DROVER_JOB_") &&
             name != "DROVER_HOME";
    });
    srun_.send(frame::greeting, to_json(variables_));
    while (!is_stopping_ || books_.has_step()) {
      std::vector<pollfd> watched{{signals_.fd(), POLLIN, 0}};
      srun_.add_watched(watched);
      ::poll(watched.data(), watched.size(), waiting_ ? static_cast<int>(pause_.count()) : -1);
      if (!srun_.exchange()) return;
      take_signals();
      while (const auto request = srun_.next()) {
        if (const Result<> obeyed = obey(*request); !obeyed) srun_.refuse(obeyed.error());
      }
      if (waiting_ && !is_stopping_) try_booking();
    }
  }

 private:
  void take_signals() {
    while (const auto signal = signals_.take()) {
      if (signal->value) {
        srun_.send(frame::order, std::to_string(*signal->value));
      } else if (signal->number != SIGRTMIN && !std::exchange(is_stopping_, true)) {
        srun_.send(frame::stopping);
      }
    }
  }

  Result<> obey(const Frame& request) {
    switch (request.channel) {
      case frame::book: waiting_ = TRY(from_own_json<Booking>(request.payload)); return {};
      case frame::finish: TRY(books_.finish(TRY(from_own_json<Standing>(request.payload)))); break;
      case frame::tether: TRY(books_.tether()); break;
      case frame::verdict:
        TRY(books_.give_verdict(TRY(from_own_json<int>(request.payload))));
        break;
      case frame::signal_step: TRY(pass_on(TRY(from_own_json<StepSignal>(request.payload)))); break;
      default: return fail(ErrorCode::Unsupported, "the job's srun is of another version");
    }
    srun_.send(frame::done);
    return {};
  }

  Result<> pass_on(const StepSignal& signal) {
    const std::optional<pid_t> keeper = books_.keeper_of(signal.step);
    if (keeper > 0 && ::sigqueue(*keeper, SIGRTMIN, {.sival_int = signal.number}) == 0) return {};
    return fail(ErrorCode::NotFound, formatted("step {} is not running", signal.step));
  }

  void try_booking() {
    const auto grant = nodes_of_job(variables_).and_then([&](const std::vector<JobNode>& job) {
      return books_.book(*waiting_, job);
    });
    if (grant && !*grant) {
      if (pause_ == 0ms) srun_.send(frame::busy);
      pause_ = std::clamp(pause_ * 5 / 4, shortest_pause, longest_pause);
      return;
    }
    waiting_.reset();
    if (grant) {
      srun_.send(frame::grant, to_json(**grant));
    } else {
      srun_.refuse(grant.error());
    }
  }

  Uplink& srun_;
  Books books_;
  Environment variables_;
  os::HeldSignals signals_{SIGTERM, SIGHUP, SIGRTMIN};
  std::optional<Booking> waiting_;
  Duration pause_{};
  bool is_stopping_ = false;
};

Result<int> await_verdict() {
  Books books = TRY(Books::open(formats::own_environment()));
  for (Duration absence{}; absence < longest_absence;) {
    if (const auto status = books.verdict()) return *status;
    if (books.is_tethered()) {
      TRY(books.wait_until_untethered());
      absence = {};
      continue;
    }
    const Duration pause = std::clamp(absence / 4, shortest_pause, longest_pause);
    std::this_thread::sleep_for(pause);
    absence += pause;
  }
  return fail(ErrorCode::Unavailable, "the srun or salloc that asked for this allocation has gone");
}

}  // namespace

int run_keeper() {
  become_step_process();
  Uplink srun;
  Environment variables = formats::own_environment();
  if (auto books = Books::open(variables)) {
    Keeper(srun, std::move(*books), std::move(variables)).run();
  } else {
    srun.refuse(books.error());
  }
  srun.flush();
  return 0;
}

int run_holder() {
  sigset_t blocked;
  ::sigfillset(&blocked);
  ::sigdelset(&blocked, SIGTERM);
  ::pthread_sigmask(SIG_SETMASK, &blocked, nullptr);
  const Result<int> status = await_verdict();
  if (!status) {
    Messages("srun").error(status.error());
    return 1;
  }
  if (WIFSIGNALED(*status)) {
    ::prctl(PR_SET_DUMPABLE, 0);
    ::sigdelset(&blocked, WTERMSIG(*status));
    ::pthread_sigmask(SIG_SETMASK, &blocked, nullptr);
    (void)::raise(WTERMSIG(*status));
  }
  return os::exit_code_of(*status);
}

}  // namespace drover::slurm_commands::steps
