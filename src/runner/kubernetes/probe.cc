// A probe's command that uses the container's variables.

#include <algorithm>

#include "runner/child.h"
#include "runner/containers/inside_program.h"
#include "runner/expansion.h"
#include "runner/kubernetes/container.h"
#include "runner/kubernetes/parts.h"
#include "runner/tool.h"

namespace drover::runner::kubernetes {

int run_probe(const std::vector<std::string>& words) {
  const auto dashes = std::ranges::find(words, "--");
  if (words.end() - dashes < 2) return give_up({.message = "the probe was given no command"});
  std::vector<std::string> environment = containers::image_environment();
  protocol::Launch launch;
  launch.arguments.assign(dashes + 1, words.end());
  for (auto name = words.begin(); name != dashes; ++name) {
    set_variable(launch.environment, *name, value_in(environment, *name).value_or(""));
  }
  if (const Result<> expanded = expand_variables(launch); !expanded) {
    return give_up(expanded.error());
  }
  const ExecFailure failure = exec_program(std::move(launch.arguments), std::move(environment));
  return give_up({.message = failure.message}, failure.exit_code);
}

}  // namespace drover::runner::kubernetes
