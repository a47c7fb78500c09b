// The end of a remote start that is in the pod where the ranks run.

#include <sodium/crypto_auth_hmacsha256.h>
#include <sodium/utils.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "base/exec_stream.h"
#include "base/random.h"
#include "os/file.h"
#include "os/process_tree.h"
#include "runner/child.h"
#include "runner/containers/inside_program.h"
#include "runner/kubernetes/mpi.h"
#include "runner/kubernetes/peers.h"

namespace drover::runner::kubernetes {
namespace {

/// Beyond it the oldest is dropped, so that silent callers cannot keep the launcher out.
constexpr std::size_t most_unproven = 64;

const unsigned char* bytes_of(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

}  // namespace

std::string proof_of(std::string_view key, std::string_view challenge, std::string_view host) {
  crypto_auth_hmacsha256_state state;
  ::crypto_auth_hmacsha256_init(&state, bytes_of(key), key.size());
  for (const std::string_view piece : {challenge, host}) {
    ::crypto_auth_hmacsha256_update(&state, bytes_of(piece), piece.size());
  }
  std::string proof(crypto_auth_hmacsha256_BYTES, 0);
  ::crypto_auth_hmacsha256_final(&state, reinterpret_cast<unsigned char*>(proof.data()));
  return proof;
}

Result<> MpiDoor::open(const contract::RolePlan& plan) {
  if (own_rank() >= plan.hosts.size()) {
    return fail(ErrorCode::Invalid, "DROVER_RANK is not the rank of one of its pods",
                "leave that variable to Drover");
  }
  key_ = plan.mpi_key;
  host_ = plan.hosts[own_rank()];
  listener_ = TRY(listen_for_peers(mpi_port_of(own_rank())));
  return {};
}

void MpiDoor::add_watched(std::vector<pollfd>& watched) const {
  if (listener_) watched.push_back({listener_.get(), POLLIN, 0});
  for (const Caller& caller : callers_) watched.push_back({caller.socket.get(), POLLIN, 0});
}

void MpiDoor::challenge_newcomer() {
  Fd socket(::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
  if (!socket) return;
  const std::string challenge = random_bytes(challenge_size);
  if (!os::write_all(socket.get(), challenge)) return;
  if (callers_.size() == most_unproven) callers_.pop_front();
  callers_.push_back({std::move(socket), proof_of(key_, challenge, host_)});
}

std::vector<Fd> MpiDoor::take_proven() {
  std::vector<Fd> proven;
  if (!listener_) return proven;
  challenge_newcomer();
  for (auto& [socket, expected, given] : callers_) {
    std::array<char, crypto_auth_hmacsha256_BYTES> buffer;
    const auto bytes =
        os::read_some(socket.get(), std::span(buffer).first(expected.size() - given.size()));
    if (!bytes) continue;
    given += *bytes;
    if (!bytes->empty() && given.size() < expected.size()) continue;
    Fd caller = std::move(socket);
    if (!bytes->empty() && ::sodium_memcmp(given.data(), expected.data(), given.size()) == 0) {
      proven.push_back(std::move(caller));
    }
  }
  std::erase_if(callers_, [](const Caller& caller) { return !caller.socket; });
  return proven;
}

int run_ranks(const std::string& line) {
  ::prctl(PR_SET_NAME, exec_stream::step_process_name);
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  // Its end would be theirs, and a stop owes them their grace period.
  sigset_t all;
  ::sigfillset(&all);
  ::sigprocmask(SIG_SETMASK, &all, nullptr);
  auto arguments = containers::arguments_for({.text = line});
  const pid_t child = arguments ? ::fork() : -1;
  if (child < 0) {
    complain(arguments ? fail_errno("cannot start a process").value() : arguments.error());
    return ExecFailure{}.exit_code;
  }
  if (child == 0) become_program(std::move(*arguments));
  int exit_code = 0;
  for (;;) {
    int status = 0;
    const pid_t ended = ::waitpid(-1, &status, __WALL);
    if (ended == child) exit_code = os::exit_code_of(status);
    if (ended < 0 && errno != EINTR) return exit_code;
  }
}

}  // namespace drover::runner::kubernetes
