#include "runner/log_writer.h"

#include <fcntl.h>

#include <algorithm>

#include "base/log_cap.h"
#include "os/file.h"

namespace drover::runner {
namespace {

constexpr std::size_t largest_backlog = 4U << 20U;

}  // namespace

LogWriter::LogWriter(std::string path, Bytes cap)
    : path_(std::move(path)),
      cap_(cap),
      tail_size_(static_cast<std::size_t>(LogCap{cap}.tail())),
      head_left_(static_cast<std::size_t>(LogCap{cap}.head())) {}

Result<int> LogWriter::open() {
  if (!file_) {
    TRY(os::make_directory(os::parent_of(path_), 0700));
    file_ = TRY(os::open_file(path_, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW));
  }
  return file_.get();
}

void LogWriter::append(std::string_view bytes) {
  const std::size_t for_head = std::min(bytes.size(), head_left_);
  head_left_ -= for_head;
  if (for_head > 0) write(bytes.substr(0, for_head));
  if (for_head < bytes.size()) keep_in_tail(bytes.substr(for_head));
}

void LogWriter::keep_in_tail(std::string_view bytes) {
  const bool was_whole = over_cap_ <= static_cast<std::int64_t>(tail_size_);
  over_cap_ += std::ssize(bytes);
  tail_ += bytes;
  if (tail_.size() > 2 * tail_size_) tail_.erase(0, tail_.size() - tail_size_);
  if (was_whole && over_cap_ > static_cast<std::int64_t>(tail_size_)) {
    write(LogCap{cap_}.note());
  }
}

void LogWriter::close() {
  if (tail_.size() > tail_size_) tail_.erase(0, tail_.size() - tail_size_);
  lost_ += std::exchange(over_cap_, 0) - std::ssize(tail_);
  if (!tail_.empty()) write(std::exchange(tail_, {}));
}

void LogWriter::write(std::string_view bytes) {
  if (is_behind()) flush();
  if (backlog_.size() >= largest_backlog || (is_behind() && unwritable_ > 0)) {
    unwritable_ += std::ssize(bytes);
    lost_ += std::ssize(bytes);
    return;
  }
  backlog_ += bytes;
  flush();
}

bool LogWriter::flush() {
  while (is_behind()) {
    const auto file = open();
    const auto written = file ? ::write(*file, backlog_.data(), backlog_.size()) : -1;
    if (written <= 0) return false;
    if (copy_)
      (void)os::write_all(copy_.get(), {backlog_.data(), static_cast<std::size_t>(written)});
    backlog_.erase(0, static_cast<std::size_t>(written));
    if (backlog_.empty() && unwritable_ > 0) {
      backlog_ = formatted("\n[drover: {} bytes of output were lost while the disk was full]\n",
                           std::exchange(unwritable_, 0));
    }
  }
  return true;
}

void LogWriter::sync() {
  if (file_) ::fdatasync(file_.get());
}

}  // namespace drover::runner
