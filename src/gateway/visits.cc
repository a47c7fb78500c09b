#include "gateway/visits.h"

namespace drover::gateway {
namespace {

bool is_shut_out(Directory& directory, const Visits::Claim& claim) {
  const auto caller = directory.find(claim.application).and_then([&](const auto& entry) {
    return directory.admit(*entry, claim.presented);
  });
  if (caller) return false;
  const ErrorCode code = caller.error().code;
  return code == ErrorCode::Unauthenticated || code == ErrorCode::Forbidden ||
         code == ErrorCode::NotFound;
}

}  // namespace

Visits::Visit::Visit(Visits& visits, net::Exchange& exchange, std::shared_ptr<const Claim> claim)
    : visits_(visits) {
  const std::scoped_lock lock(visits_.mutex_);
  number_ = ++visits_.count_;
  visits_.open_[number_] = {&exchange, std::move(claim)};
  company_ = visits_.open_.size();
}

Visits::Visit::~Visit() {
  const std::scoped_lock lock(visits_.mutex_);
  visits_.open_.erase(number_);
}

bool Visits::review(Directory& directory) {
  std::unique_lock lock(mutex_);
  const auto open = open_;
  for (const auto& [number, visit] : open) {
    lock.unlock();
    const bool must_end = is_shut_out(directory, *visit.second);
    lock.lock();
    if (must_end && open_.contains(number)) visit.first->cut();
  }
  return !open_.empty();
}

}  // namespace drover::gateway
