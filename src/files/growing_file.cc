#include "files/growing_file.h"

#include <sys/stat.h>

#include <algorithm>

#include "os/file.h"

namespace drover::files {
namespace {

constexpr std::int64_t block_size = 64 << 10;
constexpr std::int64_t remote_piece = 4 << 20;  ///< Each costs a round trip.
constexpr std::int64_t longest_tail = 16 << 20;
constexpr Duration pause_for_each_file = 125ms;
constexpr Duration pause_for_few_files = 1s;

bool are_the_same_file(const Fd& one, const Fd& other) {
  struct stat first{};
  struct stat second{};
  return ::fstat(one.get(), &first) == 0 && ::fstat(other.get(), &second) == 0 &&
         first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

}  // namespace

GrowingFile GrowingFile::written_afar(Opener open, std::size_t count) {
  GrowingFile file(std::move(open));
  file.reopening_ = Reopening{
      std::max<Duration>(pause_for_few_files, pause_for_each_file * static_cast<int>(count))};
  file.catch_up();
  return file;
}

GrowingFile GrowingFile::elsewhere(Remote remote) {
  GrowingFile file(Opener{});
  file.remote_ = std::move(remote);
  return file;
}

void GrowingFile::catch_up() {
  if (!reopening_) return;
  reopening_->due = {};
  reopening_->pause = reopening_->longest_pause / 4;
}

Result<> GrowingFile::open() {
  using Clock = std::chrono::steady_clock;
  if (remote_) return remote_->size().map([](std::int64_t /*size*/) {});
  if (!reopening_) {
    if (!file_) file_ = TRY(open_());
    return {};
  }
  if (Reopening& again = *reopening_; Clock::now() >= again.due) {
    Result<Fd> fresh = open_();
    if (!fresh) again.outcome = fail(fresh.error());
    // One reader must not get parts of two files.
    if (fresh && (!file_ || are_the_same_file(file_, *fresh))) file_ = std::move(*fresh);
    again.due = Clock::now() + again.pause;
    again.pause = std::min(again.pause * 2, again.longest_pause);
  }
  return file_ ? Result<>() : reopening_->outcome;
}

Result<std::int64_t> GrowingFile::size() {
  Result<std::int64_t> found =
      remote_ ? remote_->size() : open().and_then([&] { return os::size_of(file_.get()); });
  if (!found && found.error().code == ErrorCode::NotFound) return 0;
  return found;
}

Result<std::string> GrowingFile::read_at(std::int64_t offset, std::int64_t most) const {
  if (remote_) return remote_->read(offset, most);
  return os::read_at(file_.get(), offset, static_cast<std::size_t>(most));
}

std::optional<TimePoint> GrowingFile::modified_at() const {
  struct stat status{};
  if (!file_ || ::fstat(file_.get(), &status) != 0) return std::nullopt;
  return TimePoint(status.st_mtim.tv_sec * 1s + status.st_mtim.tv_nsec / 1'000'000 * 1ms);
}

Result<> GrowingFile::seek_last_lines(std::int64_t lines) {
  const std::int64_t end = TRY(size());
  const std::int64_t earliest = std::max<std::int64_t>(0, end - longest_tail);
  char following = 0;
  for (offset_ = end; offset_ > earliest && lines > 0;) {
    const std::int64_t start = std::max(earliest, offset_ - block_size);
    const std::string block = TRY(read_at(start, offset_ - start));
    for (offset_ = start + std::ssize(block); offset_ > start; --offset_) {
      const char c = block[static_cast<std::size_t>(offset_ - start - 1)];
      const bool ends_line = c == '\n' || (c == '\r' && following != '\n');
      following = c;
      if (ends_line && offset_ != end && --lines == 0) return {};
    }
  }
  return {};
}

Result<std::string> GrowingFile::read(std::int64_t most) {
  const std::int64_t end = TRY(size());
  if (end < largest_size_) offset_ = 0;
  largest_size_ = end;
  if (offset_ >= end) return "";
  std::string bytes = TRY(
      read_at(offset_, std::min({most, end - offset_, remote_ ? remote_piece : 4 * block_size})));
  offset_ += std::ssize(bytes);
  return bytes;
}

}  // namespace drover::files
