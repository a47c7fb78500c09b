#pragma once

#include <functional>
#include <string>

#include "base/result.h"

namespace drover::cli {

struct ServerOptions {
  std::string config;
  std::string listen;
};

/// The commands that work on a home rather than through the API. Each prints its own results, and
/// leaves it to `run` to print an error and exit with 1.
struct HomeCommands {
  std::function<Result<>(const ServerOptions&)> server;
  std::function<Result<>(const ServerOptions&, bool json)> up;
  std::function<Result<>()> down;
  std::function<Result<>(const std::string& config, bool json)> doctor;
  std::function<Result<>(const std::string& file, bool with_work_dirs)> backup;
  std::function<Result<>(const std::string& file)> restore;
  std::function<Result<>()> openapi;
  std::function<Result<>()> schema;
  std::function<Result<>(const std::string& page)> reference;
};

/// Runs a command line, and returns its exit status.
int run(int argc, char** argv, const HomeCommands& home_commands);

}  // namespace drover::cli
