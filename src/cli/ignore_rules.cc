#include "cli/ignore_rules.h"

#include <sys/stat.h>

#include "base/text.h"
#include "os/file.h"

namespace drover::cli {
namespace {

bool is_file(const std::string& path) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

/// The path that a small file of git's holds after `label`, relative to `directory`.
std::optional<std::string> path_in(const std::string& file, std::string_view label,
                                   const std::string& directory) {
  const std::string text = is_file(file) ? os::read_file(file, 8192).value_or("") : "";
  if (text.empty() || !text.starts_with(label)) return std::nullopt;
  const std::string path(trim(std::string_view(text).substr(label.size())));
  return path.starts_with('/') ? path : formatted("{}/{}", directory, path);
}

/// Where info/exclude is, if `directory` is the top of a repository, work tree or submodule.
std::optional<std::string> git_directory_of(const std::string& directory) {
  const std::string mark = directory + "/.git";
  if (!os::exists(mark)) return std::nullopt;
  const std::string own = path_in(mark, "gitdir:", directory).value_or(mark);
  if (!os::exists(own + "/HEAD")) return std::nullopt;
  return path_in(own + "/commondir", "", own).value_or(own);
}

}  // namespace

Result<> IgnoreRules::add(const std::string& file, const std::string& directory) {
  if (!is_file(file)) return {};
  const Result<std::string> text = os::read_file(file);
  if (!text) {
    return fail(text.error().code, text.error().message,
                "without it, what it ignores would be uploaded: mend it, or give --no-upload");
  }
  layers_.push_back(
      std::make_shared<Layer>(Layer{directory.size() + 1, formats::GitIgnore(*text)}));
  return {};
}

Result<IgnoreRules> IgnoreRules::inside(const std::string& child) const {
  const auto git_directory = git_directory_of(child);
  IgnoreRules rules = git_directory ? IgnoreRules() : *this;
  if (git_directory) TRY(rules.add(*git_directory + "/info/exclude", child));
  TRY(rules.add(child + "/.gitignore", child));
  return rules;
}

Result<std::optional<IgnoreRules>> IgnoreRules::of(const std::string& directory) {
  std::string top = directory;
  while (!top.empty() && !git_directory_of(top)) top.resize(top.rfind('/'));
  if (top.empty() && !git_directory_of(top)) top = directory;
  IgnoreRules rules = TRY(IgnoreRules().inside(top));
  while (top != directory) {
    top = directory.substr(0, directory.find('/', top.size() + 1));
    if (rules.ignores(top, true)) return std::nullopt;
    rules = TRY(rules.inside(top));
  }
  return rules;
}

bool IgnoreRules::ignores(std::string_view path, bool is_directory) const {
  for (std::size_t index = layers_.size(); index-- > 0;) {
    const Layer& layer = *layers_[index];
    const auto verdict = layer.patterns.ignores(path.substr(layer.prefix_length), is_directory);
    if (verdict) return *verdict;
  }
  return false;
}

}  // namespace drover::cli
