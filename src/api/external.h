#pragma once

// What cannot be done to a job that was submitted straight to Slurm, which Drover only follows.

#include <cstdint>

#include "api/call.h"

namespace drover::api {

enum class Deed : std::uint8_t { update, resume, restart, copy, hold, release, exec, read_log };

/// Refuses if the call's subject is such a job, with Slurm's own command as the hint.
Result<> refuse_if_external(const Call& call, Deed deed);

}  // namespace drover::api
