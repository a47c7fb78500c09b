#include "runner/redirection.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "base/text.h"
#include "os/file.h"
#include "runner/child.h"

namespace drover::runner {
namespace {

struct Copy {
  std::string name;
  Fd file;
  os::Pipe pipe;
  int stream = STDOUT_FILENO;  ///< Where it would have gone.
};

Result<Copy> open_copy(const std::string& name, bool append) {
  // Always O_APPEND, since the runs of an array may share a file.
  Fd file = TRY(os::open_file(name, O_WRONLY | O_CREAT | O_APPEND | (append ? 0 : O_TRUNC), 0666));
  return Copy{name, std::move(file), TRY(os::make_pipe())};
}

/// If that fails, opening the file says why.
void make_directories_for(const std::string& file) {
  for (auto end = file.find('/', 1); end != std::string::npos; end = file.find('/', end + 1)) {
    ::mkdir(file.substr(0, end).c_str(), 0777);
  }
}

bool is_same_file(int a, int b) {
  struct stat first{};
  struct stat second{};
  return ::fstat(a, &first) == 0 && ::fstat(b, &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

[[noreturn]] void copy_until_closed(const std::vector<Copy>& copies) {
  ::setsid();
  ::prctl(PR_SET_NAME, copier_name);
  for (const int number : {SIGTERM, SIGHUP, SIGINT}) std::signal(number, SIG_IGN);
  std::vector<int> kept;
  std::vector<pollfd> watched;
  for (const Copy& copy : copies) {
    kept.insert(kept.end(), {copy.file.get(), copy.pipe.read.get()});
    watched.push_back({copy.pipe.read.get(), POLLIN, 0});
  }
  os::close_all_but(kept);

  std::array<char, 64U << 10U> buffer;
  bool has_warned = false;
  while (std::ranges::any_of(watched, [](const pollfd& entry) { return entry.fd >= 0; })) {
    if (::poll(watched.data(), watched.size(), -1) < 0) continue;
    for (std::size_t i = 0; i < watched.size(); ++i) {
      if (watched[i].revents == 0) continue;
      const std::string_view bytes = os::read_some(watched[i].fd, buffer).value_or("");
      if (bytes.empty()) watched[i].fd = -1;
      const Result<> written = os::write_all(copies[i].file.get(), bytes);
      (void)os::write_all(copies[i].stream, bytes);
      if (!written && !std::exchange(has_warned, true)) {
        (void)os::write_all(STDERR_FILENO,
                            formatted("\n[drover: {} is incomplete: {}]\n", quote(copies[i].name),
                                      written.error().message));
      }
    }
  }
  ::_exit(0);
}

/// Forks twice, so that the copier is the runner's child, and no `wait` of the command's sees it.
Result<pid_t> start_copier(const std::vector<Copy>& copies) {
  os::Pipe report = TRY(os::make_pipe());
  const pid_t between = ::fork();
  if (between == 0) {
    const pid_t copier = ::fork();
    if (copier == 0) copy_until_closed(copies);
    ::_exit(::write(report.write.get(), &copier, sizeof copier) > 0 ? 0 : 1);
  }
  report.write.reset();
  pid_t copier = -1;
  if (between < 0 || ::read(report.read.get(), &copier, sizeof copier) <= 0 || copier < 0) {
    return fail(ErrorCode::Unavailable, "cannot start the process that copies the output");
  }
  ::waitpid(between, nullptr, 0);
  return copier;
}

}  // namespace

Result<pid_t> redirect(const protocol::Redirections& files, bool keeps_apart) {
  if (!files.input.empty()) {
    const Fd input = TRY(os::open_file(files.input, O_RDONLY));
    ::dup2(input.get(), STDIN_FILENO);
  }
  std::vector<Copy> copies;
  const std::string& error = keeps_apart && files.error.empty() ? files.output : files.error;
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    const std::string& name = stream == STDOUT_FILENO ? files.output : error;
    if (name.empty()) continue;
    if (files.make_directories) make_directories_for(name);
    Copy copy = TRY(open_copy(name, files.append));
    copy.stream = stream;
    // Such as /dev/stdout.
    if (is_same_file(copy.file.get(), STDOUT_FILENO) ||
        is_same_file(copy.file.get(), STDERR_FILENO))
      continue;
    if (copies.empty() || keeps_apart || !is_same_file(copy.file.get(), copies[0].file.get())) {
      copies.push_back(std::move(copy));
    }
  }
  if (copies.empty()) return 0;

  const pid_t copier = TRY(start_copier(copies));
  if (copies[0].name == files.output) ::dup2(copies[0].pipe.write.get(), STDOUT_FILENO);
  if (!keeps_apart || copies.back().stream == STDERR_FILENO) {
    ::dup2(copies.back().pipe.write.get(), STDERR_FILENO);
  }
  return copier;
}

}  // namespace drover::runner
