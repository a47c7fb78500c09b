#pragma once

// What a program comes to in this image. It runs in the container.

#include "base/result.h"
#include "runner/containers/inside_link.h"

namespace drover::runner::containers {

/// The image's own variables, which are this process's, and a PATH if it has none.
std::vector<std::string> image_environment();

void overlay(std::vector<std::string>& environment, const std::vector<std::string>& over);

/// Its argument vector. The error says that it needs a shell, and that the image has none.
Result<std::vector<std::string>> arguments_for(const Program& program);

/// The end of a command, from its wait status.
News news_of_end(int status);

/// The end of one that was never started.
News news_of_failure(const Error& error);

}  // namespace drover::runner::containers
