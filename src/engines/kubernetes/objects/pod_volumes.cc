#include "engines/kubernetes/objects/pod_volumes.h"

#include <algorithm>

#include "base/path_rules.h"
#include "base/text.h"
#include "engines/kubernetes/objects/literals.h"
#include "engines/kubernetes/objects/names.h"
#include "engines/kubernetes/objects/role_plan.h"
#include "engines/pod_setup.h"
#include "model/container_parts.h"
#include "model/data_source.h"
#include "model/kubernetes_names.h"
#include "model/pod_policy.h"
#include "model/pod_security.h"
#include "os/file.h"

namespace drover::engines::kubernetes {
namespace {

namespace contract = protocol::kubernetes;

constexpr std::string_view own_volume = "drover-own";
constexpr std::string_view runners_dir = "/.drover";

/// Each file's path in its volume, and where its content is.
using Files = std::map<std::string, SecretKey>;

Value mount_of(std::string_view volume, std::string_view path, bool read_only = false,
               std::string_view sub_path = {}) {
  Value mount = map_of({{"name", volume}, {"mountPath", path}});
  if (read_only) put(mount, "readOnly", true);
  if (!sub_path.empty()) put(mount, "subPath", sub_path);
  return mount;
}

Value empty_volume(std::string_view name, bool is_in_memory = false) {
  return map_of(
      {{"name", name}, {"emptyDir", is_in_memory ? map_of({{"medium", "Memory"}}) : Value::map()}});
}

Value claimed_volume(std::string_view name, std::string_view claim) {
  return map_of({{"name", name}, {"persistentVolumeClaim", map_of({{"claimName", claim}})}});
}

/// Any user may read the files, since a container's is not known.
Value volume_of_files(std::string_view name, const Files& files, bool is_executable = false) {
  std::map<std::string, Value> by_secret;
  for (const auto& [path, place] : files) {
    put(by_secret[place.secret], "name", place.secret);
    append(by_secret[place.secret], "items", map_of({{"key", place.key}, {"path", path}}));
  }
  Value volume = map_of({{"name", name}});
  put(volume, "projected.defaultMode", is_executable ? 0555 : 0444);
  for (auto& [secret, source] : by_secret) {
    append(volume, "projected.sources", map_of({{"secret", std::move(source)}}));
  }
  return volume;
}

/// Its own if it can be, so that a fragment of the pod can mount it too.
std::string name_of_volume(const std::string& name) {
  if (is_dns_label(name) && !name.starts_with(own_object_prefix)) return name;
  return "drover-volume-" + short_digest(name);
}

bool is_mounted_for_writing(const WorkloadSpec& spec, const Volume& volume) {
  const auto writes = [&](const std::vector<VolumeMount>& mounts) {
    return std::ranges::any_of(mounts, [&](const VolumeMount& mount) {
      return mount.volume == volume.name && !mount.read_only;
    });
  };
  return writes(spec.mounts) ||
         std::ranges::any_of(spec.containers, writes, &SideContainer::mounts);
}

/// All roles have the spec's volumes, and one that mounts none of a name may have its own of it.
bool gives_way(const WorkloadSpec& spec, const Volume& volume) {
  return !is_mounted(volume, spec) &&
         named(value_at(spec.kubernetes.pod.value, "spec.volumes"), volume.name) != nullptr;
}

void add_spec_volume(const Crew& crew, const Volume& volume, AttemptSecret& secret,
                     PodVolumes& pod) {
  const std::string name = name_of_volume(volume.name);
  Files files;
  for (const auto& [path, content] : volume.files) {
    files[path] = secret.keep(formatted("volume.{}.{}", name, path), content, "volumes");
  }
  for (const auto& [path, given] : volume.secret_files) {
    files[path] = secret.refer(crew, given, "volumes");
  }
  if (!files.empty() && !is_mounted_for_writing(crew.spec(), volume)) {
    pod.volumes.push_back(volume_of_files(name, files, volume.executable));
    return;
  }
  pod.volumes.push_back(empty_volume(name, !volume.secret_files.empty()));
  if (files.empty()) return;
  const std::string model = "drover-files-" + short_digest(name);
  const std::string from = formatted("{}/from/{}", runners_dir, name);
  const std::string to = formatted("{}/to/{}", runners_dir, name);
  pod.volumes.push_back(volume_of_files(model, files));
  pod.of_install.push_back(mount_of(model, from, true));
  pod.of_install.push_back(mount_of(name, to));
  for (const auto& [path, place] : files) {
    pod.copies.push_back(
        {formatted("{}/{}", from, path), formatted("{}/{}", to, path), volume.executable});
  }
}

/// The kubelet mounts a claim only once for a pod, so sources that name the same share a volume.
Result<std::string> add_claim(const Crew& crew, const ResolvedSource& source, PodVolumes& pod) {
  if (source.pvc.starts_with(own_object_prefix)) {
    return fail_field("dataSources", formatted("the claim of {} is one of Drover's", source.name),
                      "give the source a claim of the project's", ErrorCode::Forbidden);
  }
  std::string name = "drover-claim-" + short_digest(source.pvc);
  const auto shares = [&](const ResolvedSource& other) { return other.pvc == source.pvc; };
  const auto writes = [&](const ResolvedSource& other) {
    return shares(other) && !other.read_only;
  };
  const std::vector<ResolvedSource>& all = crew.request.sources->list;
  if (&*std::ranges::find_if(all, shares) != &source) return name;
  Value& volume = pod.volumes.emplace_back(claimed_volume(name, source.pvc));
  if (std::ranges::none_of(all, writes)) put(volume, "persistentVolumeClaim.readOnly", true);
  return name;
}

Result<> add_source(const Crew& crew, const ResolvedSource& given, const protocol::Source& source,
                    AttemptSecret& secret, PodVolumes& pod) {
  std::string name = "drover-data-" + short_digest(source.name);
  std::string sub_path;
  if (source.git || source.s3) {
    name = own_volume;
    sub_path = source.path.substr(contract::own_dir.size() + 1);
  } else if (!given.pvc.empty()) {
    name = TRY(add_claim(crew, given, pod));
  } else if (!given.host_path.empty()) {
    if (crew.request.pod_security != PodSecurity::privileged) {
      return beyond_level("dataSources", formatted("the hostPath of {}", source.name),
                          crew.request.pod_security);
    }
    // With no type, a path that is missing would be made, and the data would seem to be empty.
    pod.volumes.push_back(
        map_of({{"name", name},
                {"hostPath", map_of({{"path", given.host_path}, {"type", "Directory"}})}}));
  } else {
    Files files;
    for (const auto& [file, content] : source.files) {
      files[file] = secret.keep(formatted("data.{}.{}", source.name, file), content, "dataSources");
    }
    pod.volumes.push_back(volume_of_files(name, files));
  }
  pod.of_sources.push_back(mount_of(name, source.mount_path, source.read_only, sub_path));
  return {};
}

void add_for_all(Value volume, std::string_view path, PodVolumes& pod) {
  const bool read_only = volume.find("projected") != nullptr;
  pod.of_others.push_back(mount_of(value_at(volume, "name").text, path, read_only));
  pod.volumes.push_back(std::move(volume));
}

Result<> check_hides_nothing(std::string_view field, const std::string& path) {
  if (!lies_within(path, runners_dir) && !lies_within(contract::own_dir, path)) return {};
  return fail_field(field, formatted("on Kubernetes, {} is Drover's own", quote(path)),
                    "mount it at another path");
}

}  // namespace

PodVolumes PodVolumes::bare(const RunnerParcel& runner, const std::string& claim) {
  Value parcel = map_of({{"name", "drover-parcel"}});
  for (std::size_t i = 0; i < runner.names.size(); ++i) {
    const Value item = map_of({{"key", "part"}, {"path", formatted("{:02}", i)}});
    const Value part = map_of({{"name", runner.names[i]}, {"items", list_of({item})}});
    append(parcel, "projected.sources", map_of({{"configMap", part}}));
  }
  const std::string program_dir = os::parent_of(std::string(contract::runner_path));
  const Value own = mount_of(own_volume, contract::own_dir);
  const Value run = mount_of("drover-run", contract::private_dir);
  return {.volumes = {parcel, empty_volume("drover-bin"), empty_volume("drover-run"),
                      claim.empty() ? empty_volume(own_volume) : claimed_volume(own_volume, claim)},
          .of_install = {mount_of("drover-parcel", parcel_dir, true),
                         mount_of("drover-bin", program_dir), run, own},
          .of_others = {mount_of("drover-bin", program_dir, true), run, own}};
}

Result<Value> PodVolumes::mounts_for(const std::vector<VolumeMount>& own, bool has_sources) const {
  Value mounts = Value::list();
  mounts.items = of_others;
  if (has_sources) mounts.items.insert(mounts.items.end(), of_sources.begin(), of_sources.end());
  for (const VolumeMount& mount : own) {
    const std::string path(without_last_slashes(mount.path));
    TRY(check_hides_nothing("mounts", path));
    if (path == shared_memory_dir || path == mpi_dir) {
      std::erase_if(mounts.items,
                    [&](const Value& it) { return value_at(it, "mountPath").text == path; });
    }
    mounts.items.push_back(mount_of(name_of_volume(mount.volume), path, mount.read_only,
                                    without_last_slashes(mount.sub_path)));
  }
  return mounts;
}

Result<PodVolumes> volumes_of(const Crew& crew, const RunnerParcel& runner, const SecretKey& plan,
                              AttemptSecret& secret) {
  const WorkloadSpec& spec = crew.spec();
  PodVolumes pod =
      PodVolumes::bare(runner, crew.has_claim() ? name_of_claim(crew.request.uuid) : "");
  const std::string plan_dir = os::parent_of(std::string(contract::plan_path));
  const std::string plan_name(contract::plan_path.substr(plan_dir.size() + 1));
  add_for_all(volume_of_files("drover-plan", {{plan_name, plan}}), plan_dir, pod);

  Value shared_memory = empty_volume("drover-shm", true);
  if (spec.shm_size) put(shared_memory, "emptyDir.sizeLimit", quantity_of(*spec.shm_size));
  add_for_all(std::move(shared_memory), shared_memory_dir, pod);
  if (crew.uses_mpi()) add_for_all(empty_volume("drover-mpi"), mpi_dir, pod);

  Files secrets;
  for (const auto& [variable, name] : spec.secret_files) {
    secrets[variable] = secret.refer(crew, name, "secretFiles");
  }
  if (!secrets.empty()) {
    add_for_all(volume_of_files("drover-secrets", secrets), contract::secrets_dir, pod);
  }
  for (const Volume& volume : spec.volumes) {
    if (!gives_way(spec, volume)) add_spec_volume(crew, volume, secret, pod);
  }

  Environment unused;
  const std::vector<protocol::Source> sources = sources_of(crew, unused);
  for (std::size_t i = 0; i < sources.size(); ++i) {
    TRY(check_hides_nothing("dataSources", sources[i].mount_path));
    TRY(add_source(crew, crew.request.sources->list[i], sources[i], secret, pod));
  }
  return pod;
}

}  // namespace drover::engines::kubernetes
