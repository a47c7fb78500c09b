#include "gateway/directory.h"

#include "control/control.h"
#include "gateway/access.h"
#include "gateway/tickets.h"
#include "serving/fleet.h"

namespace drover::gateway {
namespace {

constexpr Duration freshness = 1s;

/// A script on another port can add cookies of the same name, and each costs a decryption.
constexpr std::size_t most_cookies_tried = 8;

Failure not_signed_in(const Application& application) {
  if (application.is_service()) {
    return fail(ErrorCode::Unauthenticated,
                "the request has no API key, or one that is not a token of Drover's",
                formatted("give one from `drover token create` as the API key, or run `drover "
                          "connect {}` for a browser",
                          application.workload.id));
  }
  return fail(ErrorCode::Unauthenticated, "you are not signed in to this application",
              formatted("run `drover connect {} {}` and open its link, or send a token as the API "
                        "takes it",
                        application.workload.id, application.connection.name));
}

}  // namespace

Result<std::shared_ptr<Directory::Entry>> Directory::find(const ApplicationId& id) {
  {
    const std::scoped_lock lock(mutex_);
    const auto found = entries_.find(id);
    if (found != entries_.end() && found->second->generation_ == generation_ &&
        (found->second->application.address || found->second->balancer) &&
        net::Clock::now() < found->second->read_at_ + freshness) {
      return found->second;
    }
  }
  return read_afresh(id);
}

Result<std::shared_ptr<Directory::Entry>> Directory::read_afresh(const ApplicationId& id) {
  auto entry = std::make_shared<Entry>();
  entry->generation_ = generation_;
  entry->read_at_ = net::Clock::now();
  entry->application = TRY(
      parts_.store.read([&](store::Database& database) { return load_application(database, id); }));
  if (entry->application.is_service() && !has_ended(entry->application.workload.phase)) {
    entry->balancer = TRY(parts_.fleet.find(id.workload));
  }

  const std::scoped_lock lock(mutex_);
  std::shared_ptr<Entry>& known = entries_[id];
  const auto& address = entry->application.address;
  const auto& earlier = known ? known->application.address : address;
  const bool is_same_place =
      known && address && earlier && address->key == earlier->key && address->port == earlier->port;
  entry->idle = is_same_place ? known->idle : std::make_shared<net::IdleUpstreams>();
  known = entry;
  return entry;
}

Result<auth::Caller> Directory::admit(const Application& application,
                                      const auth::Credentials& credentials) {
  auth::Caller caller = TRY(parts_.authority.identify(credentials, *parts_.control.config()));
  TRY(check_access(caller, application.workload, application.connection,
                   *parts_.control.organization(), parts_.people));
  return caller;
}

/// An empty `secret` is a stranger's.
Result<auth::Caller> Directory::admit_by(Entry& entry, const std::string& secret, bool is_cookie) {
  const std::string key = (is_cookie ? 'c' : 't') + secret;
  {
    const std::scoped_lock lock(entry.mutex_);
    const auto found = entry.admitted_.find(key);
    if (found != entry.admitted_.end()) return found->second;
  }
  const Application& application = entry.application;
  auth::Caller caller;
  if (is_cookie) {
    const auto credentials = open_cookie(parts_.vault, application.label, secret, now());
    if (!credentials) return not_signed_in(application);
    Result<auth::Caller> admitted = admit(application, *credentials);
    if (!admitted && admitted.error().code == ErrorCode::Unauthenticated) {
      return not_signed_in(application);
    }
    caller = TRY(std::move(admitted));
  } else if (!secret.empty()) {
    caller = TRY(admit(application, {secret}));
  } else {
    TRY(check_access(caller, application.workload, application.connection,
                     *parts_.control.organization(), parts_.people));
  }
  const std::scoped_lock lock(entry.mutex_);
  return entry.admitted_[key] = std::move(caller);
}

Result<auth::Caller> Directory::admit(Entry& entry, const Presented& presented) {
  if (entry.application.connection.public_) return admit_by(entry, "", false);
  if (presented.bearer) {
    auth::Caller caller = TRY(admit_by(entry, *presented.bearer, false));
    if (!caller.read_only || presented.only_reads) return caller;
    return fail(ErrorCode::Forbidden, "this token is read-only",
                "use one that was created without --read-only");
  }
  if (presented.is_foreign && !presented.cookies.empty()) {
    return fail(ErrorCode::Forbidden, "a page of another origin made this request",
                "open the application in a tab of its own");
  }
  Result<auth::Caller> caller = not_signed_in(entry.application);
  const std::size_t count = presented.cookies.size();
  // A browser sends those with the shortest path last, and so ours.
  for (std::size_t tried = 0; tried < std::min(count, most_cookies_tried) && !caller; ++tried) {
    caller = admit_by(entry, presented.cookies[count - 1 - tried], true);
  }
  return caller;
}

bool Directory::tidy() {
  const net::Deadline cutoff = net::Clock::now() - net::longest_upstream_rest;
  const std::scoped_lock lock(mutex_);
  std::erase_if(entries_, [&](const auto& entry) { return entry.second->read_at_ < cutoff; });
  for (const auto& [id, entry] : entries_) entry->idle->close_old();
  return !entries_.empty();
}

}  // namespace drover::gateway
