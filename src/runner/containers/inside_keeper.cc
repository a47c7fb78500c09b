#include "runner/containers/inside_keeper.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <map>

#include "base/text.h"
#include "os/directories.h"
#include "os/file.h"
#include "os/process_tree.h"
#include "runner/containers/inside_program.h"
#include "runner/containers/inside_session.h"
#include "runner/recipients.h"
#include "runner/session_environment.h"
#include "runner/session_leader.h"
#include "runner/slurm/all_signals.h"
#include "runner/tool.h"

namespace drover::runner::containers {
namespace {

using Clock = std::chrono::steady_clock;

/// How far apart Slurm's copies of one signal may arrive, later and earlier.
constexpr Duration echo_time = 500ms;
constexpr Duration longest_echo_time = 5s;

/// Apptainer gives the host's HOME whatever the image, and Docker "/" to a user that it lacks.
bool has_usable_home(const std::vector<std::string>& environment) {
  const std::string home = value_in(environment, "HOME").value_or("/");
  return home != "/" && ::access(home.c_str(), W_OK) == 0 &&
         !value_in(environment, "SINGULARITY_CONTAINER");
}

class Keeper {
 public:
  Keeper(Fd lifeline, Fd entrance)
      : lifeline_(std::move(lifeline)), entrance_(std::move(entrance)) {}

  void run() {
    std::vector<Fd> streams;
    auto plan = receive_message<Plan>(lifeline_.get(), &streams);
    if (!plan) return;
    plan_ = std::move(*plan);
    if (const Result<> started = start(std::move(streams)); !started) {
      tell_end(news_of_failure(started.error()));
    }
    while (reap() || is_needed()) {
      std::array watched{pollfd{lifeline_.get(), POLLIN, 0}, pollfd{entrance_.get(), POLLIN, 0},
                         pollfd{signals_.fd(), POLLIN, 0}};
      ::poll(watched.data(), watched.size(), -1);
      listen();
      if (watched[1].revents != 0) let_in();
      if (watched[0].revents == 0) continue;
      const auto order = receive_message<SignalOrder>(lifeline_.get());
      if (!order) return;
      obey(*order);
    }
  }

 private:
  Result<> start(std::vector<Fd> streams) {
    environment_ = image_environment();
    if (!plan_.spare_home.empty() && !has_usable_home(environment_)) {
      set_variable(environment_, "HOME", plan_.spare_home);
    }
    overlay(environment_, plan_.program.environment);
    std::error_code ignored;
    if (plan_.work_dir.empty()) plan_.work_dir = std::filesystem::current_path(ignored);
    (void)os::make_directories(plan_.work_dir, 0755);
    set_variable(environment_, "PWD", plan_.work_dir);
    ::umask(static_cast<mode_t>(plan_.umask));
    if (::chdir(plan_.work_dir.c_str()) != 0) {
      return fail_errno("cannot enter the working directory " + quote(plan_.work_dir));
    }
    if (streams.size() > 3) {
      post_streams_.push_back(TRY(os::open_file("/dev/null", O_RDONLY)));
      post_streams_.push_back(std::move(streams.back()));
      post_streams_.emplace_back(::fcntl(streams[2].get(), F_DUPFD_CLOEXEC, 3));
      streams.pop_back();
    }
    if (!plan_.idles) {
      LeaderCall call{TRY(arguments_for(plan_.program)), environment_, std::move(streams),
                      plan_.pid_variable};
      offer_command(environment_, call.arguments, plan_.input_file);
      command_ = TRY(start_leader(std::move(call)));
    }
    if (command_.failure.empty()) send_message(lifeline_.get(), News{});
    return {};
  }

  Result<> start_post_process() {
    std::vector<Fd> streams = std::exchange(post_streams_, {});
    send_message(lifeline_.get(), News{.is_post_process = true});
    command_ = TRY(start_leader(
        {TRY(arguments_for({.text = plan_.post_process})), environment_, std::move(streams)}));
    return {};
  }

  [[nodiscard]] bool is_needed() const {
    return !exit_code_ || (exit_code_ != 0 && plan_.stays_after_failure && !is_stopping_);
  }

  void tell_end(const News& news) {
    exit_code_ = news.exit_code;
    send_message(lifeline_.get(), news);
  }

  /// Collects the children that have ended. False once none is left.
  bool reap() {
    for (;;) {
      int status = 0;
      const pid_t child = ::waitpid(-1, &status, WNOHANG | __WALL);
      if (child <= 0) return child == 0;
      if (child != command_.pid || exit_code_) continue;
      if (status == 0 && !post_streams_.empty() && !is_stopping_) {
        if (const Result<> started = start_post_process(); !started) {
          tell_end(news_of_failure(started.error()));
        }
        continue;
      }
      News news = news_of_end(status);
      news.failure = command_.failure;
      tell_end(news);
    }
  }

  void let_in() {
    Fd link(::accept4(entrance_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (link && ::fork() == 0) serve_session(std::move(link), environment_);
  }

  void obey(const SignalOrder& order) {
    const bool has_come = order.may_be_echo && got_itself(order.number);
    if (!order.is_stop) {
      if (has_come) return;
      for (const pid_t pid : find_recipients(order.to, exit_code_ ? 0 : command_.pid)) {
        ::kill(pid, order.number);
      }
      return;
    }
    is_stopping_ = true;
    entrance_.reset();
    if (plan_.idles && !exit_code_) tell_end({.has_ended = true});
    if (has_come) return;
    // Parents first, so that a shell cannot see its child die and go on to its next command.
    const std::vector<pid_t> pids = os::descendants_of(::getpid());
    for (const int number : {order.number, SIGCONT}) {
      for (const pid_t pid : pids) ::kill(pid, number);
    }
  }

  void listen(Duration patience = {}) {
    for (const int number : signals_.take(patience)) heard_[number] = Clock::now();
  }

  bool got_itself(int number) {
    const auto old = Clock::now() - longest_echo_time;
    std::erase_if(heard_, [&](const auto& one) { return one.second < old; });
    const auto due = Clock::now() + echo_time;
    while (!heard_.contains(number) && Clock::now() < due) {
      listen(std::chrono::ceil<Duration>(due - Clock::now()));
    }
    return heard_.erase(number) > 0;
  }

  Fd lifeline_;
  Fd entrance_;
  slurm::AllSignals signals_;
  std::map<int, Clock::time_point> heard_;
  Plan plan_;
  std::vector<std::string> environment_;
  Leader command_;
  std::vector<Fd> post_streams_;  ///< Until the postProcess starts, if there is one.
  std::optional<int> exit_code_;
  bool is_stopping_ = false;
};

}  // namespace

void keep_container(Fd lifeline, Fd entrance) {
  ::prctl(PR_SET_NAME, "pod-keeper");
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  // Out of the runtime's process group, to which that may forward signals too.
  ::setsid();
  os::set_nonblocking(entrance.get());
  Keeper(std::move(lifeline), std::move(entrance)).run();
}

}  // namespace drover::runner::containers
