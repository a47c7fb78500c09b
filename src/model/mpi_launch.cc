#include "model/mpi_launch.h"

#include <algorithm>

#include "base/text.h"
#include "model/container_parts.h"
#include "model/gang.h"
#include "model/pod_features.h"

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

/// Every rank is a container of the first role's, with no runner of its own.
Result<> check_ranks(const WorkloadSpec& spec) {
  const std::vector<PodRole> roles = roles_of(spec);
  const WorkloadSpec first = as_seen_by(spec, roles[0].name);
  if (!first.containers.empty()) {
    return fail_field(roles[0].containers.empty() ? "containers" : place_of_role(0) + "containers",
                      "MPI ranks are containers of their own, with none beside them",
                      "remove these, or run them as another workload");
  }
  for (const auto& probe : {first.probes.startup, first.probes.readiness, first.probes.liveness}) {
    if (!probe || probe->command.empty()) continue;
    return fail_field(roles[0].probes.empty() ? "probes" : place_of_role(0) + "probes",
                      "MPI ranks have no one container for a probe's command to run in",
                      "try a port, or remove the probe");
  }
  for (std::size_t i = 1; i < roles.size(); ++i) {
    const PodRole& role = roles[i];
    if ((role.image.empty() || role.image == first.image) && role.args.empty() &&
        role.env.empty() && role.secrets.empty() && role.mounts.empty() && role.start_in.empty() &&
        role.containers.empty() && role.probes.empty()) {
      continue;
    }
    return fail_field(formatted("distributed.roles[{}]", i),
                      "all MPI ranks run as the first role says",
                      "give the other roles only replicas and resources");
  }
  return {};
}

}  // namespace

bool names_mpi_launcher(std::string_view command) {
  return std::ranges::any_of(
      mpi_launchers, [&](std::string_view launcher) { return mentions(command, launcher); });
}

bool runs_ranks_in_image(const WorkloadSpec& spec) {
  if (!is_mpi(spec)) return false;
  const PodRole first = roles_of(spec).front();
  if (image_of(first, spec).empty()) return false;
  const Command& command = first.command;
  if (command.empty()) return spec.script.empty();
  return !names_mpi_launcher(command.text) && !names_mpi_launcher(join(command.arguments, " "));
}

Result<> check_launch_in_image(const WorkloadSpec& spec) {
  if (!has_images(spec) || !spec.distributed) return {};
  if (runs_ranks_in_image(spec)) return check_ranks(spec);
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
