#include "client/ssh/launch.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "os/file.h"
#include "os/process_tree.h"

namespace drover::client::ssh {
namespace {

constexpr int not_started = 127;
constexpr std::size_t most_said = 1U << 20U;

[[noreturn]] void become(const std::string& program, Words& arguments, Streams streams) {
  const int nothing = ::open("/dev/null", O_RDWR);
  ::dup2(streams.input < 0 ? nothing : streams.input, STDIN_FILENO);
  ::dup2(streams.output < 0 ? nothing : streams.output, STDOUT_FILENO);
  ::dup2(streams.errors < 0 ? nothing : streams.errors, STDERR_FILENO);
  os::close_all_but({});
  os::reset_signals();
  ::execvp(program.c_str(), os::pointers_to(arguments).data());
  ::_exit(not_started);
}

/// A file, since what ssh leaves running may hold it open, and a pipe would never end.
Result<Fd> make_transcript() {
  Fd file(::memfd_create("ssh", MFD_CLOEXEC));
  if (!file) return fail_errno("cannot keep what ssh says");
  return file;
}

std::string text_in(const Fd& transcript) {
  return os::read_at(transcript.get(), 0, most_said).value_or("");
}

void take_back(const Fd& terminal) {
  sigset_t stopping;
  sigset_t usual;
  ::sigemptyset(&stopping);
  ::sigaddset(&stopping, SIGTTOU);
  ::pthread_sigmask(SIG_BLOCK, &stopping, &usual);
  ::tcsetpgrp(terminal.get(), ::getpgrp());
  ::pthread_sigmask(SIG_SETMASK, &usual, nullptr);
}

/// Does a shell's job control for `child`, and returns its wait status. A prompt stops its whole
/// group, even a jump host's prompt. Until then the terminal is left to, say, a pager.
int attend(pid_t child, const Fd& terminal, const Fd& errors, bool& prompted) {
  int status = 0;
  while (TEMP_FAILURE_RETRY(::waitpid(child, &status, WUNTRACED)) == child && WIFSTOPPED(status)) {
    if (!std::exchange(prompted, true)) (void)os::write_all(terminal.get(), text_in(errors));
    if (WSTOPSIG(status) == SIGTSTP) {
      take_back(terminal);
      ::kill(0, SIGTSTP);
    }
    // In the background, this stops the command until it is brought forward.
    const bool is_lent =
        ::tcgetpgrp(terminal.get()) == child || ::tcsetpgrp(terminal.get(), child) == 0;
    ::kill(-child, is_lent ? SIGCONT : SIGKILL);
  }
  if (prompted && ::tcgetpgrp(terminal.get()) == child) take_back(terminal);
  return status;
}

}  // namespace

Result<> start_detached(const std::string& program, Words arguments, Streams streams) {
  const pid_t child = ::fork();
  if (child < 0) return fail_errno("cannot start a process");
  if (child == 0) {
    ::setsid();
    const pid_t grandchild = ::fork();
    if (grandchild == 0) become(program, arguments, streams);
    ::_exit(grandchild < 0 ? errno : 0);
  }
  int status = 0;
  TEMP_FAILURE_RETRY(::waitpid(child, &status, 0));
  if (status != 0) return fail_errno("cannot start a process", os::exit_code_of(status));
  return {};
}

Fd open_terminal() {
  return Fd(::open("/dev/tty", O_RDWR | O_CLOEXEC));
}

Result<Finished> run_ssh(Words arguments, const Fd& terminal, bool aloud) {
  const Fd output = TRY(make_transcript());
  const Fd errors = TRY(make_transcript());
  arguments.insert(arguments.begin(), "ssh");
  // Were it ignored, as a parent may have left it, there would be no status to wait for.
  struct sigaction on_child{};
  ::sigaction(SIGCHLD, nullptr, &on_child);
  if (on_child.sa_handler == SIG_IGN) std::signal(SIGCHLD, SIG_DFL);
  const pid_t child = ::fork();
  if (child < 0) return fail_errno("cannot start ssh");
  if (child == 0) {
    if (terminal) ::setpgid(0, 0);
    if (!terminal) ::setsid();
    ::prctl(PR_SET_PDEATHSIG, SIGTERM);
    become("ssh", arguments, {-1, output.get(), aloud && terminal ? terminal.get() : errors.get()});
  }
  Finished finished;
  const int status = attend(child, terminal, errors, finished.prompted);
  // Ctrl-C at a prompt was meant for the command, and for the script that runs it.
  if (finished.prompted && WIFSIGNALED(status) && WTERMSIG(status) == SIGINT) ::kill(0, SIGINT);
  finished.status = os::exit_code_of(status);
  if (finished.status == not_started) {
    return fail(ErrorCode::Unsupported, "there is no ssh on PATH", "install OpenSSH's client");
  }
  finished.output = text_in(output);
  finished.errors = text_in(errors);
  return finished;
}

}  // namespace drover::client::ssh
