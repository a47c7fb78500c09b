#include "runner/containers/image_trial.h"

#include <unistd.h>

#include "base/mapping.h"
#include "os/file.h"
#include "runner/containers/runscript.h"

namespace drover::runner::containers {

std::optional<int> run_image_trial(const std::vector<std::string>& words) {
  if (words.size() != 2 || words[1] != trial_option) return std::nullopt;
  const std::string mounts = os::read_file("/proc/self/mountinfo").value_or("");
  const ImageFacts facts{os::read_file(std::string(runscript_path)).value_or(""),
                         mounts.find("/libcuda.so") != std::string::npos};
  // On a line of its own, since an image's %environment may print too.
  return os::write_all(STDOUT_FILENO, '\n' + to_json(facts)) ? 0 : 1;
}

}  // namespace drover::runner::containers
