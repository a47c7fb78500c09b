#include "runner/kubernetes/container_output.h"

#include <sys/ioctl.h>

#include <algorithm>
#include <csignal>
#include <thread>
#include <utility>

#include "os/file.h"
#include "protocol/kubernetes_access.h"
#include "runner/kubernetes/container.h"

namespace drover::runner::kubernetes {
namespace {

using Clock = std::chrono::steady_clock;

// What a runtime on a busy node may need.
constexpr auto time_for_line = 100us;
constexpr Duration longest_backlog = 1s;

constexpr Duration patience = 3s;
constexpr Duration interval = 2ms;
constexpr Duration server_interval = 20ms;

/// The least that a node puts before each line that it serves.
constexpr std::int64_t time_size = 31;

bool is_told_to_stop() {
  sigset_t pending;
  ::sigpending(&pending);
  return ::sigismember(&pending, SIGTERM) == 1;
}

bool has_unread_bytes() {
  int count = 0;
  return ::ioctl(STDOUT_FILENO, FIONREAD, &count) == 0 && count > 0;
}

}  // namespace

void ContainerOutput::await_server() const {
  while (Clock::now() < began_at_ + contract::wait_for_reader && !is_told_to_stop() &&
         !os::exists(private_path(reader_name))) {
    std::this_thread::sleep_for(server_interval);
  }
}

void ContainerOutput::write(std::string_view bytes) {
  if (written_ >= contract::most_unread_output && !std::exchange(has_awaited_server_, true)) {
    await_server();
  }
  (void)os::write_all(STDOUT_FILENO, bytes);
  const std::int64_t lines = std::ranges::count(bytes, '\n');
  written_ += std::ssize(bytes) + lines * time_size;
  const auto moment = Clock::now();
  busy_until_ = std::min<Clock::time_point>(std::max(busy_until_, moment) + time_for_line * lines,
                                            moment + longest_backlog);
}

void ContainerOutput::await_reader() const {
  const auto began = Clock::now();
  while (has_unread_bytes() && Clock::now() < began + patience) {
    std::this_thread::sleep_for(interval);
  }
  // The buffers behind the first hold about twice as much.
  const auto waited = std::min<Clock::duration>(2 * (Clock::now() - began), patience);
  std::this_thread::sleep_for(std::max(busy_until_ - began, waited));
}

}  // namespace drover::runner::kubernetes
