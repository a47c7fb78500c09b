#include "os/directories.h"

#include "os/file.h"

namespace drover::os {

Result<> make_directories(const std::string& path, mode_t mode) {
  if (exists(path)) return {};
  const std::string parent = parent_of(path);
  if (parent.size() < path.size()) TRY(make_directories(parent, mode));
  return make_directory(path, mode);
}

}  // namespace drover::os
