#pragma once

// What the rest of the runner needs of containers. All of it runs as runner/setup.h says.

#include <optional>

#include "base/fd.h"
#include "runner/setup.h"

namespace drover::runner::containers {

/// Picks the runtime, and has it make each image ready.
Result<> fetch_images(const protocol::Launch& launch, const TellProgress& tell);

/// Leaves none of the pod's containers, running or not.
void remove_containers(const protocol::Launch& launch);

/// What the supervisor tells the runner.
struct Reports {
  std::function<void()> started;  ///< The main container's command has.
  std::function<void(std::string_view why)> failed_to_start;
  std::function<void()> post_process_began;
  std::function<void(int exit_code, int signal)> command_ended;
};

/// Stands in for the pod's command, and returns its exit code when the containers have gone. After
/// a failure it keeps them until TERM, if the launch has a debug time. TERM comes to it alone, and
/// so does any other signal, by pass_signal. `outputs` is by container; an empty one means this
/// process's own standard output and error. `results` is the standard output of any postProcess.
int supervise(const protocol::Launch& launch, std::vector<Fd> outputs, int results,
              const Reports& reports);

/// Makes `docker` in the private directory's `bin`, which is on the pod's PATH.
Result<> provide_docker(const protocol::Launch& launch);
void remove_dockers_containers(const protocol::Launch& launch);

// The runner's other parts to play. Each gives nothing if its command line is not meant for it.
std::optional<int> run_inside(const std::vector<std::string>& words);
std::optional<int> run_as_docker(const std::vector<std::string>& words);

/// It exists once the pod has turned to Docker's daemon, whose containers are not below the runner.
std::string docker_daemon_file(const protocol::Launch& launch);

}  // namespace drover::runner::containers
