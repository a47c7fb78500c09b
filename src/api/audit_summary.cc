#include "api/audit_summary.h"

#include <algorithm>

#include "base/exec_stream.h"
#include "base/mapping.h"
#include "base/text.h"

namespace drover::api {
namespace {

constexpr std::size_t longest_text = 200;
constexpr std::size_t longest_summary = 600;

/// A key that is not here has only its name entered, so a new field can give nothing away.
constexpr std::string_view plain_keys =
    "administrator administrators amount arguments array category connection connections container "
    "copyOf "
    "department "
    "email endsAt "
    "executable expiresIn from gracePeriod hold limit memberBudgets members monthlyBudget name "
    "overdraft path pod pools preemptible priority program project queue quota rank readOnly "
    "reason resources retries role signal subject terminal timeLimit to type unixAccount user "
    "viewers "
    "dataSources force hostPath mountPath "
    "policy software workload "
    "weight";

bool is_plain(std::string_view key) {
  static const std::vector<std::string_view> keys = split(plain_keys, ' ');
  return std::ranges::count(keys, key) > 0;
}

bool holds_token(std::string_view text) {
  constexpr std::string_view prefix = "drover_";
  constexpr std::size_t enough_digits = 16;
  for (auto at = text.find(prefix); at != std::string_view::npos; at = text.find(prefix, at + 1)) {
    const std::string_view digits = text.substr(at + prefix.size(), enough_digits);
    if (digits.size() == enough_digits &&
        digits.find_first_not_of("0123456789abcdef") == std::string_view::npos) {
      return true;
    }
  }
  return false;
}

/// Between characters.
std::string cut(std::string text, std::size_t size) {
  if (text.size() <= size) return text;
  while (utf8_length(std::string_view(text).substr(size)) == 0) --size;
  return text.substr(0, size) + "...";
}

/// In quotes if it could be taken for more than one part of a summary.
std::string word_of(const Value& value) {
  const bool is_bare = value.is_scalar() && !value.text.empty() &&
                       value.text.find_first_of(" =\"") == std::string::npos;
  return safe_text(is_bare ? value.text : write_json(value));
}

}  // namespace

std::string safe_text(std::string_view text) {
  text = text.substr(0, 2 * longest_text);
  return holds_token(text) ? "(hidden)" : cut(printable(text), longest_text);
}

std::string summary_of(const Value& fields, bool is_patch) {
  if (fields.kind != Value::Kind::map) return {};
  std::string summary;
  for (const Value& field : fields.items) {
    if (!is_patch && field.text.empty() && field.items.empty()) continue;
    if (!summary.empty()) summary += ' ';
    summary += word_of(Value::of(field.key));
    if (is_plain(field.key)) summary += '=' + word_of(field);
    if (summary.size() > longest_summary) break;
  }
  return cut(std::move(summary), longest_summary);
}

Value fields_of_start(std::string_view message) {
  Value fields = Value::map();
  if (!message.starts_with(exec_stream::start)) return fields;
  const auto start = from_own_json<exec_stream::ExecStart>(message.substr(1));
  if (!start) return fields;
  if (!start->command.empty()) {
    // Some people give a whole command line as one word.
    const std::string& first = start->command[0];
    fields.add("program", Value::of(first.substr(0, first.find_first_of(" \t\n="))));
    fields.add("arguments", Value::integer(std::ssize(start->command) - 1));
  }
  if (!start->container.empty()) fields.add("container", Value::of(start->container));
  fields.add("terminal", Value::boolean(start->terminal));
  return fields;
}

}  // namespace drover::api
