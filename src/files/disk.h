#pragma once

#include "base/quantity.h"
#include "model/home.h"

namespace drover::files {

/// How much new work may still put on the home's disk, leaving a margin for the results of what
/// has been accepted. NoSpace if that is nothing.
Result<Bytes> room_for_new_work(const Home& home);

}  // namespace drover::files
