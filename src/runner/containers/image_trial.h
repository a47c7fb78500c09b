#pragma once

// The runner's part in a container that is started only to see whether that works.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/describe.h"

namespace drover::runner::containers {

inline constexpr std::string_view trial_option = "--image-trial";

/// What it prints.
struct ImageFacts {
  std::string runscript;
  bool has_gpu_driver = false;
};
DROVER_RECORD(ImageFacts, (), runscript, has_gpu_driver)

/// Nothing if the command line is not meant for it.
std::optional<int> run_image_trial(const std::vector<std::string>& words);

}  // namespace drover::runner::containers
