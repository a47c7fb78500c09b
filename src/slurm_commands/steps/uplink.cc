#include "slurm_commands/steps/uplink.h"

#include <fcntl.h>
#include <sys/prctl.h>

#include <array>
#include <csignal>

#include "os/file.h"
#include "slurm_commands/steps/protocol.h"

namespace drover::slurm_commands::steps {

Uplink::Uplink()
    : in_(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3)),
      out_(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3)) {
  if (const auto nothing = os::open_file("/dev/null", O_RDONLY)) {
    ::dup2(nothing->get(), STDIN_FILENO);
  }
  ::dup2(STDERR_FILENO, STDOUT_FILENO);
  os::set_nonblocking(in_.get());
  os::set_nonblocking(out_.get());
}

void Uplink::send(char channel, std::string_view payload) {
  outbox_ += encode_frame(channel, payload);
}

void Uplink::refuse(const Error& error) {
  send(frame::refusal, to_json(ErrorDetail{name_of(error.code), error.message, error.hint}));
}

void Uplink::add_watched(std::vector<pollfd>& watched) const {
  watched.push_back({in_.get(), POLLIN, 0});
  if (!outbox_.empty()) watched.push_back({out_.get(), POLLOUT, 0});
}

bool Uplink::exchange() {
  if (!outbox_.empty()) {
    const auto written = ::write(out_.get(), outbox_.data(), outbox_.size());
    if (written < 0 && errno != EAGAIN) return false;
    if (written > 0) outbox_.erase(0, static_cast<std::size_t>(written));
  }
  std::array<char, 64U << 10U> buffer;
  const auto bytes = os::read_some(in_.get(), buffer);
  if (bytes) reader_.feed(*bytes);
  return !bytes || !bytes->empty();
}

std::optional<Frame> Uplink::next() {
  return reader_.next().value_or(std::nullopt);
}

void Uplink::flush() {
  os::set_nonblocking(out_.get(), false);
  (void)os::write_all(out_.get(), std::exchange(outbox_, {}));
  os::set_nonblocking(out_.get());
}

void become_step_process() {
  sigset_t all;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, nullptr);
  ::prctl(PR_SET_NAME, exec_stream::step_process_name);
}

}  // namespace drover::slurm_commands::steps
