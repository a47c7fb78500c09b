#pragma once

// Docker's command lines, as far as the pod's `docker` must understand them.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace drover::runner::containers::docker_command {

using Words = std::vector<std::string>;

struct Option {
  std::string name;  ///< The long one, without its dashes.
  std::optional<std::string> value;

  [[nodiscard]] std::string word() const;
};
using Options = std::vector<Option>;

struct Line {
  Words global;
  Words verb;  ///< As it was written: "run", or "container" and "run".
  Words rest;

  /// The verb's shortest name: "ps" for "container ls". Empty if there is no verb.
  [[nodiscard]] std::string action() const;
};

/// Takes the words after `docker`. Refuses the options that lead to another daemon.
Result<Line> read_line(const Words& words);

struct Arguments {
  Options options;
  Words operands;  ///< For run and create, the image and then its command, untouched.

  /// The last value that the option was given.
  [[nodiscard]] std::optional<std::string> value_of(std::string_view name) const;
  [[nodiscard]] bool is_on(std::string_view flag) const;
  [[nodiscard]] Words option_words() const;
};

/// For the actions run, create, pull, push, login and logout.
Result<Arguments> read_arguments(const Line& line);

/// From long options alone, each as "--name", "--name=value", or "--name" and "value".
Options options_in(const Words& words);

}  // namespace drover::runner::containers::docker_command
