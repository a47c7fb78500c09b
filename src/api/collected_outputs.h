#pragma once

#include <memory>

#include "engines/remote_files.h"

namespace drover::api {

/// What was collected from a workload's pods into `root`, laid out as a sweep's working directory.
/// The server reads it itself, since it made all of it, and made no link.
std::unique_ptr<engines::RemoteFiles> collected_outputs(std::string root);

}  // namespace drover::api
