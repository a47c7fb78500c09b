#include "model/container_parts.h"

namespace drover {
namespace {

template <class Part>
ContainerPart part_of(std::string place, const Part& part) {
  return {std::move(place), part.image,   part.command, part.args,
          part.env,         part.secrets, part.mounts,  part.start_in};
}

template <class Pod>
void add_pod(const std::string& place, const Pod& pod, std::vector<ContainerPart>& parts) {
  parts.push_back(part_of(place, pod));
  for (std::size_t i = 0; i < pod.containers.size(); ++i) {
    parts.push_back(part_of(formatted("{}containers[{}].", place, i), pod.containers[i]));
  }
}

}  // namespace

std::vector<ContainerPart> container_parts(const WorkloadSpec& spec) {
  std::vector<ContainerPart> parts;
  add_pod("", spec, parts);
  const std::vector<PodRole>& roles = given_roles(spec);
  for (std::size_t i = 0; i < roles.size(); ++i) add_pod(place_of_role(i), roles[i], parts);
  return parts;
}

const std::vector<PodRole>& given_roles(const WorkloadSpec& spec) {
  static const std::vector<PodRole> none;
  return spec.distributed ? spec.distributed->roles : none;
}

std::string place_of_role(std::size_t number) {
  return formatted("distributed.roles[{}].", number);
}

const std::string& image_of(const PodRole& role, const WorkloadSpec& spec) {
  return role.image.empty() ? spec.image : role.image;
}

std::string_view without_last_slashes(std::string_view path) {
  while (path.size() > 1 && path.ends_with('/')) path.remove_suffix(1);
  return path;
}

}  // namespace drover
