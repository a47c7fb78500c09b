#pragma once

// How fast hardware is at one job's size, from published benchmarks and the site's measurements.

#include <map>

#include "advisor/advisor.h"

namespace drover::advisor {

/// Adds those of `more` that `sources` lacks.
void cite(std::vector<Citation>& sources, const std::vector<Citation>& more);

/// `values` must not be empty.
double median_of(std::vector<double> values);

class Speeds {
 public:
  /// An empty `benchmark` stands for all of them.
  Speeds(const JobShape& job, const std::string& benchmark, const std::vector<Pool>& pools,
         const Evidence& evidence);

  struct Rating {
    Figure speed;  ///< Relative to the hardware with the most figures.
    bool other_scale = false;
    Figure seconds;  ///< Of the named benchmark, if it was run at sizes around the job's.
  };

  /// `pool` is empty for a machine of the catalogue.
  [[nodiscard]] Rating of(const std::string& pool, const std::string& architecture) const;

 private:
  std::map<std::string, Rating> published_;         ///< By Device::key.
  std::map<std::string, Rating> measured_;          ///< By pool.
  std::map<std::string, std::string> measured_on_;  ///< For a Device::key, a pool that has it.
};

}  // namespace drover::advisor
