#pragma once

#include <chrono>

namespace drover {

inline double seconds_of(std::chrono::duration<double> duration) {
  return duration.count();
}

}  // namespace drover
