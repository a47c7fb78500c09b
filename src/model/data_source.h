#pragma once

// Data that a project or a department keeps for workloads. docs/data-sources.md has the rules.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/describe.h"
#include "base/quantity.h"
#include "base/result.h"
#include "base/time.h"

namespace drover {

struct DataSourceConfig;
struct Value;

namespace limits {
inline constexpr std::size_t data_sources_of_workload = 32;
inline constexpr std::int64_t data_sources_of_owner = 200;
inline constexpr std::size_t data_source_files = 100;
inline constexpr Bytes config_files = {256LL * 1024};
inline constexpr Bytes data_source_files_of_workload = {1024LL * 1024};
}  // namespace limits

struct GitSource {
  std::string url;
  std::string revision;  ///< A branch, tag or commit; by default the repository's own branch.
  std::string username;
  std::string token_secret;

  static constexpr bool sparse = true;
};
DROVER_RECORD(GitSource, (), url, revision, username, token_secret)

struct S3Source {
  std::string endpoint;  ///< By default Amazon's.
  std::string region;
  std::string bucket;
  std::string prefix;
  std::string access_key_secret;
  std::string secret_key_secret;

  static constexpr bool sparse = true;
};
DROVER_RECORD(S3Source, (), endpoint, region, bucket, prefix, access_key_secret, secret_key_secret)

BOOST_DEFINE_ENUM_CLASS(DataSourceKind, host_path, git, s3, secret_files, config_files, pvc)

/// It has one of the last six, which is its kind.
struct DataSource {
  std::string name;
  std::string description;
  std::string mount_path;
  bool read_only = false;

  std::string host_path;
  std::optional<GitSource> git;
  std::optional<S3Source> s3;
  std::map<std::string, std::string> secret_files;  ///< Each file's name, and its secret's.
  std::map<std::string, std::string> config_files;  ///< Each file's name, and its content.
  std::string pvc;  ///< A PersistentVolumeClaim in the namespace of the workload's project.

  [[nodiscard]] DataSourceKind kind() const;

  /// The secrets that it names, by the field that names each.
  [[nodiscard]] std::map<std::string, std::string> secrets() const;

  static constexpr bool sparse = true;
};
DROVER_RECORD(DataSource, (), name, description, mount_path, read_only, host_path, git, s3,
              secret_files, config_files, pvc)

/// One of the two is empty.
struct DataSourceOwner {
  std::string project;
  std::string department;

  /// "project vision".
  [[nodiscard]] std::string text() const;
};

/// Its `mount_path` and `read_only` are those in force.
struct DataSourceReport : DataSource {
  std::optional<std::string> project;
  std::optional<std::string> department;
  DataSourceKind kind_ = DataSourceKind::host_path;
  TimePoint updated_at;
  std::string updated_by;
  std::vector<std::string> warnings;

  [[nodiscard]] DataSourceOwner owner() const {
    return {project.value_or(""), department.value_or("")};
  }

  static constexpr bool sparse = false;
};
DROVER_RECORD(DataSourceReport, (DataSource), project, department, kind_, updated_at, updated_by,
              warnings)

struct DataSourceList {
  std::vector<DataSourceReport> data_sources;
  std::int64_t total = 0;
};
DROVER_RECORD(DataSourceList, (), data_sources, total)

/// A source as one attempt gets it, with the `mount_path` and `read_only` that are in force.
struct ResolvedSource : DataSource {
  std::map<std::string, std::string> secret_values;  ///< By name.
  std::string copy_name;  ///< Of its copy's directory. It changes with what is to be copied.
};

struct ResolvedSources {
  std::vector<ResolvedSource> list;
};

Result<> check_data_source_name(std::string_view field, std::string_view name);

/// Reads and checks a definition, but for what only the server knows. Errors have their line.
Result<DataSource> read_data_source(const Value& document);

/// With its default mount path, and read-only if its kind or the configuration makes it so.
DataSource as_in_force(DataSource source, const DataSourceConfig& config);

/// Refuses a host path that the configuration does not allow.
Result<> check_is_allowed(const DataSource& source, const DataSourceConfig& config);

Result<> check_data_source_config(const DataSourceConfig& config);

}  // namespace drover
