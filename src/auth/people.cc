#include "auth/people.h"

#include <algorithm>

#include "base/text.h"
#include "model/mail_address.h"
#include "model/partitions.h"
#include "model/workload.h"
#include "store/tokens.h"

namespace drover::auth {
namespace {

constexpr std::size_t longest_name = 32;
constexpr std::int64_t most_sign_ups = 200;

User user_of(const os::Account& account) {
  return {{.name = account.name, .unix_account = account.name},
          account.identity.uid,
          UserState::Active,
          now()};
}

Failure name_is_taken(const std::string& name) {
  return fail_field("name", quote(name) + " is taken", "choose another name", ErrorCode::Conflict);
}

Failure personal_server() {
  return fail(ErrorCode::Forbidden, "this is a personal server, which runs only its owner's work",
              "start your own with `drover up`, or ask root to run one for everybody");
}

Result<> check_email(const std::optional<std::string>& email) {
  if (!email) return {};
  if (is_mail_address(*email) && email->find('@') != std::string::npos) return {};
  return fail_field("email", quote(*email) + " is not an address", "write it as ann@example.org");
}

Failure not_a_sign_up(const User& user) {
  return fail(ErrorCode::Conflict,
              formatted("{} is {}, and waits for no approval", user.name, name_of(user.state)),
              formatted("`drover user update {0} --unix-account ACCOUNT` gives an account, and "
                        "`drover user {1} {0}` {2}",
                        user.name, user.state == UserState::Active ? "deactivate" : "activate",
                        user.state == UserState::Active ? "shuts them out" : "lets them in"));
}

}  // namespace

Result<> People::load(std::uint32_t server_uid) {
  own_ = TRY(accounts_.of_uid(server_uid));
  for (const User& user : TRY(store_.read(store::load_users))) users_[user.name] = user;
  User& own = users_.try_emplace(own_.name, user_of(own_)).first->second;
  own.uid = server_uid;
  own.state = UserState::Active;
  if (own.is_local()) return {};
  // The home comes from a server on which somebody else had this name.
  TRY(save(user_of(own_), [](User& user, store::Database& database) {
    return store::remove_all_tokens(database, user.name);
  }));
  return {};
}

void People::configure(const Config& config) {
  runs_nothing_here_ = std::ranges::all_of(config.pools, is_of_kubernetes);
}

std::optional<User> People::known(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  const auto found = users_.find(name);
  if (found == users_.end()) return std::nullopt;
  return found->second;
}

std::vector<User> People::all() const {
  const std::scoped_lock lock(mutex_);
  std::vector<User> users;
  users.reserve(users_.size());
  for (const auto& [name, user] : users_) users.push_back(user);
  return users;
}

Result<User> People::find(const std::string& name) {
  if (auto user = known(name)) return std::move(*user);
  const auto account = accounts_.named(name);
  if (account && account->name == name) {
    if (is_personal()) return personal_server();
    return user_of(*account);
  }
  return fail(ErrorCode::NotFound, formatted("there is no user or account {}", quote(name)),
              "`drover user list` shows the users");
}

bool People::is_administrator(const User& user) const {
  return user.name == own_.name || (user.administrator && allows_administrators());
}

Result<User> People::of_socket(std::uint32_t uid, bool admits_local_accounts) {
  // A personal server cannot run anything as root, so root acts as its account.
  if (uid == own_.identity.uid || uid == 0) return *known(own_.name);
  if (is_personal()) {
    return fail(ErrorCode::Forbidden, "this is another account's personal server",
                "start your own with `drover up`, or ask root to run one for everybody");
  }
  const os::Account account = TRY(accounts_.of_uid(uid));
  std::optional<User> user = known(account.name);
  if (!admits_local_accounts && !(user && user->administrator)) {
    return fail(ErrorCode::Forbidden, "this server does not admit local accounts",
                "use `drover login`, or ask an administrator for a token");
  }
  const auto is_free = [&] { return !user || user->state == UserState::Pending; };
  if (is_free()) {
    const std::scoped_lock lock(changing_);
    user = known(account.name);
    // On a full disk they can still look, and are stored at a later request.
    if (is_free()) user = save(user_of(account)).value_or(user_of(account));
  }
  if (!user->is_local() || user->uid != uid) {
    return fail(ErrorCode::Forbidden,
                formatted("the user {} is older than your Unix account of that name", user->name),
                formatted("if that is you, have an administrator run `drover user update {0} "
                          "--unix-account {0}`",
                          user->name));
  }
  TRY(check_standing(*user));
  return std::move(*user);
}

Result<> People::check_standing(const User& user) {
  if (user.state == UserState::Pending) {
    return fail(ErrorCode::Forbidden, formatted("the sign-up of {} waits for approval", user.name),
                formatted("an administrator can run `drover user approve {}`", user.name));
  }
  if (user.state == UserState::Deactivated) {
    return fail(ErrorCode::Forbidden, formatted("the user {} is deactivated", user.name),
                formatted("an administrator can run `drover user activate {}`", user.name));
  }
  if (!user.is_local() || user.name == own_.name) return {};
  if (TRY(accounts_.of_uid(*user.uid)).name == user.name) return {};
  return fail(ErrorCode::Forbidden, formatted("the Unix account {} has gone", user.name),
              "ask an administrator");
}

bool People::is_privileged(std::uint32_t uid) {
  if (uid == no_account) return false;
  if (uid == own_.identity.uid) return true;
  const auto account = accounts_.of_uid(uid);
  const auto user = account ? known(account->name) : std::nullopt;
  return user && user->is_local() && user->administrator;
}

bool People::has_namesake(const User& user) {
  return !user.is_local() && accounts_.named(user.name).has_value();
}

Result<std::uint32_t> People::runs_as(const std::string& name) {
  if (name == own_.name) return own_.identity.uid;
  if (is_personal()) return personal_server();
  const User user = TRY(find(name));
  TRY(check_standing(user));
  const auto refusal = [&](const std::string& reason) {
    return fail(
        ErrorCode::Forbidden, reason,
        formatted("have an administrator run `drover user update {} --unix-account ACCOUNT`",
                  name));
  };
  if (!user.uid) {
    return refusal(formatted("{} has no Unix account, which work on a local pool needs", name));
  }
  if (TRY(accounts_.of_uid(*user.uid)).name != user.unix_account) {
    return refusal(formatted("the Unix account {} has gone", *user.unix_account));
  }
  if (!user.administrator && is_privileged(*user.uid)) {
    return refusal(formatted("only an administrator may run anything as {}", *user.unix_account));
  }
  return *user.uid;
}

Result<std::uint32_t> People::runs_as(const std::string& name, std::uint32_t uid) {
  if (uid != no_account) return runs_as(name);
  TRY(check_standing(TRY(find(name))));
  return uid;
}

Result<> People::check_name(const std::string& name) {
  constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyz";
  if (name.empty() || name.size() > longest_name || name.find_first_of(letters) != 0 ||
      name.find_first_not_of(formatted("{}0123456789-_.", letters)) != std::string::npos) {
    return fail_field(
        "name", quote(name) + " cannot be a user's name",
        formatted("use up to {} small letters, digits, -, _ and ., and begin with a letter",
                  longest_name));
  }
  if (known(name) || accounts_.named(name)) return name_is_taken(name);
  return {};
}

Result<> People::map(User& user, const std::optional<std::string>& account_name) {
  const auto refusal = [](const std::string& reason, std::string hint) {
    return fail_field("unixAccount", reason, std::move(hint));
  };
  if (user.is_local() && account_name != user.name && accounts_.named(user.name)) {
    return refusal(formatted("{} is a local account, which runs as itself", user.name),
                   "create a user of another name");
  }
  user.unix_account = account_name;
  user.uid.reset();
  if (!account_name) return {};
  if (is_personal() && user.name != own_.name) return personal_server();
  const auto account = accounts_.named(*account_name);
  if (!account) return refusal(account.error().message, account.error().hint);
  user.unix_account = account->name;
  user.uid = account->identity.uid;
  if (user.name == account->name || user.administrator || !is_privileged(*user.uid)) return {};
  return refusal(formatted("only an administrator may run anything as {}", account->name),
                 "give an ordinary account");
}

/// All but the name and the Unix account.
Result<> People::apply(const UserSettings& settings, User& user) {
  TRY(check_email(settings.email));
  user.email = settings.email;
  if (user.name == own_.name) return {};
  if (settings.administrator && !allows_administrators()) return personal_server();
  user.administrator = settings.administrator;
  return {};
}

Result<User> People::create(const UserSettings& settings) {
  const std::scoped_lock lock(changing_);
  if (known(settings.name)) {
    return fail_field("name", formatted("there is already a user {}", settings.name),
                      formatted("change them with `drover user update {}`", settings.name),
                      ErrorCode::Conflict);
  }
  const Result<User> local = find(settings.name);
  if (!local) TRY(check_name(settings.name));
  User user = local.value_or(User{{settings.name}, {}, UserState::Active, now()});
  TRY(apply(settings, user));
  if (settings.unix_account) TRY(map(user, settings.unix_account));
  return save(user);
}

Result<User> People::update(const std::string& name, const Value& patch) {
  const std::scoped_lock lock(changing_);
  User user = TRY(find(name));
  if (user.state == UserState::Pending) TRY(check_standing(user));
  Value document = to_value<UserSettings>(user);
  document.set("administrator", Value::boolean(is_administrator(user)));
  merge_patch(document, patch);
  const auto settings = TRY(from_value<UserSettings>(document));
  if (settings.name != name) return fail_field("name", "it cannot change", "leave it out");
  if (name == own_.name && !settings.administrator) {
    return fail_field("administrator", "the server's own account always is one", "leave it out");
  }
  TRY(apply(settings, user));
  if (patch.find("unixAccount") != nullptr) TRY(map(user, settings.unix_account));
  return save(user);
}

Result<User> People::set_active(const std::string& name, bool active) {
  if (name == own_.name && !active) {
    return fail(ErrorCode::Conflict, "the server's own account cannot be deactivated",
                "`drover token revoke` ends its tokens and sessions");
  }
  return change(name, [&](User& user, store::Database& database) -> Result<> {
    if (user.state == UserState::Pending) return check_standing(user);
    user.state = active ? UserState::Active : UserState::Deactivated;
    return active ? Result<>() : store::remove_all_tokens(database, name);
  });
}

Result<> People::check_sign_up(const UserSettings& settings) {
  TRY(check_name(settings.name));
  TRY(check_email(settings.email));
  if (std::ranges::count(all(), UserState::Pending, &User::state) < most_sign_ups) return {};
  return fail(ErrorCode::Unavailable, "too many sign-ups wait for approval",
              "try again later, or ask an administrator for an invitation");
}

Result<User> People::sign_up(const UserSettings& settings, std::string password_hash) {
  const std::scoped_lock lock(changing_);
  TRY(check_sign_up(settings));
  return save(
      {{settings.name, settings.email}, {}, UserState::Pending, now(), std::move(password_hash)});
}

Result<User> People::join(const UserSettings& settings, const OidcAccount& account) {
  const std::scoped_lock lock(changing_);
  TRY(check_name(settings.name));
  User user{{settings.name}, {}, UserState::Active, now()};
  if (check_email(settings.email)) user.email = settings.email;
  user.oidc = account;
  return save(user);
}

Result<User> People::approve(const std::string& name, const Approval& approval,
                             const std::function<Result<>()>& prepare) {
  const std::scoped_lock lock(changing_);
  User user = TRY(find(name));
  const bool is_repeat = user.state == UserState::Active &&
                         (!approval.unix_account || approval.unix_account == user.unix_account);
  if (is_repeat) return user;
  if (user.state != UserState::Pending) return not_a_sign_up(user);
  TRY(map(user, approval.unix_account));
  if (has_namesake(user)) {
    return fail(ErrorCode::Conflict, formatted("there is now a Unix account {}", name),
                formatted("add --unix-account {} if it is the same person's, or reject it", name));
  }
  TRY(prepare());
  user.state = UserState::Active;
  return save(user);
}

Result<User> People::reject(const std::string& name) {
  const std::scoped_lock lock(changing_);
  User user = TRY(find(name));
  if (user.state != UserState::Pending) return not_a_sign_up(user);
  TRY(store_.write([&](store::Database& database) { return store::remove_user(database, name); }));
  const std::scoped_lock users_lock(mutex_);
  users_.erase(name);
  return user;
}

Result<User> People::change(const std::string& name, const Edit& edit) {
  const std::scoped_lock lock(changing_);
  return save(TRY(find(name)), edit);
}

Result<User> People::save(const User& before, const Edit& edit) {
  User user;
  TRY(store_.write([&](store::Database& database) -> Result<> {
    user = before;  // A write may be tried twice.
    if (edit) TRY(edit(user, database));
    return store::put_user(database, user);
  }));
  const std::scoped_lock lock(mutex_);
  users_[user.name] = user;
  return user;
}

}  // namespace drover::auth
