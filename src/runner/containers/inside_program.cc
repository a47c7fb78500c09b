#include "runner/containers/inside_program.h"

#include <sys/wait.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/text.h"
#include "os/process_tree.h"
#include "runner/child.h"
#include "runner/tool.h"

namespace drover::runner::containers {
namespace {

constexpr int not_found = 127;

std::optional<std::string> find_shell() {
  const std::string directories =
      formatted("/bin:{}:{}", system_path, value_in(image_environment(), "PATH").value_or(""));
  for (const std::string_view name : {"bash", "sh"}) {
    for (const std::string_view directory : split(directories, ':')) {
      std::string path = formatted("{}/{}", directory, name);
      if (directory.starts_with('/') && ::access(path.c_str(), X_OK) == 0) return path;
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string> image_environment() {
  std::vector<std::string> environment = own_variables();
  if (!value_in(environment, "PATH")) set_variable(environment, "PATH", system_path);
  return environment;
}

void overlay(std::vector<std::string>& environment, const std::vector<std::string>& over) {
  for (const std::string_view entry : over) {
    const auto equals = entry.find('=');
    if (equals == std::string_view::npos) continue;
    set_variable(environment, entry.substr(0, equals), entry.substr(equals + 1));
  }
}

Result<std::vector<std::string>> arguments_for(const Program& program) {
  if (!program.arguments.empty()) return program.arguments;
  const std::optional<std::string> shell = find_shell();
  if (!shell) {
    return fail(ErrorCode::NotFound,
                "the image has no shell, neither bash nor sh; name a program and its arguments, "
                "as a list or after --");
  }
  if (program.text.empty()) return std::vector{*shell};
  return std::vector<std::string>{*shell, "-c", program.text};
}

News news_of_end(int status) {
  return {.has_ended = true,
          .exit_code = os::exit_code_of(status),
          .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0};
}

News news_of_failure(const Error& error) {
  return {.has_ended = true,
          .exit_code = error.code == ErrorCode::NotFound ? not_found : ExecFailure{}.exit_code,
          .failure = error.message};
}

}  // namespace drover::runner::containers
