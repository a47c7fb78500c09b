#include "runner/tool.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <array>
#include <cstdlib>

#include "base/environment.h"
#include "base/text.h"
#include "os/file.h"
#include "os/process_tree.h"
#include "protocol/private_dir.h"
#include "runner/child.h"

namespace drover::runner {
namespace {

constexpr std::size_t most_errors = 64U << 10U;
constexpr std::size_t most_output = 256U << 20U;
constexpr int exit_poll_milliseconds = 50;

constexpr std::string_view kept_variables =
    "HOME USER LOGNAME TMPDIR SSL_CERT_FILE SSL_CERT_DIR "
    "http_proxy https_proxy no_proxy HTTP_PROXY HTTPS_PROXY NO_PROXY";

bool is_entry_of(std::string_view entry, std::string_view name) {
  return entry.size() > name.size() && entry.starts_with(name) && entry[name.size()] == '=';
}

std::string search_path(const protocol::Launch& launch) {
  const std::string all = formatted("{}:{}:{}", variable("PATH"), system_path,
                                    value_in(launch.environment, "PATH").value_or(""));
  std::vector<std::string> directories;
  for (const std::string_view directory : split(all, ':')) {
    // Not Drover's own `docker`.
    if (directory.starts_with('/') && !protocol::is_commands_dir(directory)) {
      directories.emplace_back(directory);
    }
  }
  return join(directories, ":");
}

/// One of a tool's two streams.
struct Tap {
  Fd source;
  std::string& all;
  std::size_t most;
  std::string line;

  /// False if there was nothing to read.
  bool read(const std::function<void(std::string_view)>& on_line) {
    std::array<char, 64U << 10U> buffer;
    const auto bytes = source ? os::read_some(source.get(), buffer) : std::nullopt;
    if (!bytes) return false;
    if (bytes->empty()) source.reset();
    all += *bytes;
    if (all.size() > most) all.erase(0, all.size() - most);
    if (!on_line) return true;
    for (const char c : bytes->empty() ? std::string_view("\n") : *bytes) {
      if (c != '\n' && c != '\r') {
        if (line.size() < most_errors) line += c;
      } else if (!line.empty()) {
        on_line(std::exchange(line, {}));
      }
    }
    return true;
  }
};

}  // namespace

std::optional<std::string> value_in(const std::vector<std::string>& environment,
                                    std::string_view name) {
  for (const std::string& entry : environment) {
    if (is_entry_of(entry, name)) return entry.substr(name.size() + 1);
  }
  return std::nullopt;
}

void set_variable(std::vector<std::string>& environment, std::string_view name,
                  std::string_view value) {
  std::string entry = formatted("{}={}", name, value);
  std::erase_if(environment, [&](const std::string& old) { return is_entry_of(old, name); });
  environment.push_back(std::move(entry));
}

std::optional<std::string> find_tool(const protocol::Launch& launch, std::string_view name) {
  const std::string directories = search_path(launch);
  for (const std::string_view directory : split(directories, ':')) {
    std::string path = formatted("{}/{}", directory, name);
    struct stat facts{};
    if (::stat(path.c_str(), &facts) == 0 && S_ISREG(facts.st_mode) &&
        ::access(path.c_str(), X_OK) == 0) {
      return path;
    }
  }
  return std::nullopt;
}

std::vector<std::string> tool_environment(const protocol::Launch& launch) {
  std::vector<std::string> environment{"PATH=" + search_path(launch), "LC_ALL=C.UTF-8",
                                       formatted("{}={}", protocol::pod_variable, launch.key)};
  for (const std::string_view name : split(kept_variables, ' ')) {
    const char* own = name.ends_with("proxy") || name.ends_with("PROXY")
                          ? std::getenv(std::string(name).c_str())
                          : nullptr;
    if (own != nullptr) set_variable(environment, name, own);
    if (const auto value = value_in(launch.environment, name)) {
      set_variable(environment, name, *value);
    }
  }
  return environment;
}

Result<ToolEnd> run_tool(ToolCall call) {
  const Fd input(::memfd_create("input", MFD_CLOEXEC));
  if (!input) return fail_errno("cannot make a file in memory");
  TRY(os::write_all(input.get(), call.input));
  ::lseek(input.get(), 0, SEEK_SET);
  os::Pipe output = TRY(os::make_pipe());
  os::Pipe errors = TRY(os::make_pipe());
  const pid_t child = ::fork();
  if (child < 0) return fail_errno("cannot start a process");
  if (child == 0) {
    ::dup2(input.get(), STDIN_FILENO);
    ::dup2(output.write.get(), STDOUT_FILENO);
    ::dup2(errors.write.get(), STDERR_FILENO);
    const ExecFailure failure =
        exec_program(std::move(call.arguments), std::move(call.environment));
    (void)os::write_all(STDERR_FILENO, failure.message);
    ::_exit(failure.exit_code);
  }
  output.write.reset();
  errors.write.reset();

  ToolEnd end;
  std::array taps{Tap{std::move(output.read), end.output, most_output},
                  Tap{std::move(errors.read), end.errors, most_errors}};
  for (const Tap& tap : taps) os::set_nonblocking(tap.source.get());
  int status = 0;
  while (::waitpid(child, &status, taps[0].source || taps[1].source ? WNOHANG : 0) == 0) {
    std::array watched{pollfd{taps[0].source.get(), POLLIN, 0},
                       pollfd{taps[1].source.get(), POLLIN, 0}};
    ::poll(watched.data(), watched.size(), exit_poll_milliseconds);
    for (Tap& tap : taps) tap.read(call.on_line);
  }
  for (Tap& tap : taps) {
    // Bounded, since a process that it left behind may go on writing.
    for (int reads = 0; reads < 32 && tap.read(call.on_line); ++reads) {
    }
  }
  end.exit_code = os::exit_code_of(status);
  return end;
}

}  // namespace drover::runner
