#include "runner/exec_relay.h"

#include <poll.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "base/mapping.h"
#include "os/file.h"
#include "os/terminal.h"
#include "runner/activity.h"

namespace drover::runner {
namespace {

/// How much may wait for a slow reader, in each direction, before its writer has to wait too.
constexpr std::size_t most_waiting = 256U << 10U;

class Relay {
 public:
  Relay(os::Channel& client, ExecCommand& command, os::Signals& signals,
        const protocol::Launch& launch)
      : client_(client),
        command_(command),
        signals_(signals),
        launch_(launch),
        is_terminal_(!command.errors) {}

  Result<exec_stream::ExecEnd> run() {
    for (const Fd* end : {&command_.input, &command_.output, &command_.errors}) {
      if (*end) os::set_nonblocking(end->get());
    }
    note_use();
    std::optional<exec_stream::ExecEnd> ending;
    while (!ending) {
      TRY(step());
      ending = command_.end();
    }
    while (forward(command_.output, exec_stream::output) ||
           forward(command_.errors, exec_stream::error_output)) {
    }
    return std::move(*ending);
  }

 private:
  void resize(const exec_stream::TerminalSize& size) const {
    if (is_terminal_ && command_.output) os::resize_terminal(command_.output.get(), size);
  }

  void note_use() const {
    if (launch_.setup) note_activity(launch_);
  }

  Result<> step() {
    take_frames();
    write_input();
    const bool takes_input = waiting_input_.size() < most_waiting;
    const bool takes_output = client_.unsent() < most_waiting;
    const int for_client =
        POLLRDHUP | (takes_input ? POLLIN : 0) | (client_.unsent() > 0 ? POLLOUT : 0);
    std::array watched{pollfd{client_.fd(), static_cast<short>(for_client), 0},
                       pollfd{signals_.fd(), POLLIN, 0},
                       pollfd{command_.fd(), POLLIN, 0},
                       pollfd{waiting_input_.empty() ? -1 : command_.input.get(), POLLOUT, 0},
                       pollfd{takes_output ? command_.output.get() : -1, POLLIN, 0},
                       pollfd{takes_output ? command_.errors.get() : -1, POLLIN, 0}};
    ::poll(watched.data(), watched.size(), -1);

    client_.flush();
    if ((watched[0].revents & (POLLRDHUP | POLLHUP)) != 0 || (takes_input && !client_.receive())) {
      return fail(ErrorCode::Unavailable, "the client has gone");
    }
    if (takes_output) {
      forward(command_.output, exec_stream::output);
      forward(command_.errors, exec_stream::error_output);
    }
    while (const auto number = signals_.take()) {
      // The pod is being stopped, and an interactive shell ignores TERM.
      if (number == SIGTERM) command_.hang_up();
    }
    return {};
  }

  void take_frames() {
    while (const auto frame = client_.next()) {
      if (frame->channel == exec_stream::resize) {
        if (const auto size = from_own_json<exec_stream::TerminalSize>(frame->payload))
          resize(*size);
      } else if (frame->channel == exec_stream::input && !frame->payload.empty()) {
        waiting_input_ += frame->payload;
        note_use();
      } else if (frame->channel == exec_stream::input && is_terminal_) {
        waiting_input_ += '\x04';  // Ctrl-D
      } else if (frame->channel == exec_stream::input) {
        input_ended_ = true;
      }
    }
  }

  void write_input() {
    if (!waiting_input_.empty()) {
      const auto written =
          ::write(command_.input.get(), waiting_input_.data(), waiting_input_.size());
      if (written >= 0) waiting_input_.erase(0, static_cast<std::size_t>(written));
      if (written < 0 && errno != EAGAIN) waiting_input_.clear();
    }
    if (input_ended_ && waiting_input_.empty()) command_.input.reset();
  }

  /// False if there was nothing to read.
  bool forward(Fd& source, char channel) {
    std::array<char, 32U << 10U> buffer;
    const auto bytes = source ? os::read_some(source.get(), buffer) : std::nullopt;
    if (!bytes) return false;
    if (bytes->empty()) {
      source.reset();
    } else {
      client_.send(channel, *bytes);
      note_use();
    }
    return true;
  }

  os::Channel& client_;
  ExecCommand& command_;
  os::Signals& signals_;
  const protocol::Launch& launch_;
  bool is_terminal_;
  std::string waiting_input_;
  bool input_ended_ = false;
};

}  // namespace

Result<exec_stream::ExecEnd> relay_exec(os::Channel& client, ExecCommand& command,
                                        os::Signals& signals, const protocol::Launch& launch) {
  return Relay(client, command, signals, launch).run();
}

}  // namespace drover::runner
