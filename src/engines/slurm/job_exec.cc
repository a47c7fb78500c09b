#include "engines/slurm/job_exec.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <climits>
#include <csignal>

#include "base/exec_stream.h"
#include "base/mapping.h"
#include "base/text.h"
#include "model/host_list.h"
#include "os/channel.h"
#include "os/file.h"
#include "os/process_tree.h"
#include "protocol/job.h"

namespace drover::engines::slurm {
namespace {

using Clock = std::chrono::steady_clock;

constexpr Duration time_to_start = 60s;
constexpr Duration time_to_leave = 1s;
constexpr Duration time_to_kill = 15s;
constexpr std::size_t most_waiting = 256U << 10U;
constexpr std::size_t longest_complaint = 1000;
constexpr int cannot_run = 126;

/// The client's frames go straight to srun's standard input. This passes on the frames that come
/// back, and makes the last one itself if srun does not deliver it.
class Relay {
 public:
  explicit Relay(Fd socket) : client_(std::move(socket)) {}

  void run(ExecStep step) {
    const Result<> relayed = start(std::move(step)).and_then([&] { return relay(); });
    if (!relayed) {
      client_.send(exec_stream::end,
                   to_json(exec_stream::ExecEnd{cannot_run, relayed.error().message}));
    }
    while (client_.unsent() > 0 && (await_client(POLLOUT, -1ms) & POLLOUT) != 0) client_.flush();
    ::shutdown(client_.fd(), SHUT_WR);
    end_srun();
    // A client that has not sent its first frame yet must still be able to.
    await_client(POLLRDHUP, time_to_kill);
  }

 private:
  Result<> start(ExecStep step) {
    os::Pipe output = TRY(os::make_pipe());
    os::Pipe errors = TRY(os::make_pipe());
    srun_ = ::fork();
    if (srun_ < 0) return fail_errno("cannot start a process");
    if (srun_ == 0) {
      ::dup2(client_.fd(), STDIN_FILENO);
      ::dup2(output.write.get(), STDOUT_FILENO);
      ::dup2(errors.write.get(), STDERR_FILENO);
      os::reset_signals();
      const auto arguments = os::pointers_to(step.arguments);
      ::execve(arguments[0], arguments.data(), os::pointers_to(step.environment).data());
      (void)os::write_all(STDERR_FILENO, fail_errno("cannot run srun").value().message);
      ::_exit(cannot_run);
    }
    output_ = std::move(output.read);
    errors_ = std::move(errors.read);
    return {};
  }

  /// Succeeds once the last frame is on its way, or the client has gone.
  Result<> relay() {
    const auto start_due = Clock::now() + time_to_start;
    while (output_ || errors_) {
      const int for_client = POLLRDHUP | (client_.unsent() > 0 ? POLLOUT : 0);
      std::array watched{pollfd{client_.fd(), static_cast<short>(for_client), 0},
                         pollfd{client_.unsent() < most_waiting ? output_.get() : -1, POLLIN, 0},
                         pollfd{errors_.get(), POLLIN, 0}};
      ::poll(watched.data(), watched.size(), is_greeted_ ? -1 : 1000);
      if ((watched[0].revents & (POLLRDHUP | POLLHUP)) != 0) return {};
      client_.flush();
      if (watched[2].revents != 0) complaint_ += read_from(errors_);
      if (complaint_.size() > longest_complaint) complaint_.resize(longest_complaint);
      if (watched[1].revents != 0 && TRY(pass_on(read_from(output_)))) return {};
      if (!is_greeted_ && Clock::now() > start_due) {
        return failure("Slurm started no step within " + format_duration(time_to_start));
      }
    }
    return failure(is_greeted_ ? "Slurm ended the step" : "Slurm started no step");
  }

  /// True after the last frame.
  Result<bool> pass_on(std::string bytes) {
    if (!is_greeted_) {
      preamble_ += bytes;
      const std::size_t size = protocol::exec_greeting.size();
      const std::size_t at = preamble_.find(protocol::exec_greeting);
      is_greeted_ = at != std::string::npos;
      bytes = is_greeted_ ? preamble_.substr(at + size) : "";
      preamble_.erase(0, preamble_.size() - std::min(size, preamble_.size()));
    }
    frames_.feed(bytes);
    while (const auto frame = TRY(frames_.next())) {
      client_.send(frame->channel, frame->payload);
      if (frame->channel == exec_stream::end) return true;
    }
    return false;
  }

  static std::string read_from(Fd& source) {
    std::array<char, 64U << 10U> buffer;
    const std::string_view bytes = os::read_some(source.get(), buffer).value_or("");
    if (bytes.empty()) source.reset();
    return std::string(bytes);
  }

  [[nodiscard]] Failure failure(std::string message) const {
    const char* separator = ": ";
    for (const std::string_view line : split(complaint_, '\n')) {
      if (!trim(line).empty()) message += std::exchange(separator, "; ") + printable(trim(line));
    }
    return fail(ErrorCode::Unavailable, std::move(message));
  }

  /// What happened; only POLLHUP if the client has closed its end.
  int await_client(short events, Duration patience) {
    pollfd watched{client_.fd(), events, 0};
    ::poll(&watched, 1, static_cast<int>(patience.count()));
    return (watched.revents & POLLHUP) != 0 ? POLLHUP : watched.revents;
  }

  /// The step ends by itself with its input, unless that is stuck behind what nobody reads.
  void end_srun() {
    if (srun_ < 0 || await_srun(time_to_leave)) return;
    ::kill(srun_, SIGTERM);
    if (!await_srun(time_to_kill)) ::kill(srun_, SIGKILL);
  }

  bool await_srun(Duration patience) {
    for (const auto due = Clock::now() + patience; Clock::now() < due;) {
      if (::waitpid(srun_, nullptr, WNOHANG) != 0) return true;
      std::array watched{pollfd{output_.get(), POLLIN, 0}, pollfd{errors_.get(), POLLIN, 0}};
      ::poll(watched.data(), watched.size(), 50);
      if (watched[0].revents != 0) read_from(output_);
      if (watched[1].revents != 0) read_from(errors_);
    }
    return false;
  }

  os::Channel client_;
  pid_t srun_ = -1;
  Fd output_;
  Fd errors_;
  std::string preamble_;
  bool is_greeted_ = false;
  FrameReader frames_;
  std::string complaint_;
};

/// In a list such as "gpu:a100:2(IDX:0,3),gpu:1(IDX:4),mps:50".
std::int64_t gpus_in(std::string_view gres) {
  std::int64_t count = 0;
  for (const std::string_view item : split(gres, ',')) {
    if (!item.starts_with("gpu:")) continue;
    const auto number = parse_integer(split(item.substr(0, item.find('(')), ':').back());
    count += std::clamp<std::int64_t>(number.value_or(0), 0, INT_MAX);
  }
  return count;
}

}  // namespace

std::optional<std::string> option_for_gpus(std::string_view details, const std::string& node) {
  constexpr std::string_view nodes_key = "Nodes=";
  constexpr std::string_view gres_key = " GRES=";
  for (const std::string_view indented : split(details, '\n')) {
    const std::string_view line = trim(indented);
    const std::size_t gres = line.find(gres_key);
    if (!line.starts_with(nodes_key) || gres == std::string_view::npos) continue;
    const auto nodes = expand_host_list(split(line.substr(nodes_key.size()), ' ')[0]);
    if (!nodes || std::ranges::count(*nodes, node) == 0) continue;
    return formatted("--gpus={}", gpus_in(line.substr(gres + gres_key.size())));
  }
  return std::nullopt;
}

Result<os::Parcel> start_exec_step(const os::Parcel& request) {
  ExecStep step = TRY(from_own_json<ExecStep>(request.bytes));
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return fail_errno("cannot make a socket");
  }
  Fd stream(ends[0]);
  Fd own(ends[1]);
  const pid_t child = ::fork();
  if (child < 0) return fail_errno("cannot start a process");
  if (child > 0) return os::Parcel::of(std::move(stream));

  ::setsid();
  ::prctl(PR_SET_NAME, "pod-exec");
  os::close_all_but({own.get()});
  std::signal(SIGCHLD, SIG_DFL);
  Relay(std::move(own)).run(std::move(step));
  ::_exit(0);
}

}  // namespace drover::engines::slurm
