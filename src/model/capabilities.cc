#include "model/capabilities.h"

#include <algorithm>

#include "base/image_name.h"
#include "base/text.h"
#include "model/gang.h"
#include "model/mpi_launch.h"
#include "model/pod_features.h"

namespace drover {
namespace {

Failure refuse(std::string_view field, std::string_view who, std::string_view what,
               std::string hint) {
  return fail_field(field, formatted("{} cannot {}", who, what), std::move(hint),
                    ErrorCode::Unsupported);
}

Result<> check_is_in_registry(const std::string& place, const std::string& image,
                              std::string_view subject) {
  if (!is_image_file(image) && !image.starts_with("oras://")) return {};
  return refuse(place + "image", subject, "run an image from a file",
                "push it to a registry as an OCI image, and give its name");
}

Result<> check_are_in_registries(const std::string& place, const std::string& image,
                                 const std::vector<SideContainer>& sides,
                                 std::string_view subject) {
  TRY(check_is_in_registry(place, image, subject));
  for (std::size_t i = 0; i < sides.size(); ++i) {
    TRY(check_is_in_registry(formatted("{}containers[{}].", place, i), sides[i].image, subject));
  }
  return {};
}

/// For an engine whose pods see nothing of the server's machine or its accounts.
Result<> check_needs_no_host(const WorkloadSpec& spec, std::string_view subject) {
  if (spec.docker == true) {
    return refuse("docker", subject, "give a workload a docker of its own",
                  "run that image itself with --image, or use a local pool");
  }
  if (spec.batch && spec.batch->interactive) {
    return refuse("batch.interactive", subject, "serve srun and salloc",
                  "use `drover run --image` and `drover exec`");
  }
  const std::vector<PodRole> roles = roles_of(spec);
  const auto has_image = [](const PodRole& role) { return !role.image.empty(); };
  if (spec.image.empty() && !std::ranges::all_of(roles, has_image)) {
    return refuse("image", subject, "run anything without an image",
                  spec.software.empty()
                      ? "give one with --image"
                      : formatted("{} brings none, so give one that has what it runs with --image",
                                  printable(spec.software)));
  }
  TRY(check_are_in_registries("", spec.image, spec.containers, subject));
  for (std::size_t i = 0; i < roles.size(); ++i) {
    TRY(check_are_in_registries(formatted("distributed.roles[{}].", i), roles[i].image,
                                roles[i].containers, subject));
  }
  if (spec.batch && spec.pod_count() > 1) {
    return refuse("distributed.nodes", subject,
                  "run a job script on several nodes, which needs srun",
                  "ask for one node; or submit its command with --nodes and --framework");
  }
  if (spec.work_dir.empty() || spec.work_dir == spec.origin.directory) return {};
  return refuse(
      "workDir", subject, "work in a directory of the server's",
      "bring files with --input or a data source; startIn names a directory of the image");
}

}  // namespace

Result<> check_capabilities(const WorkloadSpec& spec, const Capabilities& engine,
                            std::string_view subject) {
  if (!engine.host_processes) {
    TRY(check_needs_no_host(spec, subject));
  } else if (has_images(spec) && spec.work_dir == "/") {
    return fail_field("workDir", "a container cannot have the host's / as its working directory",
                      "submit from another directory, or give --work-dir");
  }
  if (engine.host_processes) TRY(check_launch_in_image(spec));
  if (has_images(spec) && !engine.images) {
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
