#include "slurm_commands/messages.h"

#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "base/text.h"

namespace drover::slurm_commands {
namespace {

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno == EAGAIN) {
      pollfd waiting{descriptor, POLLOUT, 0};
      ::poll(&waiting, 1, -1);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

std::string placed(Error problem) {
  problem.hint.clear();
  return describe(problem);
}

}  // namespace

void print(std::string_view bytes) {
  if (write_all(STDOUT_FILENO, bytes)) return;
  if (errno == EPIPE) ::_exit(128 + SIGPIPE);
  print_to_errors(fail_errno("cannot write to standard output").value().message + "\n");
  ::_exit(1);
}

void print_to_errors(std::string_view bytes) {
  write_all(STDERR_FILENO, bytes);
}

int print_version() {
  print(formatted("slurm {}\n", slurm_release));
  return 0;
}

void Messages::say(std::string_view text) const {
  print_to_errors(formatted("{}: {}\n", command_, printable(text)));
}

void Messages::warning(std::string_view text) const {
  say(formatted("warning: {}", text));
}

void Messages::error(std::string_view text) const {
  say(formatted("error: {}", text));
}

void Messages::fatal(std::string_view text) const {
  say(formatted("fatal: {}", text));
}

void Messages::hint(std::string_view text) const {
  if (!text.empty()) say(formatted("hint: {}", text));
}

void Messages::warning(const Error& problem) const {
  warning(placed(problem));
  hint(problem.hint);
}

void Messages::error(const Error& problem) const {
  error(placed(problem));
  hint(problem.hint);
}

void Messages::explain(const Error& cause) const {
  if (!cause.message.empty()) hint(placed(cause));
  hint(cause.hint);
}

void Messages::failure(std::string_view lead, const Error& cause) const {
  const std::string words = slurm_words_for(cause);
  print_to_errors(printable(formatted("{}{}", lead, words)) + "\n");
  if (words == cause.message) {
    hint(cause.hint);
  } else {
    explain(cause);
  }
}

std::string slurm_words_for(const Error& error) {
  switch (error.code) {
    case ErrorCode::Unavailable: return "Unable to contact slurm controller (connect failure)";
    case ErrorCode::Unauthenticated: return "Protocol authentication error";
    case ErrorCode::Forbidden: return "Access/permission denied";
    case ErrorCode::NotFound: return "Invalid job id specified";
    default: return error.message;
  }
}

}  // namespace drover::slurm_commands
