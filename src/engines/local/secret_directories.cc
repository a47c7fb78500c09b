#include "engines/local/secret_directories.h"

#include <algorithm>

#include "base/log.h"
#include "os/file.h"

namespace drover::engines::local {

std::string secret_directory(const Home& home, std::string_view key) {
  return formatted("{}/secrets/{}", home.root(), key);
}

void SecretDirectories::recover(const std::vector<KnownPod>& pods) {
  const auto keys = os::list_directory(secret_directory(home_, ""));
  if (!keys) return;
  for (const std::string& key : *keys) {
    add(key);
    if (std::ranges::count(pods, key, &KnownPod::key) == 0) remove(key);
  }
}

void SecretDirectories::remove(const std::string& key) {
  if (keys_.erase(key) == 0) return;
  const Result<> removed = os::remove_tree(secret_directory(home_, key));
  if (!removed) log_warning(removed.error().message);
}

}  // namespace drover::engines::local
