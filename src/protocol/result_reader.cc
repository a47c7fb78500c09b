#include "protocol/result_reader.h"

#include <algorithm>

#include "base/format.h"
#include "base/text.h"

namespace drover::protocol {
namespace {

constexpr std::size_t longest_name = 64;
constexpr std::size_t longest_value = 256;

/// Enough of a line to tell that it is over those.
constexpr std::size_t longest_line = 1024;

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

std::int64_t size_as_json(std::string_view name, std::string_view value) {
  const auto size_of = [](std::string_view text) {
    return std::ssize(text) + std::ranges::count(text, '"') + std::ranges::count(text, '\\');
  };
  return size_of(name) + size_of(value) +
         std::ssize(std::string_view(R"({"name":"","value":""},)"));
}

bool is_text(std::string_view text) {
  return !text.empty() && text.find('\t') == std::string_view::npos && printable(text) == text;
}

}  // namespace

void ResultReader::feed(std::string_view bytes) {
  while (!bytes.empty()) {
    const auto end = std::ranges::find_if(bytes, [](char c) { return c == '\n' || c == '\r'; });
    const auto length = static_cast<std::size_t>(end - bytes.begin());
    line_ += bytes.substr(0, std::min(length, longest_line - line_.size()));
    if (length == bytes.size()) return;
    end_line();
    bytes.remove_prefix(length + 1);
  }
}

void ResultReader::end_line() {
  std::string_view line = line_;
  if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
  if (const auto tab = line.find('\t'); tab != std::string_view::npos) {
    add(trim(line.substr(0, tab)), trim(line.substr(tab + 1)));
  }
  line_.clear();
}

void ResultReader::add(std::string_view name, std::string_view value) {
  const bool is_too_long = name.size() > longest_name || value.size() > longest_value;
  // A long value may have been cut within a character.
  if (!is_text(name) || (value.size() <= longest_value && !is_text(value))) return;
  const auto earlier = std::ranges::find(results_, name, &RunResult::name);
  if (earlier != results_.end()) left_ += size_as_json(name, earlier->value);
  if (is_too_long || size_as_json(name, value) > left_) {
    // Its earlier value would pass for its last.
    if (earlier != results_.end()) results_.erase(earlier);
    if (dropped_ == 0) first_dropped_ = name;
    ++dropped_;
    return;
  }
  left_ -= size_as_json(name, value);
  if (earlier == results_.end()) {
    results_.push_back({std::string(name), std::string(value)});
  } else {
    earlier->value = value;
  }
}

std::string ResultReader::warning() const {
  if (dropped_ == 0) return {};
  return formatted(
      "{} left out of its results, from {} on: a name may have {} bytes, a value {}, and all "
      "together {} as JSON",
      dropped_ == 1 ? "1 line was" : formatted("{} lines were", dropped_), quote(first_dropped_),
      longest_name, longest_value, room_);
}

}  // namespace drover::protocol
