#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace drover::formats {

/// The patterns of one .gitignore file. As in git, one that is malformed matches nothing.
class GitIgnore {
 public:
  explicit GitIgnore(std::string_view text);

  /// What the last pattern that matches says, if any does. `path` is relative to the file's
  /// directory. It is for the caller to stay out of a directory that is ignored.
  [[nodiscard]] std::optional<bool> ignores(std::string_view path, bool is_directory) const;

 private:
  struct Pattern {
    std::vector<std::string> segments;  ///< For fnmatch(), or "**" for any number of names.
    bool is_anchored = false;
    bool is_negated = false;
    bool needs_directory = false;
  };
  static std::optional<Pattern> parse(std::string_view line);

  std::vector<Pattern> patterns_;
};

}  // namespace drover::formats
