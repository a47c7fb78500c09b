#include "runner/containers/image_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "base/text.h"
#include "os/byte_locks.h"
#include "os/file.h"
#include "runner/containers/registries.h"
#include "runner/tool.h"

namespace drover::runner::containers {
namespace {

constexpr std::size_t longest_stem = 120;

std::string pod_name(const protocol::Launch& launch) {
  const std::string& path = launch.setup->private_dir;
  return path.substr(path.rfind('/') + 1);
}

std::optional<std::string> directory_in(const protocol::Launch& launch, std::string_view variable) {
  auto path = value_in(launch.environment, variable);
  return path && path->starts_with('/') ? path : std::nullopt;
}

Result<std::string> made(std::string path) {
  TRY(os::make_directory(path, 0700));
  return path;
}

std::string node_scratch_path(const protocol::Launch& launch) {
  const auto chosen = directory_in(launch, "APPTAINER_TMPDIR");
  return formatted("{}/{}.images", chosen.value_or(launch.setup->private_dir), pod_name(launch));
}

std::string shared_scratch_path(const protocol::Launch& launch) {
  const std::string& job_dir = launch.setup->containers.job_dir;
  return job_dir.empty() ? node_scratch_path(launch)
                         : formatted("{}/{}", job_dir, pod_name(launch));
}

std::string cache_path(const protocol::Launch& launch) {
  if (!launch.setup->containers.image_cache.empty()) return launch.setup->containers.image_cache;
  const std::string home = value_in(tool_environment(launch), "HOME").value_or("");
  return directory_in(launch, "XDG_CACHE_HOME").value_or(home + "/.cache") + "/drover/images";
}

/// An account with no home keeps nothing. Nor is a directory used that another could have filled.
Result<std::string> open_cache(const protocol::Launch& launch) {
  std::string path = cache_path(launch);
  std::error_code ignored;
  std::filesystem::create_directories(os::parent_of(path), ignored);
  struct stat facts{};
  if (os::make_directory(path, 0700) && ::stat(path.c_str(), &facts) == 0 &&
      facts.st_uid == ::geteuid() && ::access(path.c_str(), W_OK) == 0) {
    return path;
  }
  return shared_scratch(launch);
}

/// A name that people can read, and a hash (FNV-1a) for what that leaves out.
std::string file_name_of(std::string_view image) {
  utsname system{};
  ::uname(&system);
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char c : image) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  std::string stem(image.substr(0, longest_stem));
  const auto is_odd = [](unsigned char c) { return std::isalnum(c) == 0 && c != '.' && c != '-'; };
  std::ranges::replace_if(stem, is_odd, '_');
  return formatted("{}.{}.{:016x}", stem, static_cast<const char*>(system.machine), hash);
}

/// It changes when the file is replaced. Opening it makes NFS look afresh.
std::optional<ino_t> identity_of(const std::string& path) {
  const auto file = os::open_file(path, O_RDONLY);
  struct stat facts{};
  if (!file || ::fstat(file->get(), &facts) != 0) return std::nullopt;
  return facts.st_ino;
}

std::string draft_path(const protocol::Launch& launch, const std::string& cache) {
  if (launch.setup->containers.job_dir.empty()) {
    return formatted("{}/{}.part", cache, pod_name(launch));
  }
  return shared_scratch_path(launch) + "/image.part";
}

Result<> convert_into(const std::string& path, const std::string& draft, const Convert& convert) {
  ::unlink(draft.c_str());
  TRY(convert(draft));
  const Fd file = TRY(os::open_file(draft, O_RDONLY));
  if (::fsync(file.get()) != 0 || std::rename(draft.c_str(), path.c_str()) != 0) {
    return fail_errno("cannot keep the image as " + quote(path));
  }
  return {};
}

}  // namespace

Result<std::string> find_image_file(const protocol::Launch& launch, const std::string& image) {
  std::string path = (std::filesystem::path(launch.work_dir) / image).lexically_normal();
  if (::access(path.c_str(), R_OK) == 0) return path;
  const int reason = errno;
  Error error = fail_errno("cannot read the image " + quote(path), reason).value();
  error.hint = reason == ENOENT ? "give a path that the node sees, whole or from the working "
                                  "directory, or send the file as an input"
                                : "let the workload's owner read it";
  return fail(std::move(error));
}

Result<std::string> cached_image(const protocol::Launch& launch,
                                 const protocol::Container& container, std::string_view ending,
                                 const Convert& convert, const TellProgress& tell) {
  const protocol::Containers& containers = launch.setup->containers;
  const std::string scratch = TRY(shared_scratch(launch));
  const std::string cache = TRY(open_cache(launch));
  const auto name = parse_image_name(container.image);
  const std::string file = file_name_of(name ? name->text() : container.image).append(ending);
  std::string path = formatted("{}/{}", cache, file);

  // The pod's own name for it. NFS would take the file from under the pod when another node
  // replaced it, and containers of one image must get one version.
  std::string pinned = formatted("{}/{}", scratch, file);
  if (os::exists(pinned)) return pinned;

  const auto before = identity_of(path);
  if (!before && containers.pull == protocol::Pull::Never) {
    return fail(ErrorCode::NotFound,
                formatted("the image {} is not in {}, and imagePull is never",
                          quote(container.image), cache),
                "leave imagePull out to have it pulled");
  }
  if (!before || containers.pull == protocol::Pull::Always) {
    const Fd lock = TRY(os::open_file(path + ".lock", O_RDWR | O_CREAT));
    if (os::holder_of_byte(lock.get(), 0)) {
      tell(formatted("Waiting for another pod to pull {}", container.image));
    }
    // Where the file system has no locks, the work is done twice and no harm.
    (void)os::lock_byte(lock.get(), 0);
    const auto after = identity_of(path);
    if (!after || after == before) TRY(convert_into(path, draft_path(launch, cache), convert));
  }
  if (cache == scratch || ::link(path.c_str(), pinned.c_str()) != 0) return path;
  return pinned;
}

Result<std::string> node_scratch(const protocol::Launch& launch) {
  return made(node_scratch_path(launch));
}

Result<std::string> shared_scratch(const protocol::Launch& launch) {
  return made(shared_scratch_path(launch));
}

void remove_scratch(const protocol::Launch& launch) {
  ::unlink(draft_path(launch, cache_path(launch)).c_str());
  (void)os::remove_tree(shared_scratch_path(launch));
  (void)os::remove_tree(node_scratch_path(launch));
}

}  // namespace drover::runner::containers
