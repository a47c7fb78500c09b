#pragma once

// A pod's data sources. The rules of messages.h hold here too.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/describe.h"

namespace drover::protocol {

/// A directory that a host path may be in.
struct HostRoot {
  std::string path;
  bool read_only = false;
};
DROVER_RECORD(HostRoot, (), path, read_only)

struct Repository {
  std::string url;
  std::string revision;  ///< Empty for the default branch.
  std::string username;
  std::string token;  ///< Empty for none.
};
DROVER_RECORD(Repository, (), url, revision, username, token)

struct Bucket {
  std::string endpoint;  ///< Empty for Amazon's.
  std::string region;
  std::string name;
  std::string prefix;      ///< Empty, or it ends with a slash.
  std::string access_key;  ///< Empty to ask anonymously.
  std::string secret_key;
};
DROVER_RECORD(Bucket, (), endpoint, region, name, prefix, access_key, secret_key)

/// It has one of `host_roots`, `git`, `s3` and `files`.
struct Source {
  std::string name;
  std::string path;        ///< Where it is on the node, once it has been fetched.
  std::string mount_path;  ///< Where a container sees it.
  bool read_only = false;

  std::vector<HostRoot> host_roots;
  std::optional<Repository> git;
  std::optional<Bucket> s3;
  std::map<std::string, std::string> files;  ///< Their contents, by name.
};
DROVER_RECORD(Source, (), name, path, mount_path, read_only, host_roots, git, s3, files)

}  // namespace drover::protocol
