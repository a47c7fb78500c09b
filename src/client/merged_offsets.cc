#include "client/merged_offsets.h"

#include "base/text.h"

namespace drover::client {

MergedOffsets::MergedOffsets(std::string_view start) {
  for (const std::string_view offset : split(start, ',')) {
    offsets_.push_back(parse_integer(offset).value_or(0));
  }
}

void MergedOffsets::count(std::string_view bytes) {
  for (const char byte : bytes) {
    // An LF with no prefix is the second half of a CRLF.
    if (is_in_text_ || (prefix_.empty() && byte == '\n')) {
      if (rank_ < offsets_.size()) ++offsets_[rank_];
      is_in_text_ = byte != '\n' && byte != '\r';
    } else if (byte != ' ') {
      prefix_ += byte;
    } else {
      const std::string_view marked = prefix_;
      const auto rank =
          marked.size() < 3 ? std::nullopt : parse_integer(marked.substr(1, marked.size() - 2));
      rank_ = static_cast<std::size_t>(rank.value_or(-1));
      prefix_.clear();
      is_in_text_ = true;
    }
  }
}

std::string MergedOffsets::text() const {
  std::vector<std::string> numbers;
  numbers.reserve(offsets_.size());
  for (const std::int64_t offset : offsets_) numbers.push_back(std::to_string(offset));
  return join(numbers, ",");
}

}  // namespace drover::client
