#include "auth/vault_opening.h"

#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "os/file.h"
#include "store/secrets.h"

namespace drover::auth {
namespace {

constexpr std::string_view context = "proof";
constexpr std::string_view is_missing = "is missing";
constexpr std::string_view is_anothers = "is the key of another database";

std::string mark_of_loss(const Home& home) {
  return Vault::key_path(home) + ".lost";
}

Failure refuse(const Home& home, std::string_view state) {
  return fail(
      ErrorCode::Conflict,
      formatted("{} {}, so the database's secrets cannot be read", Vault::key_path(home), state),
      formatted("put back the vault.key of a backup; or, to go on without what it "
                "sealed, run `touch {}` and start again",
                shell_quote(mark_of_loss(home))));
}

}  // namespace

Result<> check_vault_key(const Home& home, const std::optional<std::string>& proof) {
  if (!os::exists(Vault::key_path(home))) return refuse(home, is_missing);
  const Vault vault = TRY(Vault::open(home));
  if (proof && !vault.unseal(*proof, context)) return refuse(home, is_anothers);
  return {};
}

Result<Vault> open_vault(const Home& home, store::Store& store) {
  const std::string key = Vault::key_path(home);
  const std::string mark = mark_of_loss(home);
  const std::optional<std::string> proof = TRY(store.read(store::load_key_proof));
  const bool is_given_up = os::exists(mark);
  if (proof && !is_given_up && !os::exists(key)) return refuse(home, is_missing);

  Vault vault = TRY(Vault::open(home));
  if (!proof || !vault.unseal(*proof, context)) {
    if (proof && !is_given_up) return refuse(home, is_anothers);
    TRY(store.write([&](store::Database& database) {
      return store::put_key_proof(database, vault.seal("", context));
    }));
    if (proof) log_warning("the vault has a new key; what the old one sealed cannot be read");
  }
  if (is_given_up) ::unlink(mark.c_str());
  return vault;
}

}  // namespace drover::auth
