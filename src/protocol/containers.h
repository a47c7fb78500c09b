#pragma once

// A pod's containers. The rules of messages.h hold here too.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/describe.h"
#include "base/quantity.h"

namespace drover::protocol {

/// The end of the path of a container's HOME, in the workload's own directory.
inline constexpr std::string_view container_home = "/.home";

struct Mount {
  std::string source;
  std::string target;
  bool read_only = false;
};
DROVER_RECORD(Mount, (), source, target, read_only)

/// A file that the set-up writes, with the directories that lead to it.
struct VolumeFile {
  std::string path;
  std::string content;
  int mode = 0;
};
DROVER_RECORD(VolumeFile, (), path, content, mode)

/// With none of `arguments` and `text`, it runs the image's entry point.
struct Container {
  std::string name;
  std::string image;                         ///< As the user wrote it: a name, or a file's path.
  std::vector<std::string> arguments;        ///< In place of the entry point.
  std::string text;                          ///< The same, for the image's shell.
  std::vector<std::string> entry_arguments;  ///< If any, in place of the image's own.
  std::vector<std::string> environment;      ///< Over the launch's. A bare name removes one.
  bool is_init = false;
  bool idles = false;    ///< It runs nothing, and waits to be stopped.
  std::string log_path;  ///< Empty for the main one, which writes to the pod's log.

  std::vector<Mount> mounts;  ///< Of volumes. A source that is no VolumeFile is made a directory.
  std::string start_in;       ///< In place of the launch's working directory.
  bool starts_in_image = false;       ///< In the directory that the image names instead.
  std::vector<std::string> expanded;  ///< As a Launch's, of its variables and the launch's.
};
DROVER_RECORD(Container, (), name, image, arguments, text, entry_arguments, environment, is_init,
              idles, log_path, mounts, start_in, starts_in_image, expanded)

struct Login {
  std::string registry;
  std::string username;
  std::string password;
};
DROVER_RECORD(Login, (), registry, username, password)

struct GrantedGpu {
  int index = 0;  ///< As nvidia-smi numbers the node's.
  std::string uuid;
  std::optional<int> device_minor;
  bool is_placeholder = false;
};
DROVER_RECORD(GrantedGpu, (), index, uuid, device_minor, is_placeholder)

BOOST_DEFINE_ENUM_CLASS(Pull, Missing, Always, Never)

struct Containers {
  std::vector<Container> list;   ///< The main one first. None for a pod on the host.
  bool provides_docker = false;  ///< A pod on the host finds `docker` in the private directory.

  std::string runtime;  ///< Empty for the one that is installed.
  Pull pull = Pull::Missing;
  std::vector<Login> logins;
  std::map<std::string, std::string> mirrors;
  std::vector<std::string> insecure_registries;

  std::vector<GrantedGpu> gpus;
  int gpus_from_slurm = 0;  ///< So many, which only Slurm's variables name.
  std::optional<Bytes> shm_size;
  std::vector<Mount> mounts;  ///< Besides the data sources and the private directory.
  std::string volumes_dir;    ///< All volumes are in it.
  std::vector<VolumeFile> volume_files;

  // On Slurm, directories of the owner's that all nodes see.
  std::string image_cache;
  std::string job_dir;  ///< It is removed with the job.

  std::optional<Container> rank;  ///< Each MPI rank's, under a launcher on the host. No `list`.
};
DROVER_RECORD(Containers, (), list, provides_docker, runtime, pull, logins, mirrors,
              insecure_registries, gpus, gpus_from_slurm, shm_size, mounts, image_cache, job_dir,
              rank, volumes_dir, volume_files)

}  // namespace drover::protocol
