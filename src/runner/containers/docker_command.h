#pragma once

// The parts of the `docker` that a pod on the host finds.

#include "runner/containers/docker_command_line.h"
#include "runner/containers/frontend.h"

namespace drover::runner::containers::docker_command {

/// podman or Docker's client, for one call of `docker`.
struct Client {
  const protocol::Launch& launch;
  Frontend& frontend;
  Words global;       ///< The caller's options before the verb.
  Words environment;  ///< The caller's.

  [[nodiscard]] const protocol::Containers& containers() const { return launch.setup->containers; }

  /// The frontend's, with the caller's variables too, which `-e NAME` and its like read.
  [[nodiscard]] Invocation command(const Words& words) const;

  /// Waits for it, and keeps its output.
  Result<ToolEnd> ask(const Words& words, const TellProgress& on_line = {}) const;

  /// Waits for it, and gives its exit code. It has this process's standard streams.
  Result<int> call(const Words& words) const;

  /// Becomes it. Returns only if that fails.
  Failure become(const Words& words) const;
};

inline Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// Has podman read short names, mirrors and plain registries as Docker and the server do.
Result<> write_registry_settings(const protocol::Launch& launch);
std::string registry_settings_file(const protocol::Launch& launch);

/// Pulls the image of `run` or `create` if their --pull says so, and gives its name here.
Result<std::string> have_image(const Client& client, const Arguments& arguments);

// Each gives an exit code, unless it has become the client.
Result<int> pull(const Client& client, const Arguments& arguments);
Result<int> push(const Client& client, const Arguments& arguments);
Result<int> log_in_or_out(const Client& client, const Line& line, Arguments arguments);
Result<int> run_or_create(const Client& client, const Line& line, Arguments arguments);
Result<int> build(const Client& client, const Line& line);

}  // namespace drover::runner::containers::docker_command
