#include "base/glob.h"

#include <fnmatch.h>

#include "base/text.h"

namespace drover {

std::vector<std::string> names_along(std::string_view path) {
  std::vector<std::string> names;
  for (const std::string_view name : split(path, '/')) {
    if (!name.empty() && name != ".") names.emplace_back(name);
  }
  return names;
}

bool name_matches(const std::string& glob, const std::string& name) {
  return ::fnmatch(glob.c_str(), name.c_str(), 0) == 0;
}

// Going back only to the latest "**" is enough, and keeps many of them from taking for ever.
bool path_matches(std::span<const std::string> globs, std::span<const std::string> names) {
  constexpr auto npos = std::string_view::npos;
  std::size_t glob = 0;
  std::size_t after_stars = npos;
  std::size_t swallowed_to = 0;
  for (std::size_t name = 0; name < names.size();) {
    if (glob < globs.size() && globs[glob] == any_depth) {
      after_stars = ++glob;
      swallowed_to = name;
    } else if (glob < globs.size() && name_matches(globs[glob], names[name])) {
      ++glob;
      ++name;
    } else if (after_stars != npos) {
      glob = after_stars;
      name = ++swallowed_to;
    } else {
      return false;
    }
  }
  return glob == globs.size();
}

}  // namespace drover
