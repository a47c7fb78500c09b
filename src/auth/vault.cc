#include "auth/vault.h"

#include <sodium.h>

#include "base/random.h"
#include "base/text.h"
#include "os/file.h"

namespace drover::auth {
namespace {

constexpr std::size_t key_size = crypto_kdf_KEYBYTES;
constexpr std::size_t nonce_size = crypto_aead_xchacha20poly1305_ietf_NPUBBYTES;
constexpr std::size_t tag_size = crypto_aead_xchacha20poly1305_ietf_ABYTES;
constexpr int base64 = sodium_base64_VARIANT_ORIGINAL;

/// Names the cipher and the layout, so that either can change.
constexpr std::string_view format_mark = "1:";

unsigned char* writable(std::string& text) {
  return reinterpret_cast<unsigned char*>(text.data());
}

const unsigned char* readable(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

std::string derive(std::string_view key, std::uint64_t purpose) {
  std::string derived(key_size, 0);
  crypto_kdf_derive_from_key(writable(derived), derived.size(), purpose, "drovault", readable(key));
  return derived;
}

}  // namespace

Vault::Vault(std::string_view key) : sealing_key_(derive(key, 1)), hashing_key_(derive(key, 2)) {}

Result<Vault> Vault::open(const Home& home) {
  if (sodium_init() < 0) return fail(ErrorCode::Internal, "cannot start libsodium");
  const std::string path = key_path(home);
  Result<std::string> file = os::read_file(path);
  if (!file && file.error().code == ErrorCode::NotFound) {
    file = to_hex(random_bytes(key_size)) + '\n';
    TRY(os::replace_file(path, *file, 0600));
  }
  if (!file) return fail(file.error());
  const std::string_view digits = trim(*file);
  std::string key(key_size, 0);
  if (digits.size() != 2 * key_size ||
      sodium_hex2bin(writable(key), key.size(), digits.data(), digits.size(), nullptr, nullptr,
                     nullptr) != 0) {
    return fail(ErrorCode::Invalid, formatted("the key {} is damaged", path),
                "put back the vault.key of a backup, or move this one aside");
  }
  return Vault(key);
}

std::string Vault::seal(std::string_view plain, std::string_view context) const {
  std::string box = random_bytes(nonce_size);
  box.resize(nonce_size + plain.size() + tag_size);
  crypto_aead_xchacha20poly1305_ietf_encrypt(writable(box) + nonce_size, nullptr, readable(plain),
                                             plain.size(), readable(context), context.size(),
                                             nullptr, readable(box), readable(sealing_key_));
  std::string text(sodium_base64_encoded_len(box.size(), base64), 0);
  sodium_bin2base64(text.data(), text.size(), readable(box), box.size(), base64);
  text.pop_back();  // Its NUL.
  return text.insert(0, format_mark);
}

Result<std::string> Vault::unseal(std::string_view sealed, std::string_view context) const {
  const auto unreadable = [] {
    return fail(ErrorCode::Conflict, "it was sealed under another key, or has been altered");
  };
  if (!sealed.starts_with(format_mark)) return unreadable();
  sealed.remove_prefix(format_mark.size());
  std::string box(sealed.size(), 0);
  std::size_t size = 0;
  if (sodium_base642bin(writable(box), box.size(), sealed.data(), sealed.size(), nullptr, &size,
                        nullptr, base64) != 0 ||
      size < nonce_size + tag_size) {
    return unreadable();
  }
  std::string plain(size - nonce_size - tag_size, 0);
  if (crypto_aead_xchacha20poly1305_ietf_decrypt(
          writable(plain), nullptr, nullptr, readable(box) + nonce_size, size - nonce_size,
          readable(context), context.size(), readable(box), readable(sealing_key_)) != 0) {
    return unreadable();
  }
  return plain;
}

std::string Vault::digest(std::string_view bytes) const {
  std::string hash(crypto_generichash_BYTES, 0);
  crypto_generichash(writable(hash), hash.size(), readable(bytes), bytes.size(),
                     readable(hashing_key_), hashing_key_.size());
  return to_hex(hash);
}

}  // namespace drover::auth
