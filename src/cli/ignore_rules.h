#pragma once

#include <memory>

#include "base/result.h"
#include "formats/gitignore.h"

namespace drover::cli {

/// The .gitignore files that hold in one directory, and its repository's .git/info/exclude. Paths
/// are absolute, with no links in them. A file of rules that cannot be read is an error.
class IgnoreRules {
 public:
  /// For `directory`, with those of its parents in the same repository. Nothing if they ignore
  /// the directory itself.
  static Result<std::optional<IgnoreRules>> of(const std::string& directory);

  /// For a child of this directory. One that is a repository has only its own.
  [[nodiscard]] Result<IgnoreRules> inside(const std::string& child) const;

  [[nodiscard]] bool ignores(std::string_view path, bool is_directory) const;

 private:
  struct Layer {
    std::size_t prefix_length;
    formats::GitIgnore patterns;
  };
  Result<> add(const std::string& file, const std::string& directory);

  std::vector<std::shared_ptr<const Layer>> layers_;  ///< The strongest last.
};

}  // namespace drover::cli
