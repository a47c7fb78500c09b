#include "model/sweep_state.h"

#include <algorithm>

namespace drover {
namespace {

/// A run may report any number, and the sums must stay finite.
double bounded(double value) {
  constexpr double largest = 1e140;
  return std::clamp(value, -largest, largest);
}

}  // namespace

void RunningMoments::add(double value) {
  const double distance = bounded(value) - mean;
  ++count;
  mean += distance / static_cast<double>(count);
  squares += distance * (bounded(value) - mean);
}

void RunningMoments::remove(double value) {
  if (count <= 1) {
    *this = {};
    return;
  }
  const double distance = bounded(value) - mean;
  --count;
  mean -= distance / static_cast<double>(count);
  squares = count == 1 ? 0 : std::max(squares - distance * (bounded(value) - mean), 0.0);
}

}  // namespace drover
