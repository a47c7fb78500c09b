#include "engines/local/runner_copy.h"

#include "engines/pod_setup.h"
#include "os/file.h"

namespace drover::engines::local {

Result<std::string> RunnerCopy::path() {
  if (!path_.empty()) return path_;
  std::string path = formatted("{}/{}", home_.programs(), name_of_runner(program_));
  TRY(os::make_directory(home_.programs(), 0711));
  if (os::read_file(path).value_or("") != program_) TRY(os::replace_file(path, program_, 0755));
  return path_ = std::move(path);
}

void RunnerCopy::clear() {
  path_.clear();
  (void)os::remove_tree(home_.programs());
}

}  // namespace drover::engines::local
