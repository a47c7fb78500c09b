#include "engines/local/job_commands.h"

#include <unistd.h>

#include <filesystem>

#include "model/slurm_job.h"
#include "os/file.h"

namespace drover::engines::local {
namespace {

namespace fs = std::filesystem;

constexpr const char* own_program = "/proc/self/exe";

bool anybody_can_run(fs::path path) {
  std::error_code error;
  for (;; path = path.parent_path()) {
    const fs::perms mode = fs::status(path, error).permissions();
    if (error || (mode & fs::perms::others_exec) == fs::perms::none) return false;
    if (!path.has_relative_path()) return true;
  }
}

/// In one step, since jobs that outlived the last server may be using it.
Result<> replace_link(const std::string& path, const std::string& target) {
  std::error_code error;
  if (fs::read_symlink(path, error) == target) return {};
  const std::string fresh = path + ".new";
  ::unlink(fresh.c_str());
  if (::symlink(target.c_str(), fresh.c_str()) == 0 && ::rename(fresh.c_str(), path.c_str()) == 0) {
    return {};
  }
  return fail_errno("cannot make " + path);
}

}  // namespace

Result<> install_job_commands(const Home& home) {
  const std::string path = home.commands() + "/drover";
  std::error_code error;
  const fs::path program = fs::canonical(own_program, error);
  if (error || (::geteuid() == 0 && !anybody_can_run(program))) {
    TRY(os::replace_file(path, TRY(os::read_file(own_program, SIZE_MAX)), 0755));
  } else if (program != fs::weakly_canonical(home.commands(), error) / "drover") {
    TRY(replace_link(path, program));
  }
  for (const std::string_view name : slurm_command_names) {
    TRY(replace_link(formatted("{}/{}", home.commands(), name), "drover"));
  }
  return {};
}

}  // namespace drover::engines::local
