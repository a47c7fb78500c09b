#include "runner/containers/inside_entry.h"

#include <csignal>
#include <thread>

#include "base/text.h"
#include "base/unix_socket.h"
#include "os/file.h"

namespace drover::runner::containers {
namespace {

bool is_told_to_end() {
  sigset_t pending;
  return ::sigpending(&pending) == 0 && ::sigismember(&pending, SIGTERM) == 1;
}

/// A pod is running from the moment that its first container is asked for.
Result<Fd> connect_when_there(const std::string& entrance) {
  const auto deadline = std::chrono::steady_clock::now() + 30s;
  while (!os::exists(entrance) && !is_told_to_end() &&
         std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(20ms);
  }
  if (Result<Fd> link = connect_unix(entrance)) return link;
  std::this_thread::sleep_for(100ms);  // It may be bound, and not listening yet.
  return connect_unix(entrance);
}

}  // namespace

using exec_stream::ExecEnd;

Result<EnteredCommand> EnteredCommand::start(const std::string& private_dir,
                                             std::string_view container, const Program& program,
                                             std::vector<Fd> streams) {
  EnteredCommand command;
  std::optional<News> news;
  std::vector<Fd> files;
  if (Result<Fd> link = connect_when_there(entrance_path(private_dir, container))) {
    command.link_ = std::move(*link);
    send_message(command.link_.get(), program, std::move(streams));
    news = receive_message<News>(command.link_.get(), &files);
  }
  if (!news) {
    return fail(ErrorCode::Conflict, formatted("the container {} is not running", quote(container)),
                formatted("`drover logs --container {}` shows what it wrote", container));
  }
  if (news->has_ended) return fail(ErrorCode::Unavailable, news->failure);
  if (!files.empty()) command.terminal_ = std::move(files[0]);
  return command;
}

void EnteredCommand::hang_up() const {
  send_message(link_.get(), SignalOrder{SIGHUP});
}

std::optional<ExecEnd> EnteredCommand::end() const {
  if (!has_message(link_.get())) return std::nullopt;
  const auto news = receive_message<News>(link_.get());
  if (!news) return ExecEnd{128 + SIGKILL, "the container ended before the command did"};
  return ExecEnd{news->exit_code, news->failure};
}

}  // namespace drover::runner::containers
