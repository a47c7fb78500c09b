#include "model/capabilities.h"

#include <algorithm>

#include "model/gang.h"

namespace drover {

Result<> check_capabilities(const WorkloadSpec& spec, const Capabilities& engine,
                            std::string_view subject) {
  constexpr std::string_view drover = "this version of Drover";
  const auto refuse = [](std::string_view field, std::string_view who, std::string_view what,
                         std::string hint) {
    return fail_field(field, formatted("{} cannot {}", who, what), std::move(hint),
                      ErrorCode::Unsupported);
  };
  if (spec.type == WorkloadType::inference) {
    return refuse("type", drover, "run inference services",
                  "use type workspace for a long-running server");
  }
  if (!spec.image.empty() && !engine.images) {
    return refuse("image", subject, "run images, since no container runtime is installed",
                  "install one, as with `apt install podman`; the server needs no restart");
  }
  if (spec.batch && spec.batch->interactive && engine.slurm_options) {
    return refuse(
        "batch.interactive", subject, "serve Drover's srun and salloc",
        "use Slurm's own, whose jobs Drover lists too; or `drover run` and `drover exec`");
  }
  const auto is_whole = [](const PodRole& role) { return role.resources->slice().is_whole(); };
  if (!engine.gpu_fractions && !std::ranges::all_of(roles_of(spec), is_whole)) {
    const ResourceRequest& asked = spec.resources;
    std::string_view field = asked.slice().is_whole() ? "distributed.roles" : "resources.gpus";
    if (asked.gpu_fraction) field = "resources.gpuFraction";
    if (asked.gpu_memory) field = "resources.gpuMemory";
    return refuse(field, subject, "share a GPU", "ask for a whole one, or use a local pool");
  }
  if (!engine.unlike_roles && are_placed_together(groups_of(spec), false)) {
    return refuse("distributed.roles", subject, "run roles of different sizes",
                  "give all roles the same resources, or use a local pool");
  }
  return {};
}

}  // namespace drover
