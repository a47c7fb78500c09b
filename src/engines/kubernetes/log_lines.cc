#include "engines/kubernetes/log_lines.h"

#include <algorithm>

#include "base/text.h"

namespace drover::engines::kubernetes {
namespace {

constexpr std::int64_t second = 1'000'000'000;
constexpr std::size_t longest_time = 35;
constexpr std::size_t ending_size = 96;
constexpr std::size_t most_held = 16U << 20U;

/// Runtimes store a longer line in pieces, and a rotation may fall between two.
constexpr std::int64_t shortest_split_line = 4096;

/// Reads "2026-03-01T09:30:00.123456789+08:00".
std::optional<std::int64_t> nanoseconds_in(std::string_view text) {
  constexpr std::size_t point = 19;
  constexpr std::size_t digits = 9;
  if (text.size() <= point + 1 + digits || text[point] != '.') return std::nullopt;
  const auto fraction = parse_integer(text.substr(point + 1, digits));
  const auto time =
      parse_time(std::string(text.substr(0, point)).append(text.substr(point + 1 + digits)));
  if (!fraction || !time) return std::nullopt;
  const std::int64_t seconds = time->time_since_epoch() / 1s;
  if (seconds <= 0 || seconds >= INT64_MAX / second) return std::nullopt;
  return seconds * second + *fraction;
}

}  // namespace

std::string LogPosition::since() const {
  if (nanoseconds == 0) return {};
  return format_time(TimePoint(std::chrono::seconds(nanoseconds / second - 1)));
}

LogLines::LogLines(LogPosition from)
    : position_(std::move(from)),
      stage_(position_.nanoseconds == 0 ? Stage::copying : Stage::seeking) {}

LogLines::Output LogLines::feed(std::string_view bytes) {
  Output output;
  while (!bytes.empty()) {
    if (part_ == Part::time) {
      const char next = bytes.front();
      bytes.remove_prefix(1);
      if (next != ' ' && next != '\n' && prefix_.size() < longest_time) {
        prefix_ += next;
        continue;
      }
      // A line with no time is the kubelet's own complaint, or the rest of one before `sinceTime`.
      const auto time = next == ' ' ? nanoseconds_in(prefix_) : std::nullopt;
      prefix_.clear();
      if (time) begin_line(*time, output);
      if (next != '\n') part_ = time ? Part::text : Part::junk;
      continue;
    }
    const std::string_view text = bytes.substr(0, std::min(bytes.find('\n'), bytes.size()) + 1);
    bytes.remove_prefix(text.size());
    if (part_ == Part::text) take(text, output);
    if (text.ends_with('\n')) part_ = Part::time;
  }
  return output;
}

LogLines::Output LogLines::finish() {
  Output output;
  if (stage_ == Stage::rejoining) give_up_rejoining(output);
  return output;
}

void LogLines::begin_line(std::int64_t time, Output& output) {
  if (stage_ == Stage::seeking) {
    if (time < position_.nanoseconds) return;
    stage_ = Stage::copying;
    if (time == position_.nanoseconds) {
      to_skip_ = position_.bytes;
      return;
    }
    if (!position_.ending.empty()) {
      stage_ = Stage::rejoining;
      held_time_ = time;
      return;
    }
    output.follows_gap = true;
  }
  const bool was_clock_set_back = time < position_.nanoseconds - second;
  if (time > position_.nanoseconds || was_clock_set_back) {
    position_ = {.nanoseconds = time};
    to_skip_ = 0;
  }
}

void LogLines::take(std::string_view text, Output& output) {
  if (stage_ == Stage::rejoining) return rejoin(text, output);
  if (stage_ == Stage::seeking) return;
  const std::int64_t skipped = std::min(to_skip_, std::ssize(text));
  to_skip_ -= skipped;
  emit(text.substr(static_cast<std::size_t>(skipped)), output);
}

/// A progress bar is one endless line. After a rotation its rest has a new time, and only its text
/// tells how much of it is known.
void LogLines::rejoin(std::string_view text, Output& output) {
  const std::size_t searched = held_.size() - std::min(held_.size(), position_.ending.size());
  held_ += text;
  const auto found = held_.find(position_.ending, searched);
  if (found == std::string::npos) {
    if (text.ends_with('\n') || held_.size() > most_held) give_up_rejoining(output);
    return;
  }
  const std::size_t known = found + position_.ending.size();
  stage_ = Stage::copying;
  position_.nanoseconds = held_time_;
  position_.bytes = static_cast<std::int64_t>(known);
  emit(std::exchange(held_, {}).substr(known), output);
}

void LogLines::give_up_rejoining(Output& output) {
  stage_ = Stage::copying;
  position_ = {.nanoseconds = held_time_};
  output.follows_gap = true;
  emit(std::exchange(held_, {}), output);
}

void LogLines::emit(std::string_view text, Output& output) {
  output.bytes += text;
  position_.bytes += std::ssize(text);
  if (position_.bytes < shortest_split_line) return;
  std::string& ending = position_.ending;
  ending += text.substr(text.size() - std::min(text.size(), ending_size));
  ending.erase(0, ending.size() - std::min(ending.size(), ending_size));
}

}  // namespace drover::engines::kubernetes
