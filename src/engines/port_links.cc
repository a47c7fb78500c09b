#include "engines/port_links.h"

#include <sys/socket.h>

#include <array>
#include <future>
#include <map>
#include <mutex>

#include "protocol/dialer.h"

namespace drover::engines {
namespace {

using protocol::ports::Dialer;

constexpr Duration idle_time = 2min;

Result<std::array<Fd, 2>> make_ends() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return fail_errno("cannot make a socket");
  }
  return std::array{Fd(ends[0]), Fd(ends[1])};
}

}  // namespace

class PortLinks::Implementation {
 public:
  explicit Implementation(Engine& engine) : engine_(engine) {}

  void dial(const PodAddress& address, Fd socket, Dialer::Answer answer,
            std::function<void(Fd)> take) {
    const std::lock_guard lock(mutex_);
    const std::pair pod(address.key, address.rank);
    if (!dialers_.contains(pod)) {
      std::erase_if(dialers_, [](const auto& entry) { return entry.second.is_at_rest(); });
    }
    const auto open = [this, pod] { return engine_.exec(pod.first, pod.second); };
    Dialer& dialer = dialers_.try_emplace(pod, open, idle_time).first->second;
    dialer.dial(std::move(socket), {address.port, address.variable}, std::move(answer),
                std::move(take));
  }

 private:
  Engine& engine_;
  std::mutex mutex_;
  std::map<std::pair<std::string, std::size_t>, Dialer> dialers_;
};

PortLinks::PortLinks(Engine& engine) : implementation_(std::make_unique<Implementation>(engine)) {}

PortLinks::~PortLinks() = default;

Result<Fd> PortLinks::dial(const PodAddress& address, const std::function<bool()>& is_abandoned) {
  std::array<Fd, 2> ends = TRY(make_ends());
  const auto callers_end = std::make_shared<Fd>(std::move(ends[0]));
  const auto answer = std::make_shared<std::promise<Result<>>>();
  auto answered = answer->get_future();
  implementation_->dial(
      address, std::move(ends[1]),
      [answer](Result<> outcome) { answer->set_value(std::move(outcome)); },
      [callers_end](Fd connection) { *callers_end = std::move(connection); });
  while (is_abandoned && answered.wait_for(100ms) != std::future_status::ready) {
    if (is_abandoned()) return fail(ErrorCode::Unavailable, "the pod has not answered");
  }
  if (Result<> outcome = answered.get(); !outcome) {
    outcome.error().code = ErrorCode::Unavailable;
    return fail(std::move(outcome.error()));
  }
  return std::move(*callers_end);
}

void PortLinks::knock(const PodAddress& address, std::function<void(Result<>)> answer) {
  Result<std::array<Fd, 2>> ends = make_ends();
  if (!ends) return answer(fail(std::move(ends.error())));
  implementation_->dial(address, std::move((*ends)[1]), std::move(answer), {});
}

}  // namespace drover::engines
