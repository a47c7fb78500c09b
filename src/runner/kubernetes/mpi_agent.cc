// The runner as a launcher's `ssh`.

#include <algorithm>
#include <array>
#include <csignal>
#include <thread>

#include "base/exec_stream.h"
#include "base/mapping.h"
#include "base/text.h"
#include "os/channel.h"
#include "os/file.h"
#include "runner/child.h"
#include "runner/containers/inside_program.h"
#include "runner/kubernetes/mpi.h"
#include "runner/kubernetes/peers.h"
#include "runner/tool.h"

namespace drover::runner::kubernetes {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int ssh_failure = 255;
constexpr std::string_view options_with_values = "BbcDEeFIiJLlmOoPpQRSWw";

/// The other pod may still be fetching its data, or running its init containers.
constexpr Duration patience = 1h;
constexpr Duration quiet_time = 10s;
constexpr Duration retry_interval = 200ms;
constexpr int challenge_time_ms = 30'000;

struct RemoteCall {
  std::string host;
  std::string line;
  bool has_input = true;
};

/// As for ssh, options may come both before and after the host.
RemoteCall read_call(const std::vector<std::string>& words) {
  RemoteCall call;
  bool takes_options = true;
  std::size_t at = 1;
  for (; at < words.size(); ++at) {
    const std::string& word = words[at];
    if (takes_options && word == "--") {
      takes_options = false;
    } else if (takes_options && word.starts_with('-')) {
      const auto with_value = word.find_first_of(options_with_values);
      if (word.find('n') < with_value) call.has_input = false;
      if (with_value == word.size() - 1) ++at;
    } else if (call.host.empty()) {
      call.host = word.substr(word.rfind('@') + 1);
    } else {
      break;
    }
  }
  const auto rest = words.begin() + static_cast<std::ptrdiff_t>(std::min(at, words.size()));
  call.line = join({rest, words.end()}, " ");
  return call;
}

Result<Fd> prove_self(const contract::RolePlan& plan, std::size_t rank) {
  const std::string& host = plan.hosts[rank];
  Fd socket = TRY(connect_to_peer(host, mpi_port_of(rank)));
  std::string challenge;
  while (challenge.size() < challenge_size) {
    pollfd watched{socket.get(), POLLIN, 0};
    std::array<char, challenge_size> buffer;
    const auto bytes = ::poll(&watched, 1, challenge_time_ms) > 0
                           ? os::read_some(socket.get(), buffer).value_or("")
                           : "";
    if (bytes.empty()) return fail(ErrorCode::Unavailable, host + " gave no answer");
    challenge += bytes;
  }
  TRY(os::write_all(socket.get(), proof_of(plan.mpi_key, challenge, host)));
  return socket;
}

Result<Fd> await_peer(const contract::RolePlan& plan, std::size_t rank) {
  const auto began = Clock::now();
  for (bool has_told = false;; std::this_thread::sleep_for(retry_interval)) {
    Result<Fd> socket = prove_self(plan, rank);
    if (socket || Clock::now() > began + patience) return socket;
    if (Clock::now() > began + quiet_time && !std::exchange(has_told, true)) {
      complain({.message = "waiting for a pod to start: " + socket.error().message});
    }
  }
}

Result<int> run_there(os::Channel pod, RemoteCall call) {
  pod.send(exec_stream::start,
           to_json(exec_stream::ExecStart{
               .command = {std::string(contract::runner_path), std::string(contract::option),
                           std::string(ranks_part), std::move(call.line)}}));
  if (!call.has_input) pod.send(exec_stream::input, "");
  for (std::array<char, 32U << 10U> buffer;;) {
    const bool is_behind = pod.unsent() > 0;
    std::array watched{
        pollfd{pod.fd(), static_cast<short>(is_behind ? POLLIN | POLLOUT : POLLIN), 0},
        pollfd{call.has_input && !is_behind ? STDIN_FILENO : -1, POLLIN, 0}};
    ::poll(watched.data(), watched.size(), -1);
    pod.flush();
    if (const auto typed =
            watched[1].revents != 0 ? os::read_some(STDIN_FILENO, buffer) : std::nullopt) {
      pod.send(exec_stream::input, *typed);
      call.has_input = !typed->empty();
    }
    const bool is_open = pod.receive();
    while (const auto frame = pod.next()) {
      if (frame->channel == exec_stream::end) {
        const auto ending = TRY(from_own_json<exec_stream::ExecEnd>(frame->payload));
        if (!ending.message.empty()) complain({.message = call.host + ": " + ending.message});
        return ending.exit_code;
      }
      const bool is_output = frame->channel == exec_stream::output;
      (void)os::write_all(is_output ? STDOUT_FILENO : STDERR_FILENO, frame->payload);
    }
    if (!is_open) return fail(ErrorCode::Unavailable, "the connection to " + call.host + " ended");
  }
}

/// For a host that is none of the workload's, as when git calls.
Failure become_real_ssh(std::vector<std::string> words, const std::string& host) {
  std::vector<std::string> environment = containers::image_environment();
  const std::string path = value_in(environment, "PATH").value_or("");
  std::vector<std::string> others;
  for (const std::string_view directory : split(path, ':')) {
    if (directory != os::parent_of(mpi_agent_path())) others.emplace_back(directory);
  }
  set_variable(environment, "PATH", join(others, ":"));
  words[0] = "ssh";
  exec_program(std::move(words), std::move(environment));
  return fail(ErrorCode::NotFound,
              formatted("{} is none of the workload's pods, and the image has no ssh", quote(host)),
              "DROVER_HOSTS has their names");
}

Result<int> play_ssh(const std::vector<std::string>& words) {
  const contract::RolePlan plan = TRY(read_plan());
  RemoteCall call = read_call(words);
  const auto peer = std::ranges::find_if(plan.hosts, [&](const std::string& host) {
    return !call.host.empty() &&
           ((host + '.').starts_with(call.host + '.') || call.host.starts_with(host + '.'));
  });
  if (peer == plan.hosts.end()) return become_real_ssh(words, call.host);
  std::signal(SIGPIPE, SIG_IGN);
  const auto rank = static_cast<std::size_t>(peer - plan.hosts.begin());
  return run_there(os::Channel(TRY(await_peer(plan, rank))), std::move(call));
}

}  // namespace

bool is_mpi_agent(std::string_view program) {
  return program == "ssh" || program.ends_with("/ssh");
}

int run_mpi_agent(const std::vector<std::string>& words) {
  const Result<int> exit_code = play_ssh(words);
  if (!exit_code) complain(exit_code.error());
  return exit_code.value_or(ssh_failure);
}

}  // namespace drover::runner::kubernetes
