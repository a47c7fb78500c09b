#include "runner/containers/inside_entry.h"

#include <csignal>

#include "base/text.h"
#include "base/unix_socket.h"

namespace drover::runner::containers {

using exec_stream::ExecEnd;

Result<EnteredCommand> EnteredCommand::start(const std::string& private_dir,
                                             std::string_view container, const Program& program,
                                             std::vector<Fd> streams) {
  EnteredCommand command;
  std::optional<News> news;
  std::vector<Fd> files;
  if (Result<Fd> link = connect_unix(entrance_path(private_dir, container))) {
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
