#include "runner/containers/apptainer_program.h"

#include <unistd.h>

#include "base/json.h"
#include "base/text.h"
#include "os/file.h"
#include "runner/containers/image_files.h"
#include "runner/containers/pull_failure.h"
#include "runner/containers/registries.h"

namespace drover::runner::containers {
namespace {

constexpr std::string_view oras_scheme = "oras://";
constexpr std::string_view progress_label = "INFO:";
constexpr std::size_t longest_complaint = 400;

}  // namespace

std::optional<ApptainerProgram> ApptainerProgram::find(const protocol::Launch& launch) {
  if (auto path = find_tool(launch, "apptainer")) {
    return ApptainerProgram(launch, std::move(*path), "APPTAINER_");
  }
  if (auto path = find_tool(launch, "singularity")) {
    return ApptainerProgram(launch, std::move(*path), "SINGULARITY_");
  }
  return std::nullopt;
}

Invocation ApptainerProgram::command(std::vector<std::string> words,
                                     const std::string& scratch) const {
  words.insert(words.begin(), path_);
  Invocation call{std::move(words), tool_environment(*launch_)};
  // Variables, since a version that lacks an option would refuse it.
  const auto set = [&](std::string_view name, std::string_view value) {
    set_variable(call.environment, formatted("{}{}", prefix_, name), value);
  };
  set("CONFIGDIR", scratch + "/settings");
  set("CACHEDIR", scratch + "/cache");
  set("TMPDIR", scratch);
  set("NO_EVAL", "1");
  set_variable(call.environment, "TMPDIR", scratch);
  return call;
}

Result<ToolEnd> ApptainerProgram::run(std::vector<std::string> words,
                                      const TellProgress& on_line) const {
  const std::string scratch = TRY(node_scratch(*launch_));
  Invocation call = command(std::move(words), scratch);
  return run_tool({.arguments = std::move(call.arguments),
                   .environment = std::move(call.environment),
                   .on_line = on_line});
}

/// The pod's login, else the owner's own with this program, else theirs with podman or Docker.
Result<> ApptainerProgram::offer_credentials(std::string_view registry) const {
  TRY(write_credentials(*launch_));
  const std::string home = value_in(tool_environment(*launch_), "HOME").value_or("");
  const std::string own =
      formatted("{}/.{}/docker-config.json", home, to_lower(prefix_.substr(0, prefix_.size() - 1)));
  const bool uses_own = login_for(launch_->setup->containers, registry) == nullptr &&
                        os::read_file(own).value_or("").find(registry) != std::string::npos;
  const std::string settings = TRY(node_scratch(*launch_)) + "/settings";
  TRY(os::make_directory(settings, 0700));
  const std::string link = settings + "/docker-config.json";
  ::unlink(link.c_str());
  if (::symlink((uses_own ? own : credentials_file(*launch_)).c_str(), link.c_str()) != 0) {
    return fail_errno("cannot make " + link);
  }
  return {};
}

Result<> ApptainerProgram::pull(const std::string& image, const std::string& path,
                                const TellProgress& tell) const {
  const protocol::Containers& containers = launch_->setup->containers;
  const bool is_oras = image.starts_with(oras_scheme);
  const std::string plain = image.substr(is_oras ? oras_scheme.size() : 0);
  const ImageName name = TRY(name_to_pull(containers, plain));
  TRY(offer_credentials(name.registry));

  std::vector<std::string> words{"pull", "--disable-cache"};
  if (is_insecure(containers, name.registry)) words.emplace_back("--no-https");
  words.push_back(path);
  words.push_back(formatted("{}{}", is_oras ? oras_scheme : "docker://", name.text()));
  tell(formatted("Pulling {}", image));
  const ToolEnd end = TRY(run(std::move(words), [&](std::string_view line) {
    if (!line.starts_with(progress_label)) return;
    line = trim(line.substr(progress_label.size()));
    tell(formatted("Pulling {}: {}", image, line.substr(0, line.find_last_not_of('.') + 1)));
  }));
  if (end.exit_code != 0) return explain_pull_failure(containers, plain, end.errors);
  return {};
}

/// Apptainer makes no use of it, but keeps the original's settings as one of the file's objects.
std::string ApptainerProgram::directory_of(const std::string& path) const {
  const std::string objects = run({"sif", "list", path}).value_or(ToolEnd{}).output;
  for (const std::string_view line : split(objects, '\n')) {
    if (line.find("JSON.Generic") == std::string_view::npos) continue;
    const std::string number(trim(line.substr(0, line.find('|'))));
    const auto settings = parse_json(run({"sif", "dump", number, path}).value_or(ToolEnd{}).output);
    const Value* directory = settings ? settings->find("WorkingDir") : nullptr;
    if (directory != nullptr && directory->text.starts_with('/')) return directory->text;
  }
  return "/";
}

std::string complaint_in(std::string_view errors) {
  std::string_view last = trim(errors);
  for (const std::string_view line : split(errors, '\n')) {
    for (const std::string_view label : {"FATAL", "ERROR"}) {
      const auto colon = line.find(':', line.find(label));
      if (colon != std::string_view::npos) last = trim(line.substr(colon + 1));
    }
  }
  return printable(last.substr(0, longest_complaint));
}

}  // namespace drover::runner::containers
