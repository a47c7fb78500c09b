#include "api/open_streams.h"

#include <unistd.h>

namespace drover::api {
namespace {

constexpr Duration check_interval = 1s;

}  // namespace

OpenStreams::Watch::Watch(OpenStreams& streams, Call& call, const Route& route)
    : streams_(streams) {
  const net::Request& request = call.exchange.request();
  const bool may_go_on = route.method == "GET" || route.request.type == raw_bytes.type;
  const bool is_own_account =
      request.peer_uid == ::geteuid() && !call.caller.session && !call.caller.api_token;
  if (!may_go_on || is_own_account || call.caller.name.empty()) return;

  const std::scoped_lock lock(streams_.mutex_);
  number_ = ++streams_.count_;
  user_ = call.caller.name;
  company_ = ++streams_.open_by_user_[user_];
  streams_.streams_[*number_] = {
      &call.exchange,
      {net::find_header(request.headers, "Authorization"), request.peer_uid},
      call.caller.administrator};
  if (!streams_.thread_.joinable()) streams_.thread_ = std::thread([&streams] { streams.run(); });
  if (std::exchange(streams_.is_idle_, false)) streams_.changed_.notify_one();
}

OpenStreams::Watch::~Watch() {
  if (!number_) return;
  const std::scoped_lock lock(streams_.mutex_);
  streams_.streams_.erase(*number_);
  if (--streams_.open_by_user_[user_] == 0) streams_.open_by_user_.erase(user_);
}

Result<> OpenStreams::Watch::check_share() const {
  if (company_ <= streams_.most_for_one_user_) return {};
  return fail(ErrorCode::TooManyRequests,
              formatted("{} has {} requests open, which is one user's limit", user_,
                        streams_.most_for_one_user_),
              "end some followed logs, waits, uploads or terminals, then try again");
}

OpenStreams::~OpenStreams() {
  {
    const std::scoped_lock lock(mutex_);
    is_stopping_ = true;
  }
  changed_.notify_one();
  if (thread_.joinable()) thread_.join();
}

bool OpenStreams::is_shut_out(const Stream& stream) const {
  const Result<auth::Caller> caller =
      services_.authority.identify(stream.credentials, *services_.control.config());
  if (caller) return stream.administrator && !caller->administrator;
  return caller.error().code == ErrorCode::Unauthenticated ||
         caller.error().code == ErrorCode::Forbidden;
}

void OpenStreams::run() {
  std::unique_lock lock(mutex_);
  for (;;) {
    is_idle_ = streams_.empty();
    changed_.wait(lock, [&] { return !is_idle_ || is_stopping_; });
    if (changed_.wait_for(lock, check_interval, [&] { return is_stopping_; })) return;
    const auto open = streams_;
    for (const auto& [number, stream] : open) {
      lock.unlock();
      const bool must_end = is_shut_out(stream);
      lock.lock();
      if (must_end && streams_.erase(number) > 0) stream.exchange->cut();
    }
  }
}

}  // namespace drover::api
