#pragma once

// Images that are single files, as Apptainer and enroot make them.

#include <functional>

#include "runner/setup.h"

namespace drover::runner::containers {

/// Makes the image at the path that it is given.
using Convert = std::function<Result<>(const std::string& path)>;

/// The absolute path of an image that the user named by its path. It is there, and may be read.
Result<std::string> find_image_file(const protocol::Launch& launch, const std::string& image);

/// The image in its owner's cache, converted first if the pull policy says so. Of several pods
/// that want it at once, one converts it. `ending` is that of the runtime's format.
Result<std::string> cached_image(const protocol::Launch& launch,
                                 const protocol::Container& container, std::string_view ending,
                                 const Convert& convert, const TellProgress& tell);

// Directories for this pod alone. Each is made if need be.

/// On this node, for large temporary files.
Result<std::string> node_scratch(const protocol::Launch& launch);

/// One that all of the workload's nodes see.
Result<std::string> shared_scratch(const protocol::Launch& launch);

/// Removes those directories, and a conversion that was cut short.
void remove_scratch(const protocol::Launch& launch);

}  // namespace drover::runner::containers
