// The Standard Workload Format of the Parallel Workloads Archive.

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/text.h"
#include "formats/trace/readers.h"

namespace drover::formats::trace {
namespace {

using Words = std::vector<std::string_view>;

/// Counted from 1, as the format's definition does.
enum Field : std::uint8_t {
  job_number = 1,
  submit_time = 2,
  run_time = 4,
  allocated_processors = 5,
  requested_processors = 8,
  requested_time = 9,
  status = 11,
  user = 12,
  group = 13,
  queue = 15,
  all_fields = 18
};

constexpr std::int64_t most_seconds = longest_duration / 1s;

Words words_of(std::string_view line) {
  Words words;
  words.reserve(all_fields);
  for (line = trim(line.substr(0, line.find(';'))); !line.empty();) {
    words.push_back(line.substr(0, line.find_first_of(" \t")));
    line = trim(line.substr(words.back().size()));
  }
  return words;
}

bool is_comment(std::string_view line) {
  return line.starts_with(';') || line.starts_with('#');
}

/// The number in a comment such as "; MaxProcs: 100", if it is positive.
std::optional<std::int64_t> setting(std::string_view comment, std::string_view name) {
  const auto colon = comment.find(':');
  if (colon == std::string_view::npos || to_lower(trim(comment.substr(1, colon - 1))) != name) {
    return std::nullopt;
  }
  const Words words = words_of(comment.substr(colon + 1));
  const auto number = words.empty() ? std::nullopt : parse_integer(words[0]);
  return number > 0 ? number : std::nullopt;
}

bool is_swf(std::string_view text) {
  while (!text.empty()) {
    const std::string_view line = trim(take_line(text));
    if (line.empty()) continue;
    if (!is_comment(line)) {
      const Words words = words_of(line);
      return words.size() >= allocated_processors && parse_number(words[0]) &&
             parse_number(words[1]);
    }
    if (setting(line, "maxprocs") || setting(line, "maxnodes")) return true;
  }
  return false;
}

class Reader {
 public:
  Result<> read_comment(std::string_view line) {
    const auto take = [&](std::string_view name, std::int64_t most,
                          std::optional<std::int64_t>& target) -> Result<> {
      const auto number = setting(line, to_lower(name));
      if (number > most) {
        return fail_field(name, formatted("{} is over {}", *number, most),
                          "mend or remove the line");
      }
      if (number) target = number;
      return {};
    };
    TRY(take("MaxProcs", largest_count, processors_));
    TRY(take("MaxNodes", largest_count, nodes_));
    return take("UnixStartTime", 2 * most_seconds, start_);
  }

  Result<> read_row(std::string_view line) {
    words_ = words_of(line);
    if (width_ == 0) width_ = std::clamp<std::size_t>(words_.size(), requested_time, all_fields);
    if (words_.size() < width_) {
      return fail(ErrorCode::Invalid,
                  formatted("the row has {}, and SWF has {}", count_of(std::ssize(words_), "field"),
                            static_cast<int>(all_fields)),
                  "if the file was cut short, copy it again; otherwise mend or remove the line");
    }
    // Further rows of a job that ran in parts repeat what its first row sums up.
    const bool is_part = text(status) == "2" || text(status) == "3" || text(status) == "4";
    if (std::exchange(previous_job_, words_[0]) == words_[0] && is_part) {
      return skip(trace_, Skip::step);
    }
    const double submitted = TRY(number(submit_time, most_seconds));
    const double ran = TRY(number(run_time, most_seconds));
    const double limit = TRY(number(requested_time, most_seconds));
    double processors = TRY(number(requested_processors, largest_count));
    if (processors <= 0) processors = TRY(number(allocated_processors, largest_count));
    if (submitted < 0) return skip(trace_, Skip::no_submit_time);
    if (ran <= 0) return skip(trace_, Skip::no_run_time);
    if (processors <= 0) return skip(trace_, Skip::no_resources);

    TraceJob job{.id = text(job_number),
                 .group = text(group),
                 .user = text(user),
                 .queue = text(queue),
                 .submitted = TimePoint(duration_of(submitted)),
                 .run_time = duration_of(ran),
                 .resources = {.cpus = whole(std::llround(std::ceil(processors)))}};
    if (limit > 0) job.time_limit = duration_of(limit);
    return add_job(trace_, std::move(job));
  }

  Trace finish() && {
    for (TraceJob& job : trace_.jobs) job.submitted += start_.value_or(0) * 1s;
    if (const auto size = processors_ ? processors_ : nodes_) trace_.cpus = whole(*size);
    return std::move(trace_);
  }

 private:
  static Duration duration_of(double seconds) { return Duration(std::llround(seconds * 1000)); }

  [[nodiscard]] std::string text(Field field) const {
    return field > words_.size() || words_[field - 1] == "-1" ? "" : std::string(words_[field - 1]);
  }

  /// Negative if it is not known.
  [[nodiscard]] Result<double> number(Field field, std::int64_t most) const {
    const std::string_view word = words_[field - 1];
    const auto parsed = parse_number(word);
    if (parsed && *parsed <= static_cast<double>(most)) return *parsed;
    return fail_field(formatted("field {}", static_cast<int>(field)),
                      formatted("{} is not a number up to {}", quote(word), most),
                      "write -1 for what is not known");
  }

  Trace trace_{.format = TraceFormat::swf};
  std::optional<std::int64_t> processors_;
  std::optional<std::int64_t> nodes_;
  std::optional<std::int64_t> start_;
  std::size_t width_ = 0;  ///< Of the first row.
  Words words_;
  std::string_view previous_job_;
};

}  // namespace

Reading read_swf(std::string_view text) {
  if (!is_swf(text)) return std::nullopt;
  Reader reader;
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view line = trim(take_line(text));
    if (line.empty()) continue;
    Result<> read = is_comment(line) ? reader.read_comment(line) : reader.read_row(line);
    if (read) continue;
    read.error().line = number;
    return fail(read.error());
  }
  return std::move(reader).finish();
}

}  // namespace drover::formats::trace
