#include "runner/kubernetes/container_output.h"

#include <sys/ioctl.h>

#include <algorithm>
#include <thread>

#include "os/file.h"

namespace drover::runner::kubernetes {
namespace {

using Clock = std::chrono::steady_clock;

// What a runtime on a busy node may need.
constexpr auto time_for_line = 100us;
constexpr Duration longest_backlog = 1s;

constexpr Duration patience = 3s;
constexpr Duration interval = 2ms;

bool has_unread_bytes() {
  int count = 0;
  return ::ioctl(STDOUT_FILENO, FIONREAD, &count) == 0 && count > 0;
}

}  // namespace

void ContainerOutput::write(std::string_view bytes) {
  (void)os::write_all(STDOUT_FILENO, bytes);
  const auto moment = Clock::now();
  busy_until_ = std::min<Clock::time_point>(
      std::max(busy_until_, moment) + time_for_line * std::ranges::count(bytes, '\n'),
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
