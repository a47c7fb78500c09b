#pragma once

// The directories of a sweep's runs, within a working directory that only its engine can reach.

#include <functional>
#include <memory>

#include "api/subject.h"
#include "engines/remote_files.h"

namespace drover::api {

/// For a run that has not started.
Failure has_no_directory(const Subject& run);

std::unique_ptr<engines::RemoteFiles> files_of_run(std::unique_ptr<engines::RemoteFiles> whole,
                                                   std::int64_t index);

/// As OwnersHands::pack_runs.
Result<> pack_runs_in(engines::RemoteFiles& whole,
                      const std::function<Result<>(std::string_view)>& write);

}  // namespace drover::api
