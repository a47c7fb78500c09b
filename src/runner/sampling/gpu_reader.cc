#include "runner/sampling/gpu_reader.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <set>

#include "base/embed.h"
#include "base/text.h"
#include "os/file.h"
#include "os/process_tree.h"
#include "protocol/gpu_report.h"

DROVER_EMBED(gpu_reader, DROVER_GPU_READER_FILE)

namespace drover::runner::sampling {
namespace {

constexpr std::size_t longest_line = 128 << 10;
constexpr int most_reads = 16;

/// MFD_EXEC. From Linux 6.3 on a machine may want it, and before that it is an error.
constexpr unsigned executable_memory = 0x10;

/// Those that have not been reaped. They outlast their pods, as the process's children do.
std::set<pid_t>& readers() {
  static std::set<pid_t> pids;
  return pids;
}

Result<> execute(std::vector<std::string> arguments, std::vector<std::string> environment) {
  Fd program(::memfd_create("gpu-reader", MFD_CLOEXEC | executable_memory));
  if (!program && errno == EINVAL) program.reset(::memfd_create("gpu-reader", MFD_CLOEXEC));
  if (!program) return fail_errno("no program may be run from memory here");
  TRY(os::write_all(program.get(), embedded_gpu_reader_file()));
  ::fexecve(program.get(), os::pointers_to(arguments).data(), os::pointers_to(environment).data());
  if (errno != ENOENT) return fail_errno("its reader cannot be run");
  return fail(ErrorCode::NotFound, "it needs glibc, which is not here");
}

[[noreturn]] void become_reader(int socket, std::vector<std::string> arguments,
                                const std::string& library_path) {
  // Slurm, a terminal or the pod itself may signal all that is in the job.
  sigset_t all;
  ::sigfillset(&all);
  ::sigprocmask(SIG_SETMASK, &all, nullptr);
  ::setsid();
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  const int spare = ::fcntl(socket, F_DUPFD, STDERR_FILENO + 1);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) ::dup2(spare, stream);
  os::close_all_but({});
  // An empty entry of the path means the working directory.
  if (::chdir("/") != 0) ::_exit(1);
  std::vector<std::string> environment;
  if (!library_path.empty()) environment.push_back("LD_LIBRARY_PATH=" + library_path);
  arguments.insert(arguments.begin(), "pod-gpu-reader");
  const Result<> failure = execute(std::move(arguments), std::move(environment));
  (void)os::write_all(STDOUT_FILENO,
                      formatted("{} {}\n", protocol::gpu_report::absent, failure.error().message));
  ::_exit(1);
}

}  // namespace

Result<> GpuReader::start(std::vector<std::string> arguments, const std::string& library_path) {
  stop();
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return fail_errno("cannot make a socket");
  }
  Fd ours(ends[0]);
  const Fd theirs(ends[1]);
  const pid_t child = ::fork();
  if (child < 0) return fail_errno("cannot start a process");
  if (child == 0) become_reader(theirs.get(), std::move(arguments), library_path);
  readers().insert(child);
  pid_ = child;
  socket_ = std::move(ours);
  os::set_nonblocking(socket_.get());
  return {};
}

void GpuReader::stop() {
  if (socket_ && exists()) ::kill(pid_, SIGKILL);
  socket_.reset();
  unfinished_.clear();
}

bool GpuReader::exists() const {
  return is_gpu_reader(pid_) && os::is_running(pid_);
}

std::vector<std::string> GpuReader::take_lines() {
  std::vector<std::string> lines;
  std::array<char, 8192> buffer;
  for (int reads = 0; socket_ && reads < most_reads; ++reads) {
    const auto bytes = os::read_some(socket_.get(), buffer);
    if (!bytes) break;
    for (const char byte : *bytes) {
      if (byte == '\n') {
        lines.push_back(std::exchange(unfinished_, {}));
      } else {
        unfinished_ += byte;
      }
    }
    if (bytes->empty() || unfinished_.size() > longest_line) stop();
  }
  return lines;
}

void GpuReader::send(std::string_view bytes) const {
  ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

bool is_gpu_reader(pid_t pid) {
  return readers().contains(pid);
}

bool forget_gpu_reader(pid_t child) {
  return readers().erase(child) > 0;
}

bool has_only_gpu_readers() {
  if (readers().empty()) return false;
  std::set<pid_t> theirs = readers();
  // NVML runs nvidia-modprobe where device files are missing.
  for (const pid_t reader : readers()) {
    for (const pid_t pid : os::descendants_of(reader)) theirs.insert(pid);
  }
  return std::ranges::all_of(os::descendants_of(::getpid()),
                             [&](pid_t pid) { return theirs.contains(pid); });
}

}  // namespace drover::runner::sampling
