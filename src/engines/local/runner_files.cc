#include "engines/local/runner_files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/statvfs.h>

#include <cerrno>
#include <csignal>

#include "base/random.h"
#include "base/text.h"
#include "base/unix_socket.h"
#include "os/cgroup.h"
#include "os/file.h"
#include "os/machine.h"
#include "os/process_tree.h"
#include "protocol/records.h"

namespace drover::engines::local {
namespace {

Result<Fd> program_on_disk(const std::string& directory, std::string_view program) {
  struct statvfs disk{};
  if (::statvfs(directory.c_str(), &disk) != 0 || (disk.f_flag & ST_NOEXEC) != 0 ||
      os::is_network_file_system(directory)) {
    // On a network file system, replacing the file would kill the runners on other hosts.
    return fail(ErrorCode::Unsupported, "programs are not run from this disk");
  }
  const std::string path = directory + "/drover-runner";
  // A pod's owner runs it too, through /proc/self/exe.
  if (os::read_file(path).value_or("") != program) TRY(os::replace_file(path, program, 0755));
  return os::open_file(path, O_RDONLY);
}

Result<Fd> program_in_memory(std::string_view program) {
  const Fd memory(::memfd_create("drover-runner", MFD_CLOEXEC));
  if (!memory) return fail_errno("cannot hold the runner in memory");
  TRY(os::write_all(memory.get(), program));
  return os::open_file(formatted("/proc/self/fd/{}", memory.get()), O_RDONLY);
}

}  // namespace

Result<RunnerFiles> RunnerFiles::open(std::string directory, std::string_view program,
                                      const os::Spawner& spawner) {
  Result<Fd> file = program_on_disk(directory, program);
  if (!file) file = program_in_memory(program);
  return RunnerFiles(std::move(directory), TRY(std::move(file)), spawner);
}

Result<std::vector<std::string>> RunnerFiles::list() const {
  std::vector<std::string> bases;
  for (const std::string& name : TRY(os::list_directory(directory_))) {
    const std::string stem = name.substr(0, name.find('.'));
    if (name == protocol::records_path(stem)) bases.push_back(formatted("{}/{}", directory_, stem));
  }
  return bases;
}

Result<RunnerFiles::Started> RunnerFiles::start() const {
  std::string base = formatted("{}/{}", directory_, to_hex(random_bytes(6)));
  Result<Fd> connection = start_at(base);
  if (!connection) protocol::remove_runner_files(base);
  return Started{std::move(base), TRY(std::move(connection))};
}

Result<Fd> RunnerFiles::start_at(const std::string& base) const {
  std::vector<Fd> files;
  files.emplace_back(::fcntl(program_.get(), F_DUPFD_CLOEXEC, 0));
  if (!files[0]) return fail_errno("cannot start a runner");
  files.push_back(TRY(os::open_file(protocol::records_path(base), O_RDWR | O_CREAT | O_EXCL)));
  TRY(protocol::clear_records(files[1].get()));
  // The socket listens before the runner exists, so a new server never finds it too early.
  files.push_back(TRY(listen_unix(protocol::socket_path(base))));
  Fd connection = TRY(connect_unix(protocol::socket_path(base)));
  TRY(spawner_->launch({"drover-runner", base}, std::move(files)));
  return connection;
}

Result<std::optional<Fd>> connect_to_runner(const std::string& base) {
  Result<Fd> connection = connect_unix(protocol::socket_path(base));
  if (!connection && (errno == ECONNREFUSED || errno == ENOENT)) return std::nullopt;
  return TRY(std::move(connection));
}

Result<protocol::State> read_runner_records(const std::string& base) {
  const auto file = os::open_file(protocol::records_path(base), O_RDONLY);
  if (file) return protocol::read_records(file->get());
  if (file.error().code == ErrorCode::NotFound) return protocol::State{};
  return fail(file.error());
}

bool is_runner_process(const std::string& base, const protocol::Claim& claim) {
  const std::string arguments =
      os::read_file(formatted("/proc/{}/cmdline", claim.runner_pid)).value_or("");
  return arguments.ends_with(base.substr(base.rfind('/')) + '\0');
}

bool kill_remains(const protocol::Claim& claim) {
  if (claim.boot != os::boot_id()) return true;
  const std::vector<pid_t> pids =
      claim.cgroups.empty()
          ? os::processes_with_variable(formatted("{}={}", protocol::pod_variable, claim.key))
          : os::members_of(claim.cgroups);
  bool is_gone = true;
  for (const pid_t pid : pids) {
    if (pid != ::getpid() && ::kill(pid, SIGKILL) == 0) is_gone = false;
  }
  if (is_gone && !claim.private_dir.empty()) (void)os::remove_tree(claim.private_dir);
  return is_gone;
}

void clear_away_runner(const std::string& base, const std::optional<protocol::Claim>& claim) {
  if (claim) {
    os::remove_cgroups(claim->cgroups);
    if (!claim->script_path.empty()) ::unlink(claim->script_path.c_str());
  }
  protocol::remove_runner_files(base);
}

}  // namespace drover::engines::local
