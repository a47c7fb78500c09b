#include "slurm_commands/steps/multi_prog.h"

#include <algorithm>

#include "base/text.h"

namespace drover::slurm_commands::steps {
namespace {

/// Cuts at blanks, and fills in %t and %o. Single quotes and a backslash prevent both.
Result<Words> words_of(std::string_view line, std::size_t task, std::size_t offset) {
  Words words;
  bool is_in_word = false;
  bool is_quoted = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const std::string_view pair = line.substr(at, 2);
    if (!is_quoted && (line[at] == ' ' || line[at] == '\t')) {
      is_in_word = false;
      continue;
    }
    if (!std::exchange(is_in_word, true)) words.emplace_back();
    if (line[at] == '\'') {
      is_quoted = !is_quoted;
    } else if (!is_quoted && (pair == "%t" || pair == "%o")) {
      words.back() += std::to_string(line[++at] == 't' ? task : offset);
    } else {
      if (!is_quoted && pair.size() == 2 && line[at] == '\\') ++at;
      words.back() += line[at];
    }
  }
  if (is_quoted) return fail(ErrorCode::Invalid, "a quote is not closed");
  if (words.empty()) return fail(ErrorCode::Invalid, "no program follows the tasks");
  return words;
}

Result<std::vector<std::size_t>> tasks_in(std::string_view list, const std::vector<Words>& so_far) {
  std::vector<std::size_t> tasks;
  for (std::size_t task = 0; list == "*" && task < so_far.size(); ++task) {
    if (so_far[task].empty()) tasks.push_back(task);
  }
  if (list == "*") return tasks;
  for (const std::string_view range : split(list, ',')) {
    const auto ends = split(range, '-');
    const auto first = parse_integer(ends[0]);
    const auto last = parse_integer(ends.back());
    if (ends.size() > 2 || !first || !last || *last < *first || *last >= std::ssize(so_far)) {
      return fail(ErrorCode::Invalid, "Invalid task range specification " + quote(range),
                  formatted("the step has tasks 0 to {}", so_far.size() - 1));
    }
    for (auto task = *first; task <= *last; ++task) tasks.push_back(static_cast<std::size_t>(task));
  }
  return tasks;
}

Result<> read_line(std::string_view line, std::vector<Words>& commands) {
  if (line.empty() || line.starts_with('#')) return {};
  const auto blank = std::min(line.size(), line.find_first_of(" \t"));
  std::size_t offset = 0;
  for (const std::size_t task : TRY(tasks_in(line.substr(0, blank), commands))) {
    if (!commands[task].empty()) {
      return fail(ErrorCode::Invalid, formatted("duplicate record for task {}", task));
    }
    commands[task] = TRY(words_of(line.substr(blank), task, offset++));
  }
  return {};
}

}  // namespace

Result<std::vector<Words>> read_multi_prog(std::string_view text, std::size_t tasks) {
  std::vector<Words> commands(tasks);
  std::string line;
  int number = 0;
  for (const std::string_view part : split(text, '\n')) {
    ++number;
    line += part;
    if (line.ends_with('\\')) {
      line.pop_back();
      continue;
    }
    if (Result<> read = read_line(trim(line), commands); !read) {
      read.error().line = number;
      return fail(read.error());
    }
    line.clear();
  }
  const auto missing = std::ranges::find(commands, Words{});
  if (missing == commands.end()) return commands;
  return fail(ErrorCode::Invalid, formatted("no record for task id {}", missing - commands.begin()),
              "a line that begins with * takes the tasks that are left");
}

}  // namespace drover::slurm_commands::steps
