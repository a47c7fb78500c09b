#pragma once

#include <map>

#include "engines/engine.h"

namespace drover::engines {

using EngineSet = std::map<EngineKind, std::unique_ptr<Engine>>;

/// Several engines as one. Each is configured with its own pools only, and keeps the attempts that
/// it has begun, whatever becomes of their pool.
std::unique_ptr<Engine> make_router(EngineSet engines, const Config& config);

}  // namespace drover::engines
