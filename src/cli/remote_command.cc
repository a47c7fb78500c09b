#include "cli/remote_command.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <csignal>

#include "base/frame.h"
#include "base/mapping.h"
#include "cli/console.h"
#include "os/held_signals.h"
#include "os/terminal.h"

namespace drover::cli {
namespace {

using Ending = std::optional<exec_stream::ExecEnd>;

/// Moves bytes between the standard streams and a socket of frames.
class Pump {
 public:
  Pump(Fd frames, const exec_stream::ExecStart& start)
      : frames_(std::move(frames)), unsent_(encode_frame(exec_stream::start, to_json(start))) {}

  /// `signals` is null unless the command has a terminal.
  Result<exec_stream::ExecEnd> run(os::HeldSignals* signals) {
    for (;;) {
      std::array<pollfd, 3> watched{
          {{frames_.get(), static_cast<short>(unsent_.empty() ? POLLIN : POLLIN | POLLOUT)},
           {input_open_ && unsent_.empty() ? STDIN_FILENO : -1, POLLIN},
           {signals == nullptr ? -1 : signals->fd(), POLLIN}}};
      if (::poll(watched.data(), watched.size(), -1) < 0 && errno != EINTR) {
        return fail_errno("cannot wait for the command");
      }
      if ((watched[0].revents & POLLOUT) != 0) send();
      if ((watched[0].revents & ~POLLOUT) != 0) {
        if (Ending ending = TRY(receive())) return std::move(*ending);
      }
      if (watched[1].revents != 0) read_input();
      const auto arrival = signals == nullptr ? std::nullopt : signals->take();
      const int signal = arrival ? arrival->number : 0;
      if (signal == SIGWINCH) {
        unsent_ += encode_frame(exec_stream::resize, to_json(os::terminal_size()));
      } else if (signal != 0) {
        return exec_stream::ExecEnd{128 + signal};
      }
    }
  }

 private:
  void send() {
    const auto count =
        ::send(frames_.get(), unsent_.data(), unsent_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count > 0) unsent_.erase(0, static_cast<std::size_t>(count));
  }

  void read_input() {
    const auto count = ::read(STDIN_FILENO, buffer_.data(), buffer_.size());
    if (count < 0 && (errno == EINTR || errno == EAGAIN)) return;
    input_open_ = count > 0;
    const std::size_t size = input_open_ ? static_cast<std::size_t>(count) : 0;
    unsent_ += encode_frame(exec_stream::input, {buffer_.data(), size});
  }

  Result<Ending> receive() {
    const auto count = TEMP_FAILURE_RETRY(::read(frames_.get(), buffer_.data(), buffer_.size()));
    if (count <= 0) {
      return fail(ErrorCode::Unavailable, "the connection closed before the command ended",
                  "the workload or the server may have stopped: see `drover get`");
    }
    reader_.feed({buffer_.data(), static_cast<std::size_t>(count)});
    while (const std::optional<Frame> frame = TRY(reader_.next())) {
      switch (frame->channel) {
        case exec_stream::output: TRY(print(frame->payload)); break;
        case exec_stream::error_output: say(frame->payload); break;
        case exec_stream::end: return TRY(from_own_json<exec_stream::ExecEnd>(frame->payload));
        default: break;
      }
    }
    return std::nullopt;
  }

  Fd frames_;
  std::string unsent_;
  bool input_open_ = true;
  FrameReader reader_;
  std::array<char, 65536> buffer_;
};

Result<exec_stream::ExecEnd> converse(client::ExecChannel& channel,
                                      const exec_stream::ExecStart& start) {
  if (!start.terminal) return Pump(TRY(channel.open()), start).run(nullptr);
  // Those that would leave the terminal raw.
  os::HeldSignals signals{SIGWINCH, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};
  const os::RawMode raw_mode;
  return Pump(TRY(channel.open()), start).run(&signals);
}

}  // namespace

Result<int> run_remote_command(client::ExecChannel& channel, exec_stream::ExecStart start) {
  if (start.terminal) {
    const char* term = std::getenv("TERM");
    start.term = term == nullptr ? "" : term;
    start.size = os::terminal_size();
  }
  const exec_stream::ExecEnd ending = TRY(converse(channel, start));
  if (!ending.message.empty()) report_error({.message = ending.message});
  if (ending.message.empty() && ending.exit_code == 128 + SIGKILL) {
    note(
        "it was killed, as happens when the pod ends or runs out of memory; if `drover get` shows "
        "it Running, raise its --memory");
  }
  return ending.exit_code;
}

}  // namespace drover::cli
