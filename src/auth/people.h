#pragma once

#include <atomic>
#include <map>

#include "os/account.h"
#include "store/store.h"
#include "store/users.h"

namespace drover::auth {

using store::User;

/// The users, and the Unix accounts that they run as. All are held in memory, so that knowing a
/// caller costs no query. Thread-safe.
class People {
 public:
  /// Runs within the transaction that stores the user, so it must not wait for anything.
  using Edit = std::function<Result<>(User&, store::Database&)>;

  People(store::Store& store, os::Accounts& accounts) : store_(store), accounts_(accounts) {}

  /// Before any other call. The server's own account is always an active administrator.
  Result<> load(std::uint32_t server_uid);

  /// A personal server has other administrators only while no pool would run work as its account.
  void configure(const Config& config);

  /// A user, or the one that a Unix account of that name will be on first use.
  Result<User> find(const std::string& name);

  /// Only one who has been created, or has used the server.
  [[nodiscard]] std::optional<User> known(const std::string& name) const;
  [[nodiscard]] std::vector<User> all() const;
  [[nodiscard]] bool is_administrator(const User& user) const;

  /// Who a Unix account is on the socket.
  Result<User> of_socket(std::uint32_t uid, bool admits_local_accounts);

  /// Refuses one who is not active, or whose own Unix account has gone.
  Result<> check_standing(const User& user);

  /// The uid that the user's workloads have, or why they can have none.
  Result<std::uint32_t> runs_as(const std::string& name);

  /// The same for a workload that has `uid`. For one that needs no account, that is its own.
  Result<std::uint32_t> runs_as(const std::string& name, std::uint32_t uid);

  /// Whether what runs under that uid is an administrator on the socket.
  bool is_privileged(std::uint32_t uid);

  /// Whether a Unix account has this user's name and is somebody else.
  bool has_namesake(const User& user);

  Result<User> create(const UserSettings& settings);
  Result<User> update(const std::string& name, const Value& patch);

  /// Deactivating ends their sessions, tokens and links.
  Result<User> set_active(const std::string& name, bool active);

  /// Whether `sign_up` would take this name and address now.
  Result<> check_sign_up(const UserSettings& settings);
  Result<User> sign_up(const UserSettings& settings, std::string password_hash);

  /// Creates the active user of a provider's account. It never takes a name that somebody has.
  Result<User> join(const UserSettings& settings, const OidcAccount& account);

  /// Calls `prepare` once nothing stands in the way. Approving an active user changes nothing.
  Result<User> approve(const std::string& name, const Approval& approval,
                       const std::function<Result<>()>& prepare);
  Result<User> reject(const std::string& name);

  /// One change at a time, on disk before anybody sees it. If `edit` fails, nothing changes.
  Result<User> change(const std::string& name, const Edit& edit);

 private:
  [[nodiscard]] bool is_personal() const { return own_.identity.uid != 0; }
  [[nodiscard]] bool allows_administrators() const { return !is_personal() || runs_nothing_here_; }
  Result<> check_name(const std::string& name);
  Result<> apply(const UserSettings& settings, User& user);
  Result<> map(User& user, const std::optional<std::string>& account_name);
  Result<User> save(const User& before, const Edit& edit = {});

  store::Store& store_;
  os::Accounts& accounts_;
  os::Account own_;
  std::atomic<bool> runs_nothing_here_ = false;

  std::recursive_mutex changing_;  ///< Held from reading a user until their change is stored.
  mutable std::mutex mutex_;
  std::map<std::string, User> users_;
};

}  // namespace drover::auth
