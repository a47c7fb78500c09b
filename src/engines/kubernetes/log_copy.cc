#include "engines/kubernetes/log_copy.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "os/file.h"

namespace drover::engines::kubernetes {
namespace {

// No container's name has a ~, so these are no side container's log.
constexpr auto marks_suffix = "~mark";
constexpr auto tail_suffix = "~tail";

constexpr Duration sync_interval = 30s;

/// Always written whole and in place, so it needs no more room on a full disk.
constexpr std::size_t marks_size = 2048;

struct LogMarks {
  LogMark latest;
  LogMark synced;
};
DROVER_RECORD(LogMarks, (), latest, synced)

Result<Fd> open_own(const std::string& path) {
  return os::open_file(path, O_RDWR | O_CREAT | O_NOFOLLOW);
}

}  // namespace

LogCopy::LogCopy(std::string path, Bytes cap)
    : path_(std::move(path)),
      cap_{cap},
      sync_due_(std::chrono::steady_clock::now() + sync_interval) {
  struct stat status{};
  const std::int64_t size = ::lstat(path_.c_str(), &status) == 0 ? status.st_size : 0;
  const auto marks = os::read_file(path_ + marks_suffix).and_then(from_own_json<LogMarks>);
  if (marks && (marks->latest.is_closed || marks->synced.size <= size)) {
    synced_ = marks->synced;
    mark_ = marks->latest.is_closed || marks->latest.size <= size ? marks->latest : synced_;
  } else {
    // With no mark to trust, it is better to have some output twice than to lose it.
    mark_ = synced_ = {.output = std::min(size, cap_.head()), .size = size};
  }
}

Result<> LogCopy::open() {
  if (file_) return {};
  TRY(os::make_directory(os::parent_of(path_), 0700));
  marks_ = TRY(open_own(path_ + marks_suffix));
  TRY(commit(mark_));
  Fd file = TRY(open_own(path_));
  if (::ftruncate(file.get(), mark_.size) != 0) return fail_errno("cannot cut " + path_);
  file_ = std::move(file);
  return {};
}

Result<> LogCopy::write(LogMark& next, std::string_view bytes) const {
  Result<> written = os::write_at(file_.get(), next.size, bytes);
  if (written) next.size += std::ssize(bytes);
  return written;
}

Result<> LogCopy::write_note(LogMark& next, std::string_view note) const {
  if (note.empty()) return {};
  const bool is_at_line_start =
      next.size == 0 || TRY(os::read_at(file_.get(), next.size - 1, 1)) == "\n";
  return write(next, formatted("{}[drover: {}]\n", is_at_line_start ? "" : "\n", note));
}

/// The file is a ring, in which each byte's place follows from its number.
Result<> LogCopy::keep_in_tail(LogMark& next, std::string_view bytes) {
  const std::int64_t ring = cap_.tail();
  std::int64_t over = next.output - cap_.head();
  if (over <= ring && over + std::ssize(bytes) > ring) TRY(write(next, cap_.note()));
  next.output += std::ssize(bytes);
  if (ring == 0) return {};
  if (!tail_) tail_ = TRY(open_own(path_ + tail_suffix));
  while (!bytes.empty()) {
    const std::string_view piece = bytes.substr(0, static_cast<std::size_t>(ring - over % ring));
    TRY(os::write_at(tail_.get(), over % ring, piece));
    over += std::ssize(piece);
    bytes.remove_prefix(piece.size());
  }
  return {};
}

Result<> LogCopy::commit(const LogMark& next) {
  const auto moment = std::chrono::steady_clock::now();
  const bool syncs = file_ && (next.is_closed || moment >= sync_due_);
  if (syncs) {
    if (::fdatasync(file_.get()) != 0) return fail_errno("cannot write " + path_);
    sync_due_ = moment + sync_interval;
  }
  std::string text = to_json(LogMarks{next, syncs ? next : synced_});
  text.resize(std::max(text.size(), marks_size), ' ');
  TRY(os::write_at(marks_.get(), 0, text));
  mark_ = next;
  if (syncs) synced_ = next;
  return {};
}

Result<> LogCopy::append(std::string_view note, std::string_view bytes, const LogPosition& after) {
  if (bytes.empty()) return {};
  TRY(open());
  LogMark next = mark_;
  next.position = after;
  const auto room = static_cast<std::size_t>(std::max<std::int64_t>(cap_.head() - next.output, 0));
  if (room > 0) TRY(write_note(next, note));
  const std::string_view head = bytes.substr(0, room);
  TRY(write(next, head));
  next.output += std::ssize(head);
  if (head.size() < bytes.size()) TRY(keep_in_tail(next, bytes.substr(head.size())));
  return commit(next);
}

Result<> LogCopy::close(std::string_view note) {
  if (mark_.is_closed || (mark_.output == 0 && note.empty())) return {};
  TRY(open());
  LogMark next = mark_;
  next.is_closed = true;
  const std::int64_t ring = cap_.tail();
  if (const std::int64_t over = next.output - cap_.head(); over > 0 && ring > 0) {
    std::string tail = os::read_file(path_ + tail_suffix).value_or("");
    tail.resize(std::min(tail.size(), static_cast<std::size_t>(over)));
    if (std::ssize(tail) == ring) std::ranges::rotate(tail, tail.begin() + over % ring);
    TRY(write(next, tail));
  }
  TRY(write_note(next, note));
  if (::ftruncate(file_.get(), next.size) != 0) return fail_errno("cannot cut " + path_);
  TRY(commit(next));
  ::unlink((path_ + tail_suffix).c_str());
  return {};
}

std::int64_t LogCopy::lost() const {
  const std::int64_t kept = cap_.head() + (mark_.is_closed ? cap_.tail() : 0);
  return std::max<std::int64_t>(mark_.output - kept, 0);
}

}  // namespace drover::engines::kubernetes
