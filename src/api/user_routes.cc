// The routes by which administrators keep the users.

#include "api/organization_change.h"
#include "api/route.h"
#include "api/trial.h"
#include "api/user_reports.h"
#include "auth/sign_in.h"
#include "base/text.h"
#include "model/reorganizing.h"

namespace drover::api {
namespace {

using auth::User;

constexpr Duration invitation_life = std::chrono::days(7);
constexpr Duration reset_life = 24h;

/// Stops the user's live workloads that have an administrator's account, once the user is none: a
/// pending run or a retry would start with it. Gives a warning for each.
Result<std::vector<std::string>> stop_privileged_work(const Call& call) {
  auth::People& people = call.services.people;
  const auto live = TRY(call.services.store.read([&](store::Database& database) {
    return store::select_workloads(database,
                                   "WHERE phase IN ('Pending', 'Initializing', 'Running', "
                                   "'Degraded', 'Debugging', 'Stopping') ORDER BY id",
                                   {});
  }));
  std::vector<std::string> warnings;
  for (const Workload& workload : live) {
    if (!people.is_privileged(workload.uid)) continue;
    const auto owner = people.known(workload.user);
    if (!owner || (people.is_administrator(*owner) && owner->state == UserState::Active)) continue;
    TRY(call.services.control.change({.apply = [&](control::State& state) {
      return state.stop({workload.id}, call.caller.name);
    }}));
    warnings.push_back(
        formatted("workload {} of {} is stopped, since it has an administrator's Unix account",
                  workload.id, workload.user));
  }
  return warnings;
}

Result<> reply_with_link(Call& call, const std::string& user, TokenKind kind, Duration life) {
  std::string url = call.services.control.config()->public_url;
  if (url.empty()) url = call.services.describe_server().url;
  return call.reply_json(to_value(TRY(call.services.sign_in.make_link(user, kind, life, url))),
                         201);
}

Result<> list_users(Call& call) {
  const auto state = TRY(call.parameter<UserState>("state"));
  std::vector<User> users = call.services.people.all();
  std::erase_if(users, [&](const User& user) { return state && user.state != *state; });
  const auto [items, total] = page_of(std::move(users), TRY(call.window()));
  UserList list{.total = total};
  for (const User& user : items) list.users.push_back(report_on_user(call, user));
  return call.reply_json(to_value(list));
}

Result<> get_user(Call& call) {
  return reply_with_user(call, TRY(call.services.people.find(call.id)));
}

Result<> post_user(Call& call) {
  const auto settings = TRY(from_value<UserSettings>(*TRY(call.document())));
  const User user = TRY(call.services.people.create(settings));
  return reply_with_user(call, user, 201, TRY(stop_privileged_work(call)));
}

Result<> patch_user(Call& call) {
  const User user = TRY(call.services.people.update(call.id, *TRY(call.document())));
  return reply_with_user(call, user, 200, TRY(stop_privileged_work(call)));
}

Result<> activate(Call& call) {
  return reply_with_user(call, TRY(call.services.people.set_active(call.id, true)));
}

Result<> deactivate(Call& call) {
  const User user = TRY(call.services.people.set_active(call.id, false));
  return reply_with_user(call, user, 200, TRY(stop_privileged_work(call)));
}

Result<> approve(Call& call) {
  const auto approval = TRY(from_value<Approval>(*TRY(call.document())));
  const auto trial = call.services.control.config()->sign_in.trial;
  // The trial comes first, so that a repeat after a crash completes what was begun.
  const auto prepare = [&] { return trial ? open_trial(call, call.id, *trial) : Result<>(); };
  return reply_with_user(call, TRY(call.services.people.approve(call.id, approval, prepare)));
}

Result<> reject(Call& call) {
  return reply_with_user(call, TRY(call.services.people.reject(call.id)));
}

Result<> reset_password(Call& call) {
  TRY(call.caller.check_lasting());
  return reply_with_link(call, call.id, TokenKind::reset, reset_life);
}

Result<> reset_totp(Call& call) {
  TRY(call.caller.check_lasting());
  return reply_with_user(call, TRY(call.services.sign_in.reset_totp(call.id)));
}

/// Creates the user, or changes what is given of one who has yet to choose a password.
Result<> prepare_to_invite(const Call& call, const UserSettings& settings) {
  auth::People& people = call.services.people;
  const auto user = people.known(settings.name);
  if (!user) {
    TRY(people.create(settings));
    return {};
  }
  TRY(people.check_standing(*user));
  if (!user->password_hash.empty()) {
    return fail_field("name", formatted("{} has a password already", user->name),
                      formatted("use `drover user reset-password {}`", user->name),
                      ErrorCode::Conflict);
  }
  Value patch = Value::map();
  if (settings.email) patch.set("email", Value::of(*settings.email));
  if (settings.unix_account) patch.set("unixAccount", Value::of(*settings.unix_account));
  if (settings.administrator) patch.set("administrator", Value::boolean(true));
  TRY(people.update(user->name, patch));
  return {};
}

Result<> invite(Call& call) {
  TRY(call.caller.check_lasting());
  const auto request = TRY(from_value<InvitationRequest>(*TRY(call.document())));
  const Duration life = request.expires_in.value_or(invitation_life);
  if (life < 1s) return fail_field("expiresIn", "it must be at least 1s", "leave it out for 7d");
  const auto current = call.services.control.organization();
  if (request.project && current->project(*request.project) == nullptr) {
    return no_such("project", *request.project, names_in(current->projects));
  }
  TRY(prepare_to_invite(call, request));
  if (request.administrator) TRY(stop_privileged_work(call));
  if (request.project) {
    TRY(change_organization(call, [&](Organization& organization) {
      return add_member(organization, *request.project, request.name);
    }));
  }
  return reply_with_link(call, request.name, TokenKind::invitation, life);
}

}  // namespace

std::vector<Route> user_routes() {
  using enum Permission;
  constexpr Content user = json_of<UserReport>;
  return {
      Route("GET", "/api/v1/users", administrator, list_users, "listUsers", "List the users")
          .takes(std::vector<Parameter>{{"state", "string", "Active, Pending or Deactivated"}})
          .paged()
          .gives(json_of<UserList>),
      Route("POST", "/api/v1/users", administrator, post_user, "createUser", "Create a user")
          .takes(json_of<UserSettings>)
          .gives(user, 201),
      Route("GET", "/api/v1/users/{name}", administrator, get_user, "getUser", "Describe a user")
          .gives(user),
      Route("PATCH", "/api/v1/users/{name}", administrator, patch_user, "updateUser",
            "Change a user, by a JSON merge patch")
          .takes(json_of<UserSettings>)
          .gives(user),
      Route("POST", "/api/v1/users/{name}/deactivate", administrator, deactivate, "deactivateUser",
            "Shut a user out, and end their sessions and tokens")
          .gives(user),
      Route("POST", "/api/v1/users/{name}/activate", administrator, activate, "activateUser",
            "Let a deactivated user in again")
          .gives(user),
      Route("POST", "/api/v1/users/{name}/approve", administrator, approve, "approveUser",
            "Approve a sign-up, and open its trial project")
          .takes(json_of<Approval>)
          .gives(user),
      Route("POST", "/api/v1/users/{name}/reject", administrator, reject, "rejectUser",
            "Remove a sign-up")
          .gives(user),
      Route("POST", "/api/v1/users/{name}/reset-password", administrator, reset_password,
            "resetPassword", "Make a one-time link by which a user chooses a new password")
          .gives(json_of<LinkReport>, 201),
      Route("POST", "/api/v1/users/{name}/reset-totp", administrator, reset_totp, "resetTotp",
            "Remove a user's authenticator, and end their sessions")
          .gives(user),
      Route("POST", "/api/v1/invitations", administrator, invite, "invite",
            "Create a user, and a one-time link by which they choose a password")
          .takes(json_of<InvitationRequest>)
          .gives(json_of<LinkReport>, 201),
  };
}

}  // namespace drover::api
