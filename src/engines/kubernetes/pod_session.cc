// An exec stream into a pod. Its first frame names the container, so only then can Kubernetes be
// asked.

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <system_error>
#include <thread>

#include "base/exec_stream.h"
#include "base/random.h"
#include "base/text.h"
#include "engines/kubernetes/pod_link.h"
#include "os/channel.h"
#include "os/file.h"

namespace drover::engines::kubernetes {
namespace {

namespace part = protocol::kubernetes::part;
using exec_stream::ExecEnd;
using exec_stream::ExecStart;

constexpr std::size_t largest_frame_of_pod = 1U << 20U;
constexpr std::size_t most_waiting = 256U << 10U;
constexpr std::size_t piece_size = 64U << 10U;
constexpr int cannot_start = 126;

class Session {
 public:
  Session(SharedClient client, PodName pod, Fd caller)
      : client_(std::move(client)), pod_(std::move(pod)), caller_(std::move(caller)) {}

  void run() {
    Result<Fd> stream =
        await_start().and_then([&](ExecStart start) { return enter(std::move(start)); });
    if (stream) {
      os::Channel pod(std::move(*stream));
      relay(pod);
    } else {
      end_with(cannot_start, stream.error());
    }
    while (caller_.unsent() > 0) {
      pollfd watched{caller_.fd(), POLLOUT, 0};
      ::poll(&watched, 1, -1);
      caller_.flush();
    }
    ::shutdown(caller_.fd(), SHUT_RDWR);
    // The end of the connection waits behind whatever input the command has not read.
    if (!has_ended_ && sent_ > piece_size) hang_up();
  }

 private:
  Result<ExecStart> await_start() {
    for (;;) {
      if (const auto frame = caller_.next()) {
        if (frame->channel != exec_stream::start) break;
        return from_value<ExecStart>(TRY(parse_json(frame->payload)), UnknownKeys::ignore);
      }
      pollfd watched{caller_.fd(), POLLIN, 0};
      ::poll(&watched, 1, -1);
      if (!caller_.receive()) break;
    }
    return fail(ErrorCode::Invalid, "the first message must be on channel 5, and give the command");
  }

  Result<Fd> enter(ExecStart start) {
    if (!start.container.empty()) container_ = std::exchange(start.container, {});
    if (container_ != main_container) TRY(check_container());
    start_ = to_json(start);
    return start_part(*client_, pod_, container_, part::session, {token_});
  }

  [[nodiscard]] Result<> check_container() const {
    const Value pod = TRY(client_->get(kube::path_of("v1", "pods", pod_.name_space, pod_.name)));
    std::vector<std::string> names;
    for (const Value& each : value_at(pod, "spec.containers").items) {
      names.push_back(value_at(each, "name").text);
    }
    for (const Value& each : value_at(pod, "spec.initContainers").items) {
      if (value_at(each, "restartPolicy").text == "Always") {
        names.push_back(value_at(each, "name").text);
      }
    }
    if (std::ranges::count(names, container_) > 0) return {};
    return fail(ErrorCode::NotFound, formatted("the pod has no container {}; it has {}",
                                               quote(container_), join(names, ", ")));
  }

  /// Until either end has gone.
  void relay(os::Channel& pod) {
    pass_on(pod, exec_stream::start, start_);
    RunnerFrames frames(largest_frame_of_pod);
    for (std::array<char, piece_size> buffer;;) {
      while (const auto frame = caller_.next()) pass_on(pod, frame->channel, frame->payload);
      const bool takes_input = pod.unsent() < most_waiting;
      const bool takes_output = caller_.unsent() < most_waiting;
      const int for_caller =
          POLLRDHUP | (takes_input ? POLLIN : 0) | (caller_.unsent() > 0 ? POLLOUT : 0);
      const int for_pod = (takes_output ? POLLIN : 0) | (pod.unsent() > 0 ? POLLOUT : 0);
      std::array watched{pollfd{caller_.fd(), static_cast<short>(for_caller), 0},
                         pollfd{for_pod == 0 ? -1 : pod.fd(), static_cast<short>(for_pod), 0}};
      ::poll(watched.data(), watched.size(), -1);
      caller_.flush();
      pod.flush();
      if ((watched[0].revents & (POLLRDHUP | POLLHUP)) != 0) return;
      if (takes_input && !caller_.receive()) return;
      const auto bytes = takes_output ? os::read_some(pod.fd(), buffer) : std::nullopt;
      if (!bytes) continue;
      frames.feed(*bytes);
      const Result<> passed = bytes->empty() ? frames.ending() : pass_back(frames);
      if (!passed) end_with(1, passed.error());
      if (has_ended_) return;
    }
  }

  void pass_on(os::Channel& pod, char channel, std::string_view payload) {
    const std::string bytes = encode_frame(channel, payload);
    sent_ += bytes.size();
    for (std::size_t at = 0; at < bytes.size(); at += piece_size) {
      pod.send(exec_stream::input, std::string_view(bytes).substr(at, piece_size));
    }
  }

  Result<> pass_back(RunnerFrames& frames) {
    while (const auto frame = TRY(frames.next())) {
      if (frame->channel != exec_stream::end) {
        caller_.send(frame->channel, frame->payload);
        continue;
      }
      const auto ending = TRY(from_own_json<ExecEnd>(frame->payload));
      end_with(ending.exit_code, {.message = pods_words(ending.message)});
      break;
    }
    return {};
  }

  void end_with(int exit_code, const Error& why) {
    has_ended_ = true;
    caller_.send(exec_stream::end, to_json(ExecEnd{exit_code, why.message}));
  }

  void hang_up() const {
    Result<Fd> stream = start_part(*client_, pod_, container_, part::hang_up, {token_});
    if (stream) (void)PodLink(std::move(*stream), piece_size).receive();
  }

  SharedClient client_;
  PodName pod_;
  os::Channel caller_;
  std::string container_{main_container};
  std::string token_ = to_hex(random_bytes(8));
  std::string start_;
  std::size_t sent_ = 0;
  bool has_ended_ = false;
};

}  // namespace

Result<Fd> open_exec(const SharedClient& client, const PodName& pod) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return fail_errno("cannot make a socket");
  }
  Fd callers_end(ends[0]);
  try {
    // It owns all that it uses, and ends when the caller closes its end.
    std::thread([session = Session(client, pod, Fd(ends[1]))]() mutable {
      session.run();
    }).detach();
  } catch (const std::system_error& error) {
    return fail_errno("cannot start a thread", error.code().value());
  }
  return callers_end;
}

}  // namespace drover::engines::kubernetes
