#pragma once

#include "protocol/samples.h"

namespace drover::engines {

/// Some samples of one pod, oldest first. After a restart of the server, some may come again.
struct PodSamples {
  std::string key;
  int restarts = 0;  ///< As in an Observation.
  std::size_t rank = 0;
  std::vector<protocol::Sample> samples;
};

}  // namespace drover::engines
