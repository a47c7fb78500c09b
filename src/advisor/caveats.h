#pragma once

// What a reader of advice must be told beside its figures.

#include "model/hardware_advice.h"

namespace drover::advisor {

/// A score of 100 must not pass for a win where nothing else was in the race.
void note_lone_speed(const std::vector<HardwareOption>& options, std::vector<std::string>& notes);

/// Those that apply to the options that its rankings show.
void add_caveats(HardwareAdvice& advice);

}  // namespace drover::advisor
