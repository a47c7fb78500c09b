#include "cli/attendant.h"

#include <poll.h>
#include <sys/eventfd.h>

#include <csignal>

#include "base/text.h"
#include "cli/display.h"

namespace drover::cli {
namespace {

constexpr Duration quiet_wait = 1s;

// A signal handler can reach nothing else.
std::atomic<int> wake_descriptor = -1;
std::atomic<bool> was_interrupted = false;

void on_interrupt(int signal) {
  if (was_interrupted.exchange(true)) {
    constexpr std::string_view message = "\ndrover: detached; see `drover list`\n";
    [[maybe_unused]] const auto written = ::write(STDERR_FILENO, message.data(), message.size());
    ::_exit(128 + signal);
  }
  const eventfd_t one = 1;
  [[maybe_unused]] const auto written = ::write(wake_descriptor, &one, sizeof one);
}

}  // namespace

Attendant::Attendant(client::Address address)
    : client_(std::move(address)), wake_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  wake_descriptor = wake_.get();
  std::signal(SIGINT, on_interrupt);
}

Attendant::~Attendant() {
  std::signal(SIGINT, SIG_DFL);
  finished_ = true;
  ::eventfd_write(wake_.get(), 1);
  if (thread_.joinable()) thread_.join();
}

void Attendant::attend(std::string workload) {
  workload_ = std::move(workload);
  thread_ = std::thread([this] { work(); });
}

void Attendant::expect_attempt() {
  has_output_ = false;
  ::eventfd_write(wake_.get(), 1);
}

bool Attendant::interrupted() {
  return was_interrupted;
}

void Attendant::work() {
  std::optional<Duration> pause = quiet_wait;
  for (;;) {
    pollfd watched{wake_.get(), POLLIN};
    const bool woken = ::poll(&watched, 1, pause ? static_cast<int>(pause->count()) : -1) != 0;
    eventfd_t ignored = 0;
    ::eventfd_read(wake_.get(), &ignored);
    if (finished_) return;
    if (interrupted()) {
      pause = request_stop();
    } else {
      pause = woken ? quiet_wait : explain_wait();
    }
  }
}

std::optional<Duration> Attendant::explain_wait() {
  const auto workload = client_.get(workload_);
  if (workload && workload->value.sweep) return std::nullopt;  // Its progress line says why.
  if (workload && workload->value.phase == Phase::Initializing) {
    const std::string& progress = workload->value.message;
    if (std::exchange(progress_, progress) != progress && !has_output_)
      note(formatted("{}: {}", workload_, printable(progress)));
    return 2s;
  }
  if (workload && workload->value.phase != Phase::Pending) {
    explained_.reset();
    return std::nullopt;
  }
  if (workload && std::exchange(explained_, workload->value.reason) != workload->value.reason) {
    note(formatted("{} is {}", workload_, standing_text(workload->value)));
  }
  return 2s;
}

std::optional<Duration> Attendant::request_stop() {
  if (!std::exchange(stop_announced_, true)) {
    if (terminal_width(Channel::errors)) say("\n");
    note(formatted("stopping {}; press Ctrl-C again to detach", workload_));
  }
  if (!stop_delivered_) {
    const auto stopped = client_.stop(workload_);
    if (!stopped && stopped.error().code == ErrorCode::Unavailable) return 250ms;
    if (!stopped && stopped.error().code != ErrorCode::Conflict) report_error(stopped.error());
    stop_delivered_ = true;
  }
  return std::nullopt;
}

}  // namespace drover::cli
