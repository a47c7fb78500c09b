#include "cli/command.h"

#include <algorithm>

#include "base/text.h"

namespace drover::cli {

bool looks_like_flag(std::string_view word) {
  return word.size() > 1 && word[0] == '-';
}

const Flag* flag_named_by(std::string_view word, const std::vector<Flag>& flags) {
  if (!looks_like_flag(word)) return nullptr;
  const auto found = std::ranges::find_if(flags, [&](const Flag& flag) {
    return word.substr(0, word.find('=')) == flag.name || word[1] == flag.letter;
  });
  return found == flags.end() ? nullptr : &*found;
}

std::string_view Invocation::spelling_of(std::string_view flag) const {
  const auto found = spellings.find(flag);
  return found == spellings.end() ? flag : std::string_view(found->second);
}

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
  Failure failure = misuse(formatted("{}: {}", spelling_of(flag), error.message), error.hint);
  failure.value().field = error.field;
  return failure;
}

Result<> Invocation::not_both(std::string_view flag, std::string_view other) {
  if (!has(flag) || !has(other)) return {};
  return misuse(formatted("{} and {} exclude each other", spelling_of(flag), spelling_of(other)),
                "give one of them");
}

std::vector<Flag> flags_of(const Command& command) {
  std::vector<Flag> flags = command.flags;
  flags.push_back({"--json", "", "Print the API's reply and nothing else"});
  flags.push_back({"--help", "", "Show this help", 'h'});
  return flags;
}

}  // namespace drover::cli
