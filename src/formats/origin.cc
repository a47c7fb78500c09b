#include "formats/origin.h"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

namespace drover::formats {

Environment own_environment() {
  return environment_in(environ);
}

Environment environment_in(char** entries) {
  Environment variables;
  for (char** entry = entries; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const auto equals = text.find('=');
    if (equals == 0 || equals == std::string_view::npos) continue;
    variables.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return variables;
}

Result<std::string> absolute_path(const std::string& path) {
  std::error_code error;
  std::filesystem::path absolute = path;
  if (absolute.is_relative()) absolute = std::filesystem::current_path(error) / absolute;
  if (error) return fail_errno("cannot find the current directory", error.value());
  std::string text = absolute.lexically_normal();
  if (text.size() > 1 && text.ends_with('/')) text.pop_back();
  return text;
}

Result<> settle_origin(WorkloadSpec& spec, bool on_this_machine, std::string host) {
  if (!on_this_machine || !spec.inputs.empty()) {
    spec.origin = {.secrets = std::move(spec.origin.secrets)};
    if (spec.work_dir == "." || spec.work_dir == "./") spec.work_dir.clear();
    return {};
  }
  if (!spec.image.empty()) spec.origin.env.clear();
  spec.work_dir = TRY(absolute_path(spec.work_dir));
  spec.origin.directory = absolute_path(".").value_or(spec.work_dir);
  spec.origin.host = std::move(host);
  const mode_t mask = ::umask(0);
  ::umask(mask);
  spec.origin.umask = mask;
  return {};
}

}  // namespace drover::formats
