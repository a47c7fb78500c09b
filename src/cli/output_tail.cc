#include "cli/output_tail.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

namespace drover::cli {
namespace {

constexpr std::size_t tail_size = 4096;

bool is_same_file(int one, int other) {
  struct stat first{};
  struct stat second{};
  return ::fstat(one, &first) == 0 && ::fstat(other, &second) == 0 &&
         first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

std::string_view end_of(std::string_view bytes) {
  return bytes.substr(bytes.size() - std::min(bytes.size(), tail_size));
}

}  // namespace

OutputTail::OutputTail(int stream) : goes_with_errors_(is_same_file(stream, STDERR_FILENO)) {}

void OutputTail::add(std::string_view bytes) {
  if (!goes_with_errors_) return;
  tail_ += end_of(bytes);
  tail_.erase(0, tail_.size() - end_of(tail_).size());
}

std::string OutputTail::without_repeat(std::string message) const {
  constexpr std::string_view mark = "drover: ";
  for (const std::string_view line : split(tail_, '\n')) {
    const auto start = line.find(mark);
    if (start == std::string_view::npos || start + mark.size() == line.size()) continue;
    const std::string said = formatted(": {}", line.substr(start + mark.size()));
    if (const auto at = message.find(said); at != std::string::npos) message.erase(at, said.size());
  }
  return message;
}

}  // namespace drover::cli
