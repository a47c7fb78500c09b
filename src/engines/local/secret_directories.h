#pragma once

#include <set>

#include "engines/engine.h"
#include "model/home.h"

namespace drover::engines::local {

/// Where a pod's secret files are.
std::string secret_directory(const Home& home, std::string_view key);

/// A runner removes its pod's secret files. This removes those of a runner that was lost.
class SecretDirectories {
 public:
  explicit SecretDirectories(const Home& home) : home_(home) {}

  /// Removes all but those of these pods.
  void recover(const std::vector<KnownPod>& pods);
  void add(const std::string& key) { keys_.insert(key); }
  void remove(const std::string& key);

 private:
  const Home& home_;
  std::set<std::string> keys_;
};

}  // namespace drover::engines::local
