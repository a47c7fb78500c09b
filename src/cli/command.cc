#include "cli/command.h"

#include "base/text.h"

namespace drover::cli {

std::string Invocation::value(std::string_view flag) const {
  const auto found = flags.find(flag);
  return found == flags.end() ? "" : found->second.back();
}

std::vector<std::string> Invocation::values(std::string_view flag) const {
  const auto found = flags.find(flag);
  return found == flags.end() ? std::vector<std::string>() : found->second;
}

Result<std::optional<std::int64_t>> Invocation::number(std::string_view flag, std::int64_t least) {
  if (!has(flag)) return std::nullopt;
  const auto parsed = parse_integer(value(flag));
  if (parsed >= least) return parsed;
  return misuse_of(flag, {.message = "found " + quote(value(flag)),
                          .hint = formatted("give a whole number of {} or more", least)});
}

Failure Invocation::misuse(std::string message, std::string hint) {
  misused_ = true;
  return fail(ErrorCode::Invalid, std::move(message), std::move(hint));
}

Failure Invocation::misuse_of(std::string_view flag, const Error& error) {
  Failure failure = misuse(formatted("{}: {}", flag, error.message), error.hint);
  failure.value().field = error.field;
  return failure;
}

Result<> Invocation::not_both(std::string_view flag, std::string_view other) {
  if (!has(flag) || !has(other)) return {};
  return misuse(formatted("{} and {} exclude each other", flag, other), "give one of them");
}

std::vector<Flag> flags_of(const Command& command) {
  std::vector<Flag> flags = command.flags;
  flags.push_back({"--json", "", "Print the API's reply and nothing else"});
  flags.push_back({"--help", "", "Show this help", 'h'});
  return flags;
}

}  // namespace drover::cli
