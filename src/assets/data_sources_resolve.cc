// From the names in a spec to what an attempt is given.

#include <sodium/crypto_hash_sha256.h>

#include <algorithm>
#include <array>

#include "assets/data_sources.h"
#include "base/encoding.h"
#include "base/path_rules.h"
#include "base/text.h"
#include "model/container_parts.h"
#include "model/pod_features.h"
#include "model/reorganizing.h"
#include "model/roles.h"
#include "store/data_sources.h"
#include "store/queries.h"

namespace drover::assets {
namespace {

using store::Database;

Result<DataSource> find(Database& database, const Project& project, const std::string& name) {
  std::vector<DataSourceOwner> owners{{.project = project.name}};
  if (project.department) owners.push_back({.department = *project.department});
  for (const DataSourceOwner& owner : owners) {
    auto found = TRY(store::find_data_source(database, owner, name));
    if (found) return std::move(found->definition);
  }
  std::optional<std::string> close;
  for (const DataSourceOwner& owner : owners) {
    if (!close) close = nearest(name, TRY(store::data_source_names(database, owner)));
  }
  return fail(
      ErrorCode::Invalid, formatted("project {} has none of that name", project.name),
      close ? formatted("did you mean {}?", *close)
            : formatted("see `drover data-source list -p {0}`; a claim that was made with kubectl "
                        "is there only after `drover data-source create NAME -p {0} --pvc CLAIM`",
                        project.name));
}

/// Credentials do not count, so a new key does not make a new copy.
std::string copy_name_of(const DataSource& source) {
  constexpr std::size_t digest_bytes = 4;
  std::vector<std::string> parts{source.read_only ? "read" : "write"};
  if (source.git) parts.insert(parts.end(), {source.git->url, source.git->revision});
  if (const auto& s3 = source.s3) parts.insert(parts.end(), {s3->endpoint, s3->bucket, s3->prefix});
  const std::string text = join(parts, "\n");
  std::array<char, crypto_hash_sha256_BYTES> digest{};
  crypto_hash_sha256(reinterpret_cast<unsigned char*>(digest.data()),
                     reinterpret_cast<const unsigned char*>(text.data()), text.size());
  return formatted("{}.{}", source.name, to_hex({digest.data(), digest_bytes}));
}

/// One workload's sources, as they are gathered.
struct Resolver {
  Database& database;
  const auth::Secrets& secrets;
  const DataSourceConfig& config;
  const Project& project;
  const std::string& user;
  bool is_member = false;
  bool has_containers = false;
  std::vector<ContainerPart> containers;
  ResolvedSources sources;
  std::int64_t size = 0;

  Result<std::string> value_of(const std::string& secret) const {
    if (!is_member) {
      return fail(ErrorCode::Invalid,
                  formatted("it needs a secret of project {}, of which {} is not a member",
                            project.name, printable(user)),
                  "see `drover project add-member`");
    }
    if (auto value = TRY(secrets.value_in_project(database, project.name, secret))) {
      return std::move(*value);
    }
    return fail(
        ErrorCode::Invalid, formatted("project {} has no secret {}", project.name, quote(secret)),
        formatted("its administrator can run `drover secret set {} -p {}`", secret, project.name));
  }

  /// A key from a file has a line end, which would break the header that it goes into.
  Result<std::string> credential_in(const std::string& secret) const {
    std::string line(trim(decode_text(TRY(value_of(secret))).text));
    if (!line.empty() && printable(line) == line) return line;
    return fail(ErrorCode::Invalid, formatted("secret {} is not one line of text", quote(secret)),
                formatted("set it again with `drover secret set {} -p {}`", secret, project.name));
  }

  Result<> check_mount_is_free(const DataSource& source) const {
    for (const DataSource& other : sources.list) {
      if (lies_within(source.mount_path, other.mount_path) ||
          lies_within(other.mount_path, source.mount_path)) {
        return fail(ErrorCode::Invalid,
                    formatted("its mount path {} overlaps {}, that of {}", source.mount_path,
                              other.mount_path, other.name),
                    "leave one out, or give one another with `drover data-source update`");
      }
    }
    for (const ContainerPart& container : containers) {
      for (const VolumeMount& mount : container.mounts) {
        if (without_last_slashes(mount.path) != source.mount_path) continue;
        return fail(ErrorCode::Invalid,
                    formatted("volume {} is mounted at {} too", mount.volume, source.mount_path),
                    "mount the volume elsewhere");
      }
    }
    return {};
  }

  Result<> add(const std::string& name) {
    ResolvedSource source{as_in_force(TRY(find(database, project, name)), config)};
    TRY(check_is_allowed(source, config));
    if (has_containers) TRY(check_mount_is_free(source));
    const bool is_copied = source.git || source.s3;
    if (is_copied) source.copy_name = copy_name_of(source);
    for (const auto& [field, secret] : source.secrets()) {
      source.secret_values[secret] = TRY(is_copied ? credential_in(secret) : value_of(secret));
      size += std::ssize(source.secret_values[secret]);
    }
    for (const auto& [file, content] : source.config_files) size += std::ssize(content);
    if (size > limits::data_source_files_of_workload.count) {
      return fail(ErrorCode::TooLarge,
                  "with it, the workload's secret and config files are over " +
                      format_bytes(limits::data_source_files_of_workload),
                  "give it fewer");
    }
    sources.list.push_back(std::move(source));
    return {};
  }
};

}  // namespace

Result<ResolvedSources> DataSources::resolve(const WorkloadSpec& spec, const std::string& user,
                                             const auth::Secrets& secrets) const {
  return store_.read([&](Database& database) -> Result<ResolvedSources> {
    const Organization organization = TRY(store::load_organization(database));
    const Project* project = organization.project(spec.project);
    if (project == nullptr) return no_such("project", spec.project, {});
    Resolver resolver{.database = database,
                      .secrets = secrets,
                      .config = config_,
                      .project = *project,
                      .user = user,
                      .is_member = may_use(organization, *project, user),
                      .has_containers = has_images(spec),
                      .containers = container_parts(spec)};
    for (std::size_t i = 0; i < spec.data_sources.size(); ++i) {
      const Result<> added = resolver.add(spec.data_sources[i]);
      if (added) continue;
      const Error& error = added.error();
      return fail_field(formatted("dataSources[{}]", i),
                        formatted("{}: {}", quote(spec.data_sources[i]), error.message), error.hint,
                        error.code);
    }
    return std::move(resolver.sources);
  });
}

Result<std::shared_ptr<const ResolvedSources>> DataSources::resolve_at_launch(
    std::int64_t workload, const WorkloadSpec& spec, const auth::Secrets& secrets) const {
  const auto found = TRY(
      store_.read([&](Database& database) { return store::find_workload(database, workload); }));
  if (!found) return fail(ErrorCode::NotFound, formatted("there is no workload {}", workload));
  return std::make_shared<const ResolvedSources>(TRY(resolve(spec, found->user, secrets)));
}

}  // namespace drover::assets
