#pragma once

// The flags of Run:ai's `submit` that are not Drover's own too. Each is translated or refused.

#include <span>

#include "cli/command.h"
#include "model/spec.h"

namespace drover::cli::runai {

/// Gives `invocation` Drover's flags for one value of the flag `name`.
using Translate = Result<> (*)(Invocation& invocation, std::string_view name,
                               const std::string& value);

/// Its flag's help says what it means here.
struct Alias {
  Flag flag;
  std::string_view own;           ///< The flag that it only renames, if there is no `translate`.
  Translate translate = nullptr;  ///< With neither, Drover does so anyway, and a note says that.
};

/// Flags that Drover has nothing for. The lists have spaces between their names.
struct Refusal {
  std::string_view with_values;
  std::string_view switches;
  std::string_view instead;

  [[nodiscard]] std::vector<Flag> flags() const;
};

std::span<const Alias> aliases();
std::span<const Refusal> refusals();

/// What to do without a flag that Run:ai's other commands have, and `command` lacks. Empty for any
/// other flag.
std::string_view instead_of(const Command& command, std::string_view flag);

/// Those of both tables.
std::vector<Flag> all_flags();

/// Run:ai's --command is a switch and Drover's takes text, so one that has none becomes -c.
/// `words` are those before the `--`.
void respell_command_switch(std::vector<std::string>& words);

/// Adds what the given aliases stand for. A refusal or a bad value is wrong usage.
Result<> translate_flags(Invocation& invocation);

/// Makes the amounts that were given as requests no limits, and leaves the other a limit.
void settle_requests(ResourceRequest& resources, const Invocation& invocation);

}  // namespace drover::cli::runai
