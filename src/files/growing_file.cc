#include "files/growing_file.h"

#include <algorithm>

#include "os/file.h"

namespace drover::files {
namespace {

constexpr std::int64_t block_size = 64 << 10;
constexpr std::int64_t longest_tail = 16 << 20;

}  // namespace

Result<> GrowingFile::open() {
  if (!file_) file_ = TRY(open_());
  return {};
}

Result<std::int64_t> GrowingFile::size() {
  const Result<> opened = open();
  if (opened) return os::size_of(file_.get());
  if (opened.error().code == ErrorCode::NotFound) return 0;
  return fail(opened.error());
}

Result<> GrowingFile::seek_last_lines(std::int64_t lines) {
  const std::int64_t end = TRY(size());
  const std::int64_t earliest = std::max<std::int64_t>(0, end - longest_tail);
  char following = 0;
  for (offset_ = end; offset_ > earliest && lines > 0;) {
    const std::int64_t start = std::max(earliest, offset_ - block_size);
    const std::string block =
        TRY(os::read_at(file_.get(), start, static_cast<std::size_t>(offset_ - start)));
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
  std::string bytes =
      TRY(os::read_at(file_.get(), offset_,
                      static_cast<std::size_t>(std::min({most, end - offset_, 4 * block_size}))));
  offset_ += std::ssize(bytes);
  return bytes;
}

}  // namespace drover::files
