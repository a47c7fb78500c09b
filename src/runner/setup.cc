#include "runner/setup.h"

#include "os/file.h"
#include "runner/containers/containers.h"
#include "runner/containers/image_files.h"
#include "runner/containers/ranks.h"
#include "runner/sources/sources.h"

namespace drover::runner {

Result<> set_up(const protocol::Launch& launch, const TellProgress& tell) {
  if (!launch.setup->runner_makes_own_dir) {
    TRY(os::make_directory(os::parent_of(launch.setup->own_dir), 0700));
    TRY(os::make_directory(launch.setup->own_dir, 0700));
  }
  TRY(sources::fetch(launch, tell));
  if (launch.setup->containers.provides_docker) TRY(containers::provide_docker(launch));
  if (launch.setup->containers.rank) return containers::prepare_ranks(launch, tell);
  return launch.has_containers() ? containers::fetch_images(launch, tell) : Result<>();
}

bool has_clean_up(const protocol::Launch& launch) {
  if (!launch.setup) return false;
  const protocol::Containers& containers = launch.setup->containers;
  return launch.has_containers() || containers.provides_docker || containers.rank.has_value();
}

void clean_up(const protocol::Launch& launch) {
  if (launch.setup->containers.provides_docker) containers::remove_dockers_containers(launch);
  if (launch.has_containers()) containers::remove_containers(launch);
  if (launch.setup->containers.rank) containers::remove_scratch(launch);
}

}  // namespace drover::runner
