#include "auth/vault.h"

#include "base/testing.h"
#include "base/text.h"

namespace drover::auth {
namespace {

TEST(Vault, UnsealsOnlyWithTheSameKeyContextAndBytes) {
  const ScratchDirectory home;
  const ScratchDirectory other_home;
  const std::string plain("any\0\xff bytes", 11);
  const std::string sealed = must(Vault::open(Home(home.path()))).seal(plain, "ada/token");
  const Vault vault = must(Vault::open(Home(home.path())));
  const Vault other = must(Vault::open(Home(other_home.path())));

  EXPECT_EQ(printable(sealed), sealed);
  EXPECT_NE(vault.seal(plain, "ada/token"), sealed);
  EXPECT_EQ(must(vault.unseal(sealed, "ada/token")), plain);
  EXPECT_FALSE(vault.unseal(sealed, "bob/token"));
  EXPECT_FALSE(other.unseal(sealed, "ada/token"));
  EXPECT_NE(vault.digest(plain), other.digest(plain));
  for (std::size_t at = 0; at < sealed.size(); ++at) {
    std::string altered = sealed;
    altered[at] = altered[at] == 'A' ? 'B' : 'A';
    EXPECT_FALSE(vault.unseal(altered, "ada/token")) << at;
    EXPECT_FALSE(vault.unseal(sealed.substr(0, at), "ada/token")) << at;
  }
}

}  // namespace
}  // namespace drover::auth
