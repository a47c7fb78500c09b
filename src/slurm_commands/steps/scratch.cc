#include "slurm_commands/steps/scratch.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cstdlib>

#include "os/file.h"

namespace drover::slurm_commands::steps {
namespace {

Result<Fd> lock_own_directory(const std::string& path) {
  Fd directory = TRY(os::open_file(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW));
  struct stat status{};
  if (::fstat(directory.get(), &status) != 0 || status.st_uid != ::geteuid() ||
      ::flock(directory.get(), LOCK_EX | LOCK_NB) != 0) {
    return fail(ErrorCode::Conflict, "another process is using " + path);
  }
  return directory;
}

void remove_abandoned(const std::string& parent, const std::string& stem) {
  for (const std::string& name : os::list_directory(parent).value_or(std::vector<std::string>{})) {
    const std::string path = formatted("{}/{}", parent, name);
    // A new one may not be locked yet.
    if (!name.starts_with(stem) || os::modified_at(path) > now() - 1min) continue;
    if (const auto lock = lock_own_directory(path)) (void)os::remove_tree(path);
  }
}

}  // namespace

Result<std::unique_ptr<Scratch>> Scratch::make() {
  const std::string parent = ::access("/dev/shm", W_OK) == 0 ? "/dev/shm" : "/tmp";
  const std::string stem = formatted("drover-step.{}.", ::geteuid());
  remove_abandoned(parent, stem);
  std::string path = formatted("{}/{}XXXXXX", parent, stem);
  if (::mkdtemp(path.data()) == nullptr) return fail_errno("cannot make a directory in " + parent);
  Fd lock = TRY(lock_own_directory(path));
  return std::unique_ptr<Scratch>(new Scratch(std::move(path), std::move(lock)));
}

Scratch::~Scratch() {
  (void)os::remove_tree(path_);
}

}  // namespace drover::slurm_commands::steps
