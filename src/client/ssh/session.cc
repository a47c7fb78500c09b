#include "client/ssh/session.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>

#include "base/text.h"
#include "client/ssh/master.h"
#include "client/ssh/protocol.h"
#include "client/ssh/target.h"
#include "net/stream.h"
#include "os/file.h"

namespace drover::client::ssh {
namespace {

constexpr Duration start_patience = 60s;
constexpr std::size_t most_noise = 64U << 10U;

constexpr auto version_hint =
    "put this version of Drover there, or name one with `drover login --remote-program PATH`";

/// Adds what has arrived on `watched` to `text`, of which only the end is kept.
void gather(pollfd& watched, std::string& text) {
  if (watched.revents == 0) return;
  std::array<char, 4096> buffer;
  const std::string_view bytes = os::read_some(watched.fd, buffer).value_or("");
  if (bytes.empty()) watched.fd = -1;
  text += bytes;
  if (text.size() > most_noise) text.erase(0, most_noise / 2);
}

/// The rest of the greeting's line, once it is whole.
std::optional<std::string_view> version_in(std::string_view output) {
  const auto start = output.find(greeting);
  const auto end = output.find('\n', start);
  if (end == std::string_view::npos) return std::nullopt;
  return output.substr(start, end - start).substr(greeting.size());
}

Failure why_no_relay(const SshTarget& target, std::string_view output, std::string_view errors) {
  if (output.find(no_program_mark) != std::string_view::npos) {
    return fail(ErrorCode::Unsupported,
                formatted("{} has no program {}", target.host,
                          target.program.empty() ? "drover on its PATH" : quote(target.program)),
                "copy drover to ~/.local/bin there, or say where it is with `drover login "
                "--remote-program PATH` or DROVER_REMOTE_PROGRAM");
  }
  if (errors.find(relay_role) != std::string_view::npos) {
    return fail(ErrorCode::Unsupported,
                formatted("the drover on {} is too old to be reached by ssh", target.host),
                version_hint);
  }
  return fail(is_refusal(errors) ? ErrorCode::Unauthenticated : ErrorCode::Unavailable,
              formatted("drover did not start on {}{}", target.host,
                        last_words(trim(errors).empty() ? output : errors)),
              formatted("check that `ssh {} drover version` works", target.host));
}

}  // namespace

Result<Fd> start_relay(const SshTarget& target, Words arguments) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return fail_errno("cannot make a socket");
  }
  Fd wire(ends[0]);
  Fd far_end(ends[1]);
  os::Pipe messages = TRY(os::make_pipe());
  arguments.insert(arguments.begin(), "ssh");
  arguments.push_back(relay_command(target));
  TRY(start_detached("ssh", std::move(arguments),
                     {far_end.get(), far_end.get(), messages.write.get()}));
  far_end.reset();
  messages.write.reset();

  std::string output;
  std::string errors;
  std::array<pollfd, 2> watched{{{wire.get(), POLLIN}, {messages.read.get(), POLLIN}}};
  const auto deadline = net::Clock::now() + start_patience;
  while (watched[0].fd >= 0 || watched[1].fd >= 0) {
    if (net::Clock::now() > deadline) {
      return fail(ErrorCode::Unavailable,
                  formatted("drover did not start on {} in {}{}", target.host,
                            format_duration(start_patience), last_words(output + errors)),
                  "check that your shell's start-up files there ask nothing and start no shell");
    }
    if (::poll(watched.data(), watched.size(), 1000) <= 0) continue;
    gather(watched[0], output);
    gather(watched[1], errors);
    const auto version = version_in(output);
    if (version == protocol_version) return wire;
    if (version) {
      return fail(
          ErrorCode::Unsupported,
          formatted("the drover on {} is of a version that this one cannot talk to", target.host),
          version_hint);
    }
  }
  return why_no_relay(target, output, errors);
}

}  // namespace drover::client::ssh
