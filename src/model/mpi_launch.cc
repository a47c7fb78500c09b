#include "model/mpi_launch.h"

#include <algorithm>

#include "base/text.h"
#include "model/gang.h"

namespace drover {
namespace {

constexpr std::string_view mpi_launchers[] = {"mpirun",  "mpiexec", "srun",
                                              "orterun", "prterun", "horovodrun"};

/// Whether it is a word of `text`, perhaps in a directory or with an ending such as ".hydra".
bool mentions(std::string_view text, std::string_view program) {
  constexpr std::string_view before = " \t\n/;&|(`";
  constexpr std::string_view after = " \t\n.";
  for (auto at = text.find(program); at != std::string_view::npos;
       at = text.find(program, at + 1)) {
    const std::size_t end = at + program.size();
    if ((at == 0 || before.find(text[at - 1]) != std::string_view::npos) &&
        (end == text.size() || after.find(text[end]) != std::string_view::npos)) {
      return true;
    }
  }
  return false;
}

bool is_mpi(const WorkloadSpec& spec) {
  return spec.distributed && spec.distributed->framework == Framework::mpi;
}

}  // namespace

bool names_mpi_launcher(std::string_view command) {
  return std::ranges::any_of(
      mpi_launchers, [&](std::string_view launcher) { return mentions(command, launcher); });
}

bool runs_ranks_in_image(const WorkloadSpec& spec) {
  if (spec.image.empty() || !is_mpi(spec)) return false;
  const Command command = roles_of(spec).front().command;
  if (command.empty()) return spec.script.empty();
  return !names_mpi_launcher(command.text) && !names_mpi_launcher(join(command.arguments, " "));
}

Result<> check_launch_in_image(const WorkloadSpec& spec) {
  if (spec.image.empty() || !spec.distributed) return {};
  if (runs_ranks_in_image(spec)) {
    if (spec.containers.empty()) return {};
    return fail_field("containers", "MPI ranks are containers of their own, with none beside them",
                      "remove these, or run them as another workload");
  }
  const std::vector<Member> members = members_of(spec);
  if (std::ranges::count(members, Duty::idles, &Member::duty) == 0) return {};
  if (members.front().command.empty()) {
    return fail_field(
        "image",
        "the script would run in one container, which cannot start tasks on the other nodes",
        "leave the image out and write `srun apptainer exec IMAGE PROGRAM` in the "
        "script, or give the program as the command with framework mpi");
  }
  return fail_field(
      "command", "a launcher in a container cannot start ranks on the other nodes",
      "give only the program, with framework mpi: Drover starts each rank in the image");
}

}  // namespace drover
