#include <unistd.h>

#include <filesystem>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "formats/origin.h"
#include "model/slurm_job.h"

namespace drover::cli {
namespace {

namespace fs = std::filesystem;

/// A link to this program or to any other named drover, such as one that has since been moved.
bool is_shim(const fs::path& path, const fs::path& program) {
  std::error_code error;
  const fs::path target = fs::read_symlink(path, error);
  return !error && (target.filename() == "drover" || fs::equivalent(path, program, error));
}

Result<> check_is_free(const std::string& directory, const fs::path& program) {
  std::vector<std::string> taken;
  for (const std::string_view name : slurm_command_names) {
    std::error_code ignored;
    const fs::path path = fs::path(directory) / name;
    if (fs::exists(fs::symlink_status(path, ignored)) && !is_shim(path, program)) {
      taken.emplace_back(name);
    }
  }
  if (taken.empty()) return {};
  return fail(ErrorCode::Conflict,
              formatted("{} already has {}, not from Drover; nothing was changed", directory,
                        join(taken, ", ")),
              "name another directory, or run the commands as `drover sbatch` and so on");
}

/// In one step, since a job may be using the old one.
Result<> make_link(const std::string& path, const fs::path& program) {
  std::error_code ignored;
  if (fs::read_symlink(path, ignored) == program) return {};
  const std::string fresh = formatted("{}.{}", path, ::getpid());
  if (::symlink(program.c_str(), fresh.c_str()) != 0) return fail_errno("cannot make " + path);
  if (::rename(fresh.c_str(), path.c_str()) == 0) return {};
  Failure failure = fail_errno("cannot make " + path);
  ::unlink(fresh.c_str());
  return failure;
}

/// The first of Slurm's commands that `directory` has from somebody else.
std::optional<fs::path> other_slurm_in(const fs::path& directory, const fs::path& program) {
  for (const std::string_view name : slurm_command_names) {
    fs::path path = directory / name;
    if (::access(path.c_str(), X_OK) == 0 && !is_shim(path, program)) return path;
  }
  return std::nullopt;
}

void warn_of_path(const std::string& directory, const fs::path& program) {
  const char* path = std::getenv("PATH");
  bool is_on_path = false;
  std::optional<fs::path> other;
  bool other_is_first = false;
  for (const std::string_view entry : split(path == nullptr ? "" : path, ':')) {
    std::error_code ignored;
    const fs::path each = entry.empty() ? "." : entry;
    is_on_path = is_on_path || fs::equivalent(each, directory, ignored);
    if (other) continue;
    other = other_slurm_in(each, program);
    other_is_first = other && !is_on_path;
  }
  const std::string put_first = formatted("export PATH={}:\"$PATH\"", shell_quote(directory));
  if (!is_on_path) {
    warn({.message = formatted("{} is not on PATH{}", directory,
                               other ? "; put first, it would hide " + other->string() : ""),
          .hint = put_first});
  } else if (other_is_first) {
    warn({.message = other->string() + " comes earlier on PATH, so it is the one that runs",
          .hint = put_first});
  } else if (other) {
    warn({.message = formatted("the links hide {}, which comes later on PATH", other->string()),
          .hint = "run that one by its full path, or remove the links"});
  }
}

Result<int> shims(Invocation& invocation) {
  if (invocation.operands[0].empty()) return invocation.misuse("the directory's name is empty");
  const std::string directory = TRY(formats::absolute_path(invocation.operands[0]));
  std::error_code error;
  const fs::path program = fs::canonical("/proc/self/exe", error);
  if (error) return fail_errno("cannot find this program's own file", error.value());
  TRY(check_is_free(directory, program));
  fs::create_directories(directory, error);
  if (error) return fail_errno("cannot make " + directory, error.value());

  std::vector<std::string> links;
  links.reserve(slurm_command_names.size());
  for (const std::string_view name : slurm_command_names) {
    TRY(make_link(links.emplace_back(fs::path(directory) / name), program));
  }
  warn_of_path(directory, program);
  if (invocation.json()) {
    return done(print_line(write_json(Value::map().add("links", to_value(links)))));
  }
  return done(print_line(printable(
      formatted("Slurm's {} commands in {} run {}", links.size(), directory, program.string()))));
}

}  // namespace

std::vector<Command> shims_commands() {
  return {{.name = "shims",
           .usage = "DIR",
           .summary = "Link sbatch, squeue and Slurm's other commands into a directory",
           .details = "It replaces only links of its own, so never a real Slurm. Each command also "
                      "runs without a link, as in `drover sbatch job.sh`.",
           .examples = {"drover shims ~/.local/bin"},
           .least_operands = 1,
           .most_operands = 1,
           .run = shims}};
}

}  // namespace drover::cli
