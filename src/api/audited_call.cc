#include "api/audited_call.h"

#include "api/audit_log.h"
#include "api/audit_summary.h"
#include "auth/people.h"
#include "base/text.h"

namespace drover::api {
namespace {

constexpr std::ptrdiff_t prefix_segments = 2;

/// Empty if there is no such scalar.
std::string text_in(const Value* map, std::string_view key) {
  const Value* item = map == nullptr ? nullptr : map->find(key);
  return item != nullptr && item->is_scalar() ? item->text : "";
}

std::string source_of(const net::Request& request) {
  return request.peer_uid ? formatted("uid {}", *request.peer_uid) : request.peer_address;
}

KnownBy known_by(const auth::Caller& caller) {
  if (caller.name.empty()) return KnownBy::none;
  if (caller.session) return KnownBy::session;
  return caller.api_token ? KnownBy::token : KnownBy::socket;
}

}  // namespace

AuditedCall::~AuditedCall() {
  before_refusal({.code = ErrorCode::Internal});
  call_.audit = nullptr;
}

void AuditedCall::begin(const Route* route, const std::vector<std::string>& segments) {
  if (route == nullptr || std::ssize(segments) <= prefix_segments) return;
  route_ = route;
  path_.assign(segments.begin() + prefix_segments, segments.end());
  is_settled_ = false;
}

/// On a route that is about the caller, or about one who is yet to sign in.
std::optional<std::string> AuditedCall::user_concerned(const Value* reply) const {
  if (route_->permission != Permission::anyone) {
    if (path_[0] == "invitations") return text_in(call_.document_read(), "name");
    if (path_[0] == "me" || path_[0] == "sessions") return call_.caller.name;
    return std::nullopt;
  }
  // A name that is no user's may be a password, typed in the wrong place.
  for (const std::string& name :
       {text_in(reply, "user"), text_in(reply, "name"), text_in(call_.document_read(), "user")}) {
    if (call_.services.people.known(name)) return name;
  }
  return "";
}

std::string AuditedCall::object(const Value* reply) const {
  if (reply == nullptr && !object_.empty()) return object_;
  if (call_.subject.workload.id != 0) return "workloads/" + call_.subject.reference();
  if (const auto user = user_concerned(reply)) return user->empty() ? "" : "users/" + *user;
  const auto pattern = split(route_->path.substr(1), '/');
  std::vector<std::string> parts = path_;
  while (!parts.empty() && !pattern[parts.size() + prefix_segments - 1].starts_with('{')) {
    parts.pop_back();
  }
  if (!parts.empty()) return join(parts, "/");

  const bool is_numbered = path_[0] == "workloads" || path_[0] == "tokens";
  const std::string made =
      is_numbered ? text_in(reply, "id") : text_in(call_.document_read(), "name");
  return made.empty() ? "" : formatted("{}/{}", path_[0], made);
}

std::optional<std::string> AuditedCall::project() const {
  std::string name = project_.empty() ? call_.subject.workload.project : project_;
  if (name.empty() && path_[0] == "projects") {
    name = path_.size() > 1 ? path_[1] : text_in(call_.document_read(), "name");
  }
  if (name.empty() && !call_.caller.name.empty()) name = text_in(call_.document_read(), "project");
  return name.empty() ? std::nullopt : std::optional(safe_text(name));
}

AuditEntry AuditedCall::entry_for(const Value* reply, Value fields) const {
  const auth::Caller& caller = call_.caller;
  AuditEntry entry{.at = now(),
                   .known_by = known_by(caller),
                   .token = caller.session ? caller.session : caller.api_token,
                   .source = source_of(call_.exchange.request()),
                   .action = std::string(route_->name),
                   .object = safe_text(object(reply)),
                   .project = project()};
  if (caller.name.empty()) return entry;
  entry.user = caller.name;
  for (const auto& [name, value] : call_.query) fields.add(name, Value::of(value));
  entry.summary = summary_of(fields, false);
  if (const Value* body = call_.document_read()) {
    entry.summary = trim(entry.summary + ' ' + summary_of(*body, route_->method == "PATCH"));
  }
  return entry;
}

Result<control::Accepted> AuditedCall::commit(control::Change change) {
  // Who a stranger is shows only in the reply.
  if (is_settled_ || is_committed_ || call_.caller.name.empty()) {
    return call_.services.control.change(std::move(change));
  }
  const bool makes_workload =
      path_[0] == "workloads" && route_->status == 201 && route_->replay == nullptr;
  Value fields = Value::map();
  if (makes_workload && route_->names_workload()) {
    fields.add("copyOf", Value::of(call_.subject.reference()));
  }
  AuditEntry entry = entry_for(nullptr, std::move(fields));
  change.audit = [&](const control::Accepted& accepted) {
    if (makes_workload) entry.object = formatted("workloads/{}", accepted.target.workload);
    return entry;
  };
  Result<control::Accepted> accepted = call_.services.control.change(std::move(change));
  is_committed_ = accepted.has_value();
  return accepted;
}

/// Whether it was answered from the receipt of an earlier request, and so changed nothing.
bool AuditedCall::is_repeat() const {
  return route_->is_replayable() && !call_.receipt &&
         net::find_header(call_.exchange.request().headers, "Idempotency-Key");
}

void AuditedCall::before_reply(const Value* reply) {
  if (std::exchange(is_settled_, true) || is_committed_ || route_->only_reads() || is_repeat()) {
    return;
  }
  AuditEntry entry = entry_for(reply);
  if (!entry.user) {
    std::string user = user_concerned(reply).value_or("");
    if (user.empty()) return;  // A step towards a sign-in, of which nothing is stored.
    entry.user = std::move(user);
  }
  // An upload is the first step of a submission, whose own commit takes this to the disk.
  const auto sync = path_[0] == "uploads" ? AuditLog::Sync::later : AuditLog::Sync::now;
  (void)call_.services.audit.enter(entry, sync);
}

void AuditedCall::before_refusal(const Error& error) {
  if (std::exchange(is_settled_, true)) return;
  const bool is_denial =
      error.code == ErrorCode::Unauthenticated || error.code == ErrorCode::Forbidden;
  if (route_->only_reads() && !is_denial) return;
  AuditEntry entry = entry_for(nullptr);
  note_error(entry, error);
  // Whoever got as far as the code has the password.
  if (!entry.user && error.field == "code") entry.summary = "code";
  const net::Request& request = call_.exchange.request();
  call_.services.audit.enter_refusal(entry, request.peer_uid ? entry.source : request.peer_network);
}

Result<> AuditedCall::before_command(std::string_view message) {
  is_settled_ = true;
  return call_.services.audit.enter(entry_for(nullptr, fields_of_start(message)),
                                    AuditLog::Sync::now);
}

}  // namespace drover::api
