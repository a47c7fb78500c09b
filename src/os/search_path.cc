#include "os/search_path.h"

#include <unistd.h>

#include "base/text.h"
#include "os/file.h"

namespace drover::os {

std::optional<std::string> find_in_path(std::string_view name, std::string_view path,
                                        int access_mode) {
  for (const std::string_view directory : split(path, ':')) {
    std::string file = formatted("{}/{}", directory.empty() ? "." : directory, name);
    if (::access(file.c_str(), access_mode) == 0 && !exists(file + "/.")) return file;
  }
  return std::nullopt;
}

}  // namespace drover::os
