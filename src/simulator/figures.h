#pragma once

#include "simulator/passage.h"

namespace drover::simulator {

/// Fills in the figures of the whole and of each project, and the counts of fates.
void sum_up(const std::vector<Passage>& passages, Report& report);

/// A header, and a row for each job.
std::string jobs_as_csv(const std::vector<Passage>& passages);

}  // namespace drover::simulator
