#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/run.h"

namespace drover::cli {

struct Flag {
  std::string_view name;   ///< With its dashes: "--gpus".
  std::string_view value;  ///< How help shows its value; empty for a switch.
  std::string_view help;   ///< Empty to leave it out of help.
  char letter = 0;

  /// The values to complete, unless `value` lists them as "a|b" or completion/values.cc knows it.
  const std::vector<std::string>& (*choices)() = nullptr;
};

bool looks_like_flag(std::string_view word);

/// The flag that a word such as "--gpus=2" or "-g2" gives, or null.
const Flag* flag_named_by(std::string_view word, const std::vector<Flag>& flags);

/// What a command was given.
class Invocation {
 public:
  std::vector<std::string> operands;
  std::vector<std::string> argument_vector;
  std::map<std::string, std::vector<std::string>, std::less<>> flags;
  const HomeCommands* home = nullptr;

  /// The flags that were given by an alias, and that alias.
  std::map<std::string, std::string, std::less<>> spellings;

  [[nodiscard]] bool has(std::string_view flag) const { return flags.contains(flag); }
  [[nodiscard]] bool is_on(std::string_view flag) const { return value(flag) == "true"; }
  [[nodiscard]] bool json() const { return is_on("--json"); }

  /// What an error should call the flag.
  [[nodiscard]] std::string_view spelling_of(std::string_view flag) const;

  /// The last value, or "" if the flag was not given.
  [[nodiscard]] std::string value(std::string_view flag) const;
  [[nodiscard]] std::vector<std::string> values(std::string_view flag) const;

  /// A flag's value as a whole number of at least `least`, if it was given.
  Result<std::optional<std::int64_t>> number(std::string_view flag, std::int64_t least = 0);

  /// An error that ends the command with the status for wrong usage.
  Failure misuse(std::string message, std::string hint = {});
  Failure misuse_of(std::string_view flag, const Error& error);
  void note_misuse() { misused_ = true; }
  [[nodiscard]] bool was_misused() const { return misused_; }

  /// Refuses two flags that exclude each other.
  Result<> not_both(std::string_view flag, std::string_view other);

 private:
  bool misused_ = false;
};

inline constexpr std::size_t any_number = SIZE_MAX;

/// Everything about one command: its parser, help, completion, manual page and reference are all
/// made from it.
struct Command {
  std::string_view name;  ///< "list", or "token create".
  std::string_view usage;
  std::string_view summary;
  std::string_view details;
  std::vector<std::string_view> examples;
  std::vector<Flag> flags;
  std::size_t least_operands = 0;
  std::size_t most_operands = 0;
  bool takes_argument_vector = false;
  bool takes_runai_flags = false;

  /// Returns the exit status.
  Result<int> (*run)(Invocation&) = nullptr;
};

/// The command's own flags, and those that every command has.
std::vector<Flag> flags_of(const Command& command);

/// Reads the words after a command's name into `invocation`.
Result<> parse_arguments(const Command& command, std::vector<std::string> words,
                         Invocation& invocation);

}  // namespace drover::cli
