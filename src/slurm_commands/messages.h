#pragma once

// Printing in Slurm's manner: results on standard output, and "sbatch: error: ..." on the other.

#include <string_view>

#include "base/result.h"

namespace drover::slurm_commands {

/// The release whose commands these follow. Tools read it from `--version` to choose their flags.
inline constexpr std::string_view slurm_release = "22.05.8";

/// Writes to standard output at once. If that fails, the program ends.
void print(std::string_view bytes);

/// `bytes` as they are, on standard error.
void print_to_errors(std::string_view bytes);

/// Prints "slurm 22.05.8", and gives the exit status 0.
int print_version();

/// One command's lines on standard error. What they are given is made printable.
class Messages {
 public:
  explicit constexpr Messages(std::string_view command) : command_(command) {}

  [[nodiscard]] std::string_view command() const { return command_; }

  /// "COMMAND: text".
  void say(std::string_view text) const;

  /// "COMMAND: warning: text", and so on.
  void warning(std::string_view text) const;
  void error(std::string_view text) const;
  void fatal(std::string_view text) const;

  /// "COMMAND: hint: text", unless it is empty: what Drover knows beyond Slurm's words.
  void hint(std::string_view text) const;

  /// These give the place and the message, and then the hint.
  void warning(const Error& problem) const;
  void error(const Error& problem) const;

  /// The message and the hint of `cause`, as hints to a line in Slurm's words.
  void explain(const Error& cause) const;

  /// `lead` as it is and Slurm's words for `cause` on one line, and then what they leave out.
  void failure(std::string_view lead, const Error& cause) const;

 private:
  std::string_view command_;
};

/// Slurm's words for a failure to reach the server or a refusal by it, such as "Access/permission
/// denied"; the error's own message if Slurm has none.
std::string slurm_words_for(const Error& error);

}  // namespace drover::slurm_commands
