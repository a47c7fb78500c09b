#include <algorithm>
#include <set>

#include "base/path_rules.h"
#include "base/text.h"
#include "model/container_parts.h"
#include "model/kubernetes_names.h"
#include "model/limits.h"
#include "model/pod_features.h"
#include "model/secret_uses.h"

namespace drover {
namespace {

constexpr std::size_t longest_inner_path = 1024;

/// Kubernetes keeps the names that begin with two dots for itself.
Result<> check_inner_path(std::string_view field, std::string_view path) {
  const auto fits = [](std::string_view name) { return name.size() <= limits::name_length; };
  if (!path.empty() && path.size() <= longest_inner_path && !path.starts_with("..") &&
      is_plain_path(formatted("/{}", path)) && std::ranges::all_of(split(path, '/'), fits)) {
    return {};
  }
  return fail_field(field, quote(path) + " cannot be a path in a volume",
                    "give a relative one with no . or .. in it, such as conf/app.yaml");
}

/// The file of the volume that `path` is, or lies below.
std::optional<std::string> file_around(const Volume& volume, std::string path) {
  for (;;) {
    if (volume.files.contains(path) || volume.secret_files.contains(path)) return path;
    const auto slash = path.rfind('/');
    if (slash == std::string::npos) return std::nullopt;
    path.resize(slash);
  }
}

Result<> check_is_not_below_file(std::string_view field, const Volume& volume,
                                 std::string_view path) {
  const auto slash = path.rfind('/');
  if (slash == std::string_view::npos) return {};
  const auto file = file_around(volume, std::string(path.substr(0, slash)));
  if (!file) return {};
  return fail_field(field,
                    formatted("{} is a file, so it cannot hold {}", quote(*file), quote(path)),
                    "rename one of them");
}

Result<> check_volume(const Volume& volume, const std::string& place) {
  if (!is_dns_label(volume.name) || volume.name.starts_with("drover-")) {
    return fail_field(
        place + "name", quote(volume.name) + " cannot be a volume's name",
        "give up to 63 lower-case letters, digits and -, and do not begin with drover-");
  }
  for (const auto& [path, content] : volume.files) {
    TRY(check_inner_path(place + "files", path));
    TRY(check_is_not_below_file(place + "files", volume, path));
  }
  for (const auto& [path, secret] : volume.secret_files) {
    TRY(check_inner_path(place + "secretFiles", path));
    TRY(check_is_not_below_file(place + "secretFiles", volume, path));
    const std::string field = formatted("{}secretFiles.{}", place, path);
    TRY(check_secret_reference(field, secret));
    if (!volume.files.contains(path)) continue;
    return fail_field(field, "the file is given twice",
                      "keep it in only one of files and secretFiles");
  }
  return {};
}

Result<> check_list(const std::vector<Volume>& volumes) {
  TRY(check_count("volumes", volumes.size(), limits::volumes));
  std::set<std::string_view> names;
  std::size_t count = 0;
  std::int64_t size = 0;
  for (std::size_t i = 0; i < volumes.size(); ++i) {
    const Volume& volume = volumes[i];
    const std::string place = formatted("volumes[{}].", i);
    count += volume.files.size() + volume.secret_files.size();
    for (const auto& [path, content] : volume.files) size += std::ssize(content);
    if (count > limits::volume_files || size > limits::volume_contents.count) {
      return fail_field(place + "files",
                        formatted("with these, the volumes are over the limit of {} files and {}",
                                  limits::volume_files, format_bytes(limits::volume_contents)),
                        "bring larger data as inputs or a data source", ErrorCode::TooLarge);
    }
    TRY(check_volume(volume, place));
    if (names.insert(volume.name).second) continue;
    return fail_field(place + "name", "an earlier volume has that name", "give each its own");
  }
  return {};
}

Result<> check_target(const std::string& field, std::string_view path) {
  if (!is_plain_path(path)) {
    return fail_field(field, quote(path) + " is not a plain absolute path",
                      "begin it with /, and use no . or .. in it");
  }
  if (path == "/dev/shm") {
    return fail_field(field, "each container has its own /dev/shm", "give its size as shmSize");
  }
  const auto is_in = [&](std::string_view directory) { return lies_within(path, directory); };
  if (path == "/" || is_in("/proc") || is_in("/sys") || is_in("/dev")) {
    return fail_field(field, "a container needs its own " + quote(path),
                      "choose another, such as /data/NAME");
  }
  if (!is_in("/drover") && !is_in("/.drover") && !path.starts_with("/tmp/drover-")) return {};
  return fail_field(field, quote(path) + " is among Drover's own directories",
                    "choose another, such as /data/NAME");
}

Result<> check_mount(const VolumeMount& mount, const std::string& place,
                     const std::vector<Volume>& volumes) {
  const auto volume = std::ranges::find(volumes, mount.volume, &Volume::name);
  if (volume == volumes.end()) {
    std::vector<std::string> names(volumes.size());
    std::ranges::transform(volumes, names.begin(), &Volume::name);
    return fail_field(place + "volume", "there is no volume " + quote(mount.volume),
                      names.empty() ? "add it under volumes" : suggest(mount.volume, names));
  }
  TRY(check_target(place + "path", without_last_slashes(mount.path)));
  if (mount.sub_path.empty()) return {};
  const std::string_view part = without_last_slashes(mount.sub_path);
  TRY(check_inner_path(place + "subPath", part));
  return check_is_not_below_file(place + "subPath", *volume, part);
}

Result<> check_mounts(const ContainerPart& part, const std::vector<Volume>& volumes) {
  TRY(check_count(part.place + "mounts", part.mounts.size(), limits::mounts));
  std::set<std::string_view> paths;
  for (std::size_t i = 0; i < part.mounts.size(); ++i) {
    const std::string place = formatted("{}mounts[{}].", part.place, i);
    TRY(check_mount(part.mounts[i], place, volumes));
    if (paths.insert(without_last_slashes(part.mounts[i].path)).second) continue;
    return fail_field(place + "path", "an earlier mount has that path", "give each its own");
  }
  return {};
}

Result<> check_start(const ContainerPart& part) {
  const std::string& path = part.start_in;
  if (path.empty() || path == start_in_image || is_plain_path(without_last_slashes(path)))
    return {};
  return fail_field(part.place + "startIn", quote(path) + " is not a plain absolute path",
                    "give one such as /app, or `image` for the image's own WORKDIR");
}

}  // namespace

Result<> check_volumes(const WorkloadSpec& spec) {
  TRY(check_list(spec.volumes));
  for (const ContainerPart& part : container_parts(spec)) {
    TRY(check_mounts(part, spec.volumes));
    TRY(check_start(part));
  }
  return {};
}

}  // namespace drover
