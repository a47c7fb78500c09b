#pragma once

#include <map>

#include "base/fragment.h"

namespace drover::kube {

/// One of a kubeconfig's clusters, users or contexts.
struct Entry {
  std::string kind;
  std::string name;
  std::string file;
  Value fields;

  /// `user "ci" in /etc/drover/kubeconfig`
  [[nodiscard]] std::string title() const;

  [[nodiscard]] const std::string& text(std::string_view path) const;
  [[nodiscard]] bool is_on(std::string_view path) const;

  /// A path as seen from its file.
  [[nodiscard]] std::string locate(const std::string& path) const;

  /// The bytes that `key`-data holds, or else the file that `key` names; none if neither is given.
  [[nodiscard]] Result<std::string> content(const std::string& key) const;

  /// An error at the line of the field at `path`.
  [[nodiscard]] Failure refuse(std::string_view path, std::string_view why, std::string hint) const;
};

/// Several files as one. The first to define a name, or a current context, has its way.
class KubeconfigFiles {
 public:
  /// With more than one, those that are missing are passed over.
  static Result<KubeconfigFiles> read(const std::vector<std::string>& paths);

  /// The current one if `name` is empty.
  [[nodiscard]] Result<const Entry*> context(const std::string& name) const;

  /// `kind` is "cluster", "user" or "context".
  [[nodiscard]] Result<const Entry*> find(const std::string& kind, const std::string& name) const;

 private:
  Result<> add(const std::string& path);
  [[nodiscard]] std::vector<std::string> names_of(const std::string& kind) const;

  std::vector<std::string> paths_;
  std::string current_;
  std::vector<Entry> entries_;
};

}  // namespace drover::kube
