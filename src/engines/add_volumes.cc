#include <algorithm>

#include "engines/pod_setup.h"
#include "model/container_parts.h"
#include "model/mpi_launch.h"

namespace drover::engines {
namespace {

template <class Given>
void place_container(const Given& given, const std::string& volumes_dir,
                     protocol::Container& container) {
  container.starts_in_image = given.start_in == start_in_image;
  if (!container.starts_in_image) container.start_in = without_last_slashes(given.start_in);
  container.mounts.reserve(given.mounts.size());
  for (const VolumeMount& mount : given.mounts) {
    const std::string source = formatted("{}/{}/{}", volumes_dir, mount.volume, mount.sub_path);
    container.mounts.push_back({std::string(without_last_slashes(source)),
                                std::string(without_last_slashes(mount.path)), mount.read_only});
  }
}

}  // namespace

bool is_mounted(const Volume& volume, const WorkloadSpec& spec) {
  const auto mounts_it = [&](const auto& container) {
    return std::ranges::count(container.mounts, volume.name, &VolumeMount::volume) > 0;
  };
  return mounts_it(spec) || std::ranges::any_of(spec.containers, mounts_it);
}

void add_volumes(const PodRequest& request, const SetupPlace& place,
                 protocol::Containers& containers) {
  const WorkloadSpec& spec = *request.spec;
  // On Slurm, no other node sees the private directory.
  const bool is_for_all_nodes = place.is_on_slurm && runs_ranks_in_image(spec);
  containers.volumes_dir = is_for_all_nodes
                               ? formatted("{}{}.volumes", containers.job_dir,
                                           place.private_dir.substr(place.private_dir.rfind('/')))
                               : place.private_dir + "/volumes";
  place_container(spec, containers.volumes_dir, containers.list[0]);
  for (std::size_t i = 0; i < spec.containers.size(); ++i) {
    place_container(spec.containers[i], containers.volumes_dir, containers.list[i + 1]);
  }
  for (const Volume& volume : spec.volumes) {
    if (!is_mounted(volume, spec)) continue;
    const auto add = [&](const std::string& path, const std::string& content, int readers) {
      containers.volume_files.push_back(
          {formatted("{}/{}/{}", containers.volumes_dir, volume.name, path), content,
           (volume.executable ? 0755 : 0644) & readers});
    };
    for (const auto& [path, content] : volume.files) add(path, content, 0777);
    for (const auto& [path, name] : volume.secret_files) add(path, request.secrets.at(name), 0700);
  }
}

}  // namespace drover::engines
