#include "runner/setup.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "os/file.h"
#include "runner/containers/containers.h"
#include "runner/containers/image_files.h"
#include "runner/containers/ranks.h"
#include "runner/containers/registries.h"
#include "runner/containers/volumes.h"
#include "runner/sources/sources.h"

namespace drover::runner {
namespace {

/// The owner's private directories whose runner was killed, as by Slurm. A live one has its lock.
void remove_abandoned_directories() {
  constexpr Duration time_to_lock = 1min;
  const std::string parent = os::parent_of(std::string(protocol::private_dir_prefix));
  for (const std::string& name : os::list_directory(parent).value_or(std::vector<std::string>())) {
    const std::string path = formatted("{}/{}", parent, name);
    if (!path.starts_with(protocol::private_dir_prefix)) continue;
    const auto directory = os::open_file(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    struct stat facts{};
    if (!directory || ::fstat(directory->get(), &facts) != 0 || facts.st_uid != ::geteuid() ||
        os::modified_at(path) > now() - time_to_lock ||
        ::flock(directory->get(), LOCK_EX | LOCK_NB) != 0) {
      continue;
    }
    if (os::empty_directory(directory->get())) ::rmdir(path.c_str());
  }
}

}  // namespace

Result<> set_up(const protocol::Launch& launch, const TellProgress& tell) {
  remove_abandoned_directories();
  if (!launch.setup->runner_makes_own_dir) {
    TRY(os::make_directory(os::parent_of(launch.setup->own_dir), 0700));
    TRY(os::make_directory(launch.setup->own_dir, 0700));
  }
  TRY(sources::fetch(launch, tell));
  if (launch.setup->containers.provides_docker) TRY(containers::provide_docker(launch));
  const bool has_ranks = launch.setup->containers.rank.has_value();
  if (!has_ranks && !launch.has_containers()) return {};
  TRY(has_ranks ? containers::prepare_ranks(launch, tell) : containers::fetch_images(launch, tell));
  TRY(containers::make_volumes(launch));
  // Containers see the private directory, and have no business with the owner's logins.
  TRY(os::make_directory(containers::credentials_directory(launch), 0700));
  return os::replace_file(containers::credentials_file(launch), "{}", 0600);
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
