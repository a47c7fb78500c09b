#include "slurm_commands/steps/streams.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <climits>
#include <system_error>

#include "base/text.h"
#include "os/file.h"

namespace drover::slurm_commands::steps {
namespace {

Result<Fd> open_stream(const std::string& path, int flags, std::string_view name) {
  if (path.empty()) return Fd();
  Fd file(::open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY, 0666));
  if (file) return file;
  const std::string why = std::generic_category().message(errno);
  return fail(ErrorCode::Invalid, formatted("Could not open {} file: {}", name, why),
              "the file is " + quote(path));
}

bool is_file(int fd) {
  struct stat status{};
  return ::fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
}

bool is_writable(int fd) {
  pollfd watched{fd, POLLOUT, 0};
  return ::poll(&watched, 1, 0) > 0;
}

}  // namespace

Result<Streams> Streams::open(const Plan& plan, bool appends) {
  const int flags = O_WRONLY | O_CREAT | O_APPEND | (appends ? 0 : O_TRUNC);
  Streams streams;
  streams.files_[0] = TRY(open_stream(plan.input, O_RDONLY, "stdin"));
  streams.files_[1] = TRY(open_stream(plan.output, flags, "stdout"));
  streams.files_[2] = TRY(open_stream(plan.error, flags, "stderr"));
  return streams;
}

void Streams::write(char channel, std::string bytes) {
  const int stream = channel == frame::output ? STDOUT_FILENO : STDERR_FILENO;
  const Fd& file = files_.at(static_cast<std::size_t>(stream));
  queue(file ? file.get() : stream, std::move(bytes));
}

void Streams::say(std::string bytes) {
  queue(STDERR_FILENO, std::move(bytes));
}

void Streams::queue(int fd, std::string bytes) {
  if (bytes.empty() || std::ranges::count(broken_, fd) > 0) return;
  unwritten_ += bytes.size();
  pieces_.push_back({fd, std::move(bytes)});
}

pollfd Streams::watched_output() const {
  return {pieces_.empty() ? -1 : pieces_.front().fd, POLLOUT, 0};
}

Result<> Streams::flush() {
  while (!pieces_.empty() && is_writable(pieces_.front().fd)) {
    Piece& piece = pieces_.front();
    std::string_view part = std::string_view(piece.bytes).substr(piece.done);
    if (part.size() > PIPE_BUF && !is_file(piece.fd)) {
      // So much cannot block, and arrives in one piece among the lines of other steps.
      part = part.substr(0, PIPE_BUF);
      if (const auto end = part.rfind('\n'); end < part.size()) part = part.substr(0, end + 1);
    }
    const auto written = ::write(piece.fd, part.data(), part.size());
    if (written < 0 && (errno == EAGAIN || errno == EINTR)) break;
    if (written < 0) {
      Failure failure = errno == EPIPE ? fail(ErrorCode::Conflict, "")
                                       : fail_errno("cannot write the tasks' output");
      const int fd = broken_.emplace_back(piece.fd);
      for (const Piece& each : pieces_)
        unwritten_ -= each.fd == fd ? each.bytes.size() - each.done : 0;
      std::erase_if(pieces_, [&](const Piece& each) { return each.fd == fd; });
      return failure;
    }
    piece.done += static_cast<std::size_t>(written);
    unwritten_ -= static_cast<std::size_t>(written);
    if (piece.done == piece.bytes.size()) pieces_.pop_front();
  }
  return {};
}

void Streams::discard() {
  pieces_.clear();
  unwritten_ = 0;
}

bool Streams::may_read() const {
  const pid_t foreground = ::tcgetpgrp(input());
  return foreground < 0 || foreground == ::getpgrp();
}

}  // namespace drover::slurm_commands::steps
