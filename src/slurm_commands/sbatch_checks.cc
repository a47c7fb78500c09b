// What Slurm accepts, and then fails with no word to the user. The server itself checks --chdir
// and the directories that the output's names give.

#include <unistd.h>

#include "base/text.h"
#include "os/file.h"
#include "os/search_path.h"
#include "slurm_commands/sbatch_parts.h"

namespace drover::slurm_commands {
namespace {

constexpr auto npos = std::string::npos;

std::string path_in(const WorkloadSpec& spec, std::string_view name) {
  return name.starts_with('/') ? std::string(name) : formatted("{}/{}", spec.work_dir, name);
}

Result<> check_access(std::string_view field, std::string_view verb, const std::string& path,
                      int mode, std::string hint) {
  if (::access(path.c_str(), mode) == 0) return {};
  const Failure failure = fail_errno(formatted("cannot {} {}", verb, path));
  return fail_field(field, failure.value().message, std::move(hint));
}

Result<> check_interpreter(const WorkloadSpec& spec) {
  const std::string_view script = spec.script;
  const std::string_view line = trim(script.substr(2, script.find('\n') - 2));
  const std::string_view program = line.substr(0, line.find_first_of(" \t"));
  const auto* hint = "mend the #! line, or install the interpreter";
  TRY(check_access("script", "run its interpreter", path_in(spec, program), X_OK, hint));

  const std::string_view name = trim(line.substr(program.size()));
  const Environment& env = spec.env.contains("PATH") ? spec.env : spec.origin.env;
  if (!program.ends_with("/env") || name.empty() || name.starts_with('-') ||
      name.find_first_of("/=") != npos || !env.contains("PATH") ||
      os::find_in_path(name, env.at("PATH"), X_OK)) {
    return {};
  }
  return fail_field("script", formatted("its interpreter {} is not on PATH", quote(name)), hint);
}

Result<> check_output(const WorkloadSpec& spec, std::string_view field, const std::string& name) {
  const std::string path = path_in(spec, name);
  if (name.empty()) return {};
  if (os::exists(path + "/.")) {
    return fail_field(field, path + " is a directory", "name a file in it, such as %j.out");
  }
  if (os::exists(path)) return check_access(field, "write to", path, W_OK, "name another file");
  if (name.find('/') != npos) return {};
  return check_access(field, "write in", spec.work_dir, W_OK,
                      "submit from a directory of your own, or give --chdir or --output");
}

Result<> check_here(const WorkloadSpec& spec) {
  TRY(check_interpreter(spec));
  const Streams& streams = spec.streams;
  if (!streams.input.empty() && streams.input.find_first_of("%\\") == npos) {
    TRY(check_access("streams.input", "read", path_in(spec, streams.input), R_OK,
                     "create it first, or name another"));
  }
  TRY(check_output(spec, "streams.output", streams.output));
  return check_output(spec, "streams.error", streams.error);
}

}  // namespace

Result<> check_launch(JobDraft& draft) {
  const WorkloadSpec& spec = draft.file.spec;
  // The jobs that it waits for may make what is missing.
  if (!spec.depends_on.empty() || !os::exists(spec.work_dir + "/.")) return {};
  const Result<> checked = check_here(spec);
  // A cluster's nodes may have programs and directories that this machine lacks.
  return checked || draft.goes_to_slurm() ? Result<>() : checked;
}

}  // namespace drover::slurm_commands
