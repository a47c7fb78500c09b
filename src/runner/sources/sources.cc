#include "runner/sources/sources.h"

#include <fcntl.h>
#include <sys/statvfs.h>

#include "base/path_rules.h"
#include "base/text.h"
#include "os/file.h"
#include "runner/slurm/job.h"
#include "runner/sources/kinds.h"

namespace drover::runner::sources {
namespace {

using protocol::Launch;
using protocol::Source;

void warn(const Source& source, std::string_view line) {
  (void)os::write_all(STDERR_FILENO, formatted("drover: data source {}: {}\n", source.name, line));
}

Result<> write_files(const Source& source) {
  TRY(os::make_directory(os::parent_of(source.path), 0700));
  TRY(os::make_directory(source.path, 0700));
  for (const auto& [name, content] : source.files) {
    const Fd file = TRY(
        os::open_file(formatted("{}/{}", source.path, name), O_WRONLY | O_CREAT | O_EXCL, 0400));
    TRY(os::write_all(file.get(), content));
  }
  return forbid_writing(source.path);
}

Result<> check_hides_nothing(const Launch& launch, const Source& source) {
  if (!launch.has_containers() || source.mount_path == source.path ||
      !lies_within(launch.work_dir, source.mount_path)) {
    return {};
  }
  return fail(ErrorCode::Conflict,
              formatted("its mount path {} holds the working directory {}", source.mount_path,
                        printable(launch.work_dir)),
              "work in another directory, or give the source another mountPath");
}

Result<> fetch_one(const Launch& launch, const Source& source, const TellProgress& tell) {
  TRY(check_hides_nothing(launch, source));
  if (!source.files.empty()) return write_files(source);
  if (!source.git && !source.s3) {
    TRY(open_host_path(source));
    return {};
  }
  const auto tell_of_it = [&](std::string_view how_far) {
    tell(formatted("Copying data source {}: {}", source.name, how_far));
  };
  return copy_once(
      source, {.launch = launch, .tell = tell_of_it, .warn = std::bind_front(warn, source)},
      [&](const Fetch& copy) {
        return source.git ? clone_repository(*source.git, copy) : copy_bucket(*source.s3, copy);
      });
}

bool is_mounted_read_only(const std::string& path) {
  struct statvfs facts{};
  return ::statvfs(path.c_str(), &facts) == 0 && (facts.f_flag & ST_RDONLY) != 0;
}

/// Modes protect a copy from all but root.
void warn_of_unprotected(const Launch& launch) {
  const bool is_root = ::geteuid() == 0;
  if (is_root) protect(launch);
  for (const Source& source : launch.setup->sources) {
    if (!source.read_only || (source.host_roots.empty() && !is_root)) continue;
    if (is_mounted_read_only(source.path)) continue;
    warn(source, formatted("it cannot be made read-only on {} without an image, so only its own "
                           "permissions protect it",
                           this_node()));
  }
}

}  // namespace

std::string this_node() {
  return "node " + printable(slurm::node_name());
}

Result<> fetch(const Launch& launch, const TellProgress& tell) {
  for (const Source& source : launch.setup->sources) {
    Result<> fetched = fetch_one(launch, source, tell);
    if (fetched) continue;
    fetched.error().message = formatted("data source {}: {}", source.name, fetched.error().message);
    return fetched;
  }
  if (!launch.has_containers()) warn_of_unprotected(launch);
  return {};
}

}  // namespace drover::runner::sources
