#include "model/data_source.h"

#include "base/path_rules.h"
#include "base/text.h"
#include "model/config.h"

namespace drover {

DataSourceKind DataSource::kind() const {
  if (git) return DataSourceKind::git;
  if (s3) return DataSourceKind::s3;
  if (!pvc.empty()) return DataSourceKind::pvc;
  if (!secret_files.empty()) return DataSourceKind::secret_files;
  return config_files.empty() ? DataSourceKind::host_path : DataSourceKind::config_files;
}

std::map<std::string, std::string> DataSource::secrets() const {
  std::map<std::string, std::string> names;
  if (git) names["git.tokenSecret"] = git->token_secret;
  if (s3) {
    names["s3.accessKeySecret"] = s3->access_key_secret;
    names["s3.secretKeySecret"] = s3->secret_key_secret;
  }
  std::erase_if(names, [](const auto& entry) { return entry.second.empty(); });
  for (const auto& [file, secret] : secret_files) names[formatted("secretFiles.{}", file)] = secret;
  return names;
}

std::string DataSourceOwner::text() const {
  return project.empty() ? "department " + department : "project " + project;
}

DataSource as_in_force(DataSource source, const DataSourceConfig& config) {
  if (source.mount_path.empty()) source.mount_path = "/data/" + source.name;
  if (!source.secret_files.empty() || !source.config_files.empty() ||
      access_to(source.host_path, config.host_paths) == PathAccess::read) {
    source.read_only = true;
  }
  return source;
}

Result<> check_is_allowed(const DataSource& source, const DataSourceConfig& config) {
  if (source.host_path.empty() ||
      access_to(source.host_path, config.host_paths) != PathAccess::none) {
    return {};
  }
  std::vector<std::string> paths;
  paths.reserve(config.host_paths.size());
  for (const AllowedPath& allowed : config.host_paths) paths.push_back(allowed.path);
  return fail_field(
      "hostPath", quote(source.host_path) + " is not within a path that the server allows",
      formatted("{}an administrator can add to dataSources.hostPaths in the configuration",
                paths.empty() ? "" : formatted("use one within {}; or ", join(paths, ", "))));
}

Result<> check_data_source_config(const DataSourceConfig& config) {
  const std::vector<AllowedPath>& paths = config.host_paths;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const std::string field = formatted("dataSources.hostPaths[{}].path", i);
    if (!is_plain_path(paths[i].path)) {
      return fail_field(field, quote(paths[i].path) + " is not a plain absolute path",
                        "write it as /mnt/datasets, with no . or .. and no / at its end");
    }
    for (std::size_t earlier = 0; earlier < i; ++earlier) {
      if (paths[earlier].path != paths[i].path) continue;
      return fail_field(field, quote(paths[i].path) + " is listed twice", "remove one");
    }
  }
  return {};
}

}  // namespace drover
