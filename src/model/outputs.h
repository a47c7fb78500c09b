#pragma once

#include "model/node.h"
#include "model/spec.h"

namespace drover {

/// The patterns of `outputs`, and that the workload is one whose work ends.
Result<> check_outputs(const WorkloadSpec& spec);

/// For when its directory is settled: Drover removes files only from one that it made.
Result<> check_outputs_place(const WorkloadSpec& spec, const Handover& handover);

/// Whether each of its pods has a directory that ends with it, so that its outputs are collected.
inline bool has_no_volume(const Handover& handover) {
  return handover.kubernetes && handover.kubernetes->volume == VolumeUse::none;
}

}  // namespace drover
