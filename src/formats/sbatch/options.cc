#include "formats/sbatch/options.h"

namespace drover::formats::sbatch {

Error Option::blame(Error error) const {
  error.message = formatted("--{}: {}", kind->name, error.message);
  error.field = formatted("--{}", kind->name);
  error.line = line;
  return error;
}

Result<std::span<const std::string>> Options::parse(Words words, int line) {
  while (!words.empty() && words.front().starts_with('-') && words.front() != "-") {
    const std::string_view word = words.front();
    words = words.subspan(1);
    if (word == "--") break;
    Result<> parsed = word.starts_with("--") ? parse_long(word.substr(2), words, line)
                                             : parse_letters(word.substr(1), words, line);
    if (parsed) continue;
    parsed.error().line = line;
    return fail(parsed.error());
  }
  return words;
}

Result<> Options::parse_long(std::string_view word, Words& rest, int line) {
  const auto equals = word.find('=');
  const std::string_view name = word.substr(0, equals);
  const Result<const OptionKind*> found = find_long_option(name);
  if (!found && is_unknown_option(name) && (!unknown_.empty() || may_go_to_slurm())) {
    add_unknown(word, found.error(), rest, line);
    return {};
  }
  if (!found) return fail(found.error());
  const OptionKind* kind = *found;
  if (equals == std::string_view::npos) {
    if (kind->argument == Argument::required) return add_with_next_word(kind, rest, line);
    all_.push_back({kind, "", line});
    return {};
  }
  if (kind->argument == Argument::none) {
    return fail(ErrorCode::Invalid, formatted("--{} takes no value", kind->name),
                formatted("write --{} alone", kind->name));
  }
  all_.push_back({kind, std::string(word.substr(equals + 1)), line});
  return {};
}

void Options::add_unknown(std::string_view word, Error refusal, Words& rest, int line) {
  refusal.line = line;
  std::string whole = formatted("--{}", word);
  // A directive has no operands, so there the next word can only be its value.
  if (line > 0 && word.find('=') == std::string_view::npos && !rest.empty() &&
      !rest.front().starts_with('-')) {
    whole += "=" + rest.front();
    rest = rest.subspan(1);
  }
  unknown_.push_back({std::move(whole), std::move(refusal)});
}

Result<> Options::parse_letters(std::string_view letters, Words& rest, int line) {
  while (!letters.empty()) {
    const OptionKind* kind = TRY(find_short_option(letters.front()));
    letters.remove_prefix(1);
    if (kind->argument == Argument::required && letters.empty()) {
      return add_with_next_word(kind, rest, line);
    }
    const auto value = kind->argument == Argument::none ? "" : std::exchange(letters, {});
    all_.push_back({kind, std::string(value), line});
  }
  return {};
}

Result<> Options::add_with_next_word(const OptionKind* kind, Words& rest, int line) {
  if (rest.empty()) {
    return fail(ErrorCode::Invalid, formatted("--{} needs a value", kind->name),
                formatted("write --{}=VALUE", kind->name));
  }
  all_.push_back({kind, rest.front(), line});
  rest = rest.subspan(1);
  return {};
}

Result<> Options::add(std::string_view name, std::string value, int line) {
  const OptionKind* kind = TRY(find_long_option(name));
  all_.push_back({kind, std::move(value), line});
  return {};
}

void Options::append(const Options& stronger) {
  all_.insert(all_.end(), stronger.all_.begin(), stronger.all_.end());
  unknown_.insert(unknown_.end(), stronger.unknown_.begin(), stronger.unknown_.end());
  if (stronger.has_slurm_pool_) has_slurm_pool_ = stronger.has_slurm_pool_;
}

const Option* Options::last(std::string_view name) const {
  const Option* found = nullptr;
  for (const Option& option : all_) {
    if (option.kind->name == name) found = &option;
  }
  return found;
}

}  // namespace drover::formats::sbatch
