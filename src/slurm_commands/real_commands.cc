#include "slurm_commands/real_commands.h"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "base/text.h"
#include "slurm_commands/messages.h"

namespace drover::slurm_commands {
namespace {

namespace fs = std::filesystem;

constexpr int cannot_run = 127;

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

/// Drover's own allocations have Slurm's variables too, and always one of the last two.
bool is_in_real_allocation() {
  return !variable("SLURM_JOB_ID").empty() && !variable("SLURM_JOB_NODELIST").empty() &&
         variable("DROVER_JOB_DIR").empty() && variable("DROVER_JOB_GPUS_PER_NODE").empty();
}

bool is_real(const std::string& path) {
  std::error_code error;
  const fs::path program = fs::canonical(path, error);
  return !error && fs::is_regular_file(program, error) && ::access(path.c_str(), X_OK) == 0 &&
         !program.filename().string().starts_with("drover") &&
         !fs::equivalent(program, "/proc/self/exe", error);
}

std::optional<std::string> find_real(std::string_view name, std::string_view directories) {
  for (const std::string_view directory : split(directories, ':')) {
    std::string path = formatted("{}/{}", directory, name);
    if (directory.starts_with('/') && is_real(path)) return path;
  }
  return std::nullopt;
}

}  // namespace

std::optional<int> give_way_to_slurm(std::string_view name, char** argv) {
  const std::string_view named = variable("DROVER_SLURM_COMMANDS");
  if (named.empty() && !is_in_real_allocation()) return std::nullopt;
  std::optional<std::string> program = find_real(name, named);
  if (!program) program = find_real(name, variable("PATH"));
  if (!program && named.empty()) return std::nullopt;

  const Messages messages(name);
  if (program) {
    argv[0] = program->data();
    ::execv(argv[0], argv);
    messages.error(fail_errno("cannot run " + *program).value());
  } else {
    messages.error(formatted("Slurm's own {} is neither in {} nor on PATH", name, named));
    messages.hint(formatted("add its directory to PATH; `drover {}` is Drover's", name));
  }
  return cannot_run;
}

}  // namespace drover::slurm_commands
