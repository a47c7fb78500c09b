#include "engines/pod_setup.h"
#include "model/data_source.h"
#include "model/pod_features.h"

namespace drover::engines {
namespace {

std::string value_of(const ResolvedSource& source, const std::string& secret) {
  return secret.empty() ? "" : source.secret_values.at(secret);
}

protocol::Repository repository_of(const ResolvedSource& source) {
  const GitSource& git = *source.git;
  // GitHub and GitLab take any name with an access token.
  return {.url = git.url,
          .revision = git.revision,
          .username = git.username.empty() ? "oauth2" : git.username,
          .token = value_of(source, git.token_secret)};
}

protocol::Bucket bucket_of(const ResolvedSource& source) {
  const S3Source& s3 = *source.s3;
  const bool is_folder = s3.prefix.empty() || s3.prefix.ends_with('/');
  return {.endpoint = s3.endpoint,
          .region = s3.region.empty() ? "us-east-1" : s3.region,
          .name = s3.bucket,
          .prefix = is_folder ? s3.prefix : s3.prefix + '/',
          .access_key = value_of(source, s3.access_key_secret),
          .secret_key = value_of(source, s3.secret_key_secret)};
}

protocol::Source source_of(const ResolvedSource& given, const SetupPlace& place,
                           const DataSourceConfig& config) {
  protocol::Source source{
      .name = given.name, .mount_path = given.mount_path, .read_only = given.read_only};
  if (given.git) source.git = repository_of(given);
  if (given.s3) source.s3 = bucket_of(given);
  source.files = given.config_files;
  for (const auto& [file, secret] : given.secret_files)
    source.files[file] = value_of(given, secret);

  if (!given.host_path.empty()) {
    source.path = given.host_path;
    source.host_roots.reserve(config.host_paths.size());
    for (const AllowedPath& root : config.host_paths) {
      source.host_roots.push_back({root.path, root.read_only});
    }
  } else if (source.files.empty()) {
    source.path = formatted("{}/data-sources/{}", place.own_dir, given.copy_name);
  } else {
    source.path = formatted("{}/data-sources/{}", place.private_dir, given.name);
  }
  return source;
}

}  // namespace

void add_sources(const AttemptView& attempt, std::size_t /*rank*/, const SetupPlace& place,
                 Environment& env, protocol::Launch& launch) {
  const PodRequest& request = attempt.request;
  std::vector<protocol::Source>& sources = launch.setup->sources;
  sources.reserve(request.sources->list.size());
  for (const ResolvedSource& given : request.sources->list) {
    sources.push_back(source_of(given, place, request.config->data_sources));
    env[formatted("DROVER_DATA_{}", variable_part(given.name))] =
        request.spec->image.empty() ? sources.back().path : given.mount_path;
  }
}

}  // namespace drover::engines
