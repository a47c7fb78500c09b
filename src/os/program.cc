#include "os/program.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "base/mapping.h"
#include "base/text.h"
#include "os/process_tree.h"

namespace drover::os {

DROVER_RECORD(Program, (), arguments, environment, directories, input, patience, most_output,
              last_words)

namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t most_errors = 64U << 10U;
constexpr Duration tick = 5ms;
constexpr Duration grace_period = 1s;

/// Files rather than pipes, so that what the program leaves in the background holds nothing up.
struct Streams {
  Fd input{::memfd_create("input", MFD_CLOEXEC)};
  Fd output{::memfd_create("output", MFD_CLOEXEC)};
  Fd errors{::memfd_create("errors", MFD_CLOEXEC)};
};

[[noreturn]] void become_program(Program program, const Streams& streams) {
  ::setsid();
  ::dup2(streams.input.get(), STDIN_FILENO);
  ::dup2(streams.output.get(), STDOUT_FILENO);
  ::dup2(streams.errors.get(), STDERR_FILENO);
  for (const std::string& directory : program.directories) {
    if (::chdir(directory.c_str()) == 0) break;
  }
  std::vector<std::string> variables;
  if (program.environment) {
    variables.reserve(program.environment->size());
    for (const auto& [name, value] : *program.environment) {
      variables.push_back(formatted("{}={}", name, value));
    }
  }
  ::execve(program.arguments[0].c_str(), pointers_to(program.arguments).data(),
           program.environment ? pointers_to(variables).data() : environ);
  const std::string why = fail_errno("cannot run it").value().message;
  (void)write_all(STDERR_FILENO, why);
  ::_exit(127);
}

/// It stays a zombie, so that its group's id is not given to another.
bool has_exited(pid_t child) {
  siginfo_t info{};
  return ::waitid(P_PID, static_cast<id_t>(child), &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
         info.si_pid != 0;
}

/// Asks first, so that a program can withdraw what it has requested. Waits for a bounded time,
/// since a process may be stuck in a file system.
void end_group(pid_t child) {
  for (const int signal : {SIGTERM, SIGKILL}) {
    if (::kill(-child, signal) != 0) ::kill(child, signal);  // It has no group yet.
    const auto deadline = Clock::now() + grace_period;
    while (!has_exited(child) && Clock::now() < deadline) std::this_thread::sleep_for(tick);
  }
}

Failure interrupted(const Program& program) {
  return fail(ErrorCode::Unavailable, program.arguments[0] + " was interrupted");
}

/// Returns when it has exited or said its last words.
Result<> watch(pid_t child, const Program& program, const Streams& streams, int leash) {
  const std::string& path = program.arguments[0];
  const auto deadline = Clock::now() + program.patience;
  for (;;) {
    const bool is_over = has_exited(child);
    if (TRY(size_of(streams.output.get())) + TRY(size_of(streams.errors.get())) >
        program.most_output) {
      return fail(ErrorCode::TooLarge,
                  formatted("{} wrote more than {}", path, format_bytes({program.most_output})));
    }
    if (is_over) return {};
    if (!program.last_words.empty() &&
        TRY(read_at(streams.errors.get(), 0, most_errors)).find(program.last_words) !=
            std::string::npos) {
      return {};
    }
    if (Clock::now() > deadline) {
      return fail(ErrorCode::Unavailable,
                  formatted("{} did not finish in {}", path, format_duration(program.patience)),
                  "it was killed");
    }
    pollfd pulled{leash, POLLIN, 0};
    if (::poll(&pulled, 1, static_cast<int>(tick.count())) > 0) return interrupted(program);
  }
}

/// Answers with the wait status, and the files of the output and the errors.
Result<Parcel> program_errand(const Parcel& request) {
  const Program program = TRY(from_own_json<Program>(request.bytes));
  Streams streams;
  if (!streams.input || !streams.output || !streams.errors) {
    return fail_errno("cannot hold a program's output in memory");
  }
  TRY(write_at(streams.input.get(), 0, program.input));
  reset_signals();
  const pid_t child = ::fork();
  if (child < 0) return fail_errno("cannot start a process");
  if (child == 0) become_program(program, streams);

  const Result<> watched =
      watch(child, program, streams, request.files.empty() ? -1 : request.files[0].get());
  if (!watched || !has_exited(child)) end_group(child);
  int status = SIGKILL;
  ::waitpid(child, &status, WNOHANG);
  if (!watched) return fail(watched.error());
  Parcel answer{std::to_string(status)};
  answer.files.push_back(std::move(streams.output));
  answer.files.push_back(std::move(streams.errors));
  return answer;
}

}  // namespace

Leash::Leash() {
  if (Result<Pipe> made = make_pipe()) pipe_ = std::move(*made);
}

void Leash::pull() {
  if (!is_pulled_.exchange(true)) (void)write_all(pipe_.write.get(), "!");
}

Result<ProgramEnd> run_program(const Spawner& spawner, const Identity& identity,
                               const Program& program, const Leash* leash) {
  Parcel request{to_json(program)};
  if (leash != nullptr) {
    if (leash->is_pulled()) return interrupted(program);
    if (!request.files.emplace_back(::fcntl(leash->fd(), F_DUPFD_CLOEXEC, 0))) {
      return fail_errno("cannot run " + program.arguments[0]);
    }
  }
  const Parcel answer =
      TRY(spawner.run_as(identity, program_errand, request, program.patience + 10s));
  const int status = static_cast<int>(parse_integer(answer.bytes).value_or(SIGKILL));
  const int output = answer.files.at(0).get();
  const std::int64_t size = std::min(TRY(size_of(output)), program.most_output);
  ProgramEnd end{exit_code_of(status), WIFSIGNALED(status)};
  end.output = TRY(read_at(output, 0, static_cast<std::size_t>(size)));
  end.errors = TRY(read_at(answer.files.at(1).get(), 0, most_errors));
  return end;
}

}  // namespace drover::os
