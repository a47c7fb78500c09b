#include "oidc/signature.h"

#include <openssl/core_names.h>

#include <algorithm>
#include <array>
#include <memory>

#include "base/base64.h"
#include "base/json.h"
#include "base/text.h"
#include "net/openssl.h"
#include "oidc/encoding.h"

namespace drover::oidc {
namespace {

using net::OpenSsl;

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

constexpr int fewest_rsa_bits = 2048;

struct Algorithm {
  std::string_view name;
  std::string_view key_type;
  const char* digest;
  std::string_view curve;
  std::size_t coordinate_size = 0;
};

constexpr std::array algorithms{
    Algorithm{"RS256", "RSA", "SHA256"},
    Algorithm{"RS384", "RSA", "SHA384"},
    Algorithm{"RS512", "RSA", "SHA512"},
    Algorithm{"PS256", "RSA", "SHA256"},
    Algorithm{"PS384", "RSA", "SHA384"},
    Algorithm{"PS512", "RSA", "SHA512"},
    Algorithm{"ES256", "EC", "SHA256", "P-256", 32},
    Algorithm{"ES384", "EC", "SHA384", "P-384", 48},
    Algorithm{"ES512", "EC", "SHA512", "P-521", 66},
    Algorithm{"EdDSA", "OKP", nullptr, "Ed25519"},
};

const Algorithm* algorithm_named(std::string_view name) {
  for (const Algorithm& algorithm : algorithms) {
    if (algorithm.name == name) return &algorithm;
  }
  return nullptr;
}

const unsigned char* bytes_of(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

BIGNUM* new_number(const OpenSsl& library, std::string_view bytes) {
  return library.BN_bin2bn(bytes_of(bytes), static_cast<int>(bytes.size()), nullptr);
}

bool is_meant_for(const Value& jwk, const SignedToken& token, const Algorithm& algorithm) {
  const auto allows = [&](std::string_view key, std::string_view wanted) {
    const Value* limit = jwk.find(key);
    return limit == nullptr || std::ranges::count(texts_of(limit), wanted) > 0;
  };
  return text_at(jwk, "kty") == algorithm.key_type && text_at(jwk, "crv") == algorithm.curve &&
         (token.key_id.empty() || allows("kid", token.key_id)) && allows("alg", algorithm.name) &&
         allows("use", "sig") && allows("key_ops", "verify");
}

/// Null if the JWK is malformed.
Owned<EVP_PKEY> read_key(const OpenSsl& library, const Value& jwk, const Algorithm& algorithm) {
  const auto part = [&](std::string_view name) {
    return from_base64url(text_at(jwk, name)).value_or("");
  };
  // The builder only points to these.
  const Owned<BIGNUM> modulus(new_number(library, part("n")), library.BN_free);
  const Owned<BIGNUM> exponent(new_number(library, part("e")), library.BN_free);
  const std::string curve(algorithm.curve);
  const std::string point = algorithm.key_type == "EC" ? '\x04' + part("x") + part("y") : part("x");

  const Owned<OSSL_PARAM_BLD> builder(library.OSSL_PARAM_BLD_new(), library.OSSL_PARAM_BLD_free);
  if (algorithm.key_type == "RSA") {
    library.OSSL_PARAM_BLD_push_BN(builder.get(), OSSL_PKEY_PARAM_RSA_N, modulus.get());
    library.OSSL_PARAM_BLD_push_BN(builder.get(), OSSL_PKEY_PARAM_RSA_E, exponent.get());
  } else {
    library.OSSL_PARAM_BLD_push_utf8_string(builder.get(), OSSL_PKEY_PARAM_GROUP_NAME,
                                            curve.c_str(), curve.size());
    library.OSSL_PARAM_BLD_push_octet_string(builder.get(), OSSL_PKEY_PARAM_PUB_KEY, point.data(),
                                             point.size());
  }
  const Owned<OSSL_PARAM> parameters(library.OSSL_PARAM_BLD_to_param(builder.get()),
                                     library.OSSL_PARAM_free);
  const std::string type(algorithm.key_type == "OKP" ? algorithm.curve : algorithm.key_type);
  const Owned<EVP_PKEY_CTX> context(
      library.EVP_PKEY_CTX_new_from_name(nullptr, type.c_str(), nullptr),
      library.EVP_PKEY_CTX_free);
  EVP_PKEY* key = nullptr;
  if (parameters && context && library.EVP_PKEY_fromdata_init(context.get()) == 1) {
    library.EVP_PKEY_fromdata(context.get(), &key, EVP_PKEY_PUBLIC_KEY, parameters.get());
  }
  return {key, library.EVP_PKEY_free};
}

/// A JWS has ECDSA's two numbers side by side, and OpenSSL takes them in DER. Empty if malformed.
std::string ecdsa_as_der(const OpenSsl& library, std::string_view signature, std::size_t size) {
  if (signature.size() != 2 * size) return {};
  const Owned<ECDSA_SIG> pair(library.ECDSA_SIG_new(), library.ECDSA_SIG_free);
  library.ECDSA_SIG_set0(pair.get(), new_number(library, signature.substr(0, size)),
                         new_number(library, signature.substr(size)));
  const int length = library.i2d_ECDSA_SIG(pair.get(), nullptr);
  if (length <= 0) return {};
  std::string der(static_cast<std::size_t>(length), 0);
  auto* end = reinterpret_cast<unsigned char*>(der.data());
  library.i2d_ECDSA_SIG(pair.get(), &end);
  return der;
}

bool verify(const OpenSsl& library, const SignedToken& token, const Algorithm& algorithm,
            EVP_PKEY* key) {
  if (algorithm.key_type == "RSA" && library.EVP_PKEY_get_bits(key) < fewest_rsa_bits) return false;
  const std::string signature =
      algorithm.key_type == "EC" ? ecdsa_as_der(library, token.signature, algorithm.coordinate_size)
                                 : token.signature;
  std::string padding = OSSL_PKEY_RSA_PAD_MODE_PSS;
  std::string salt = OSSL_PKEY_RSA_PSS_SALT_LEN_DIGEST;
  const std::array<OSSL_PARAM, 3> pss{
      {OSSL_PARAM_utf8_string(OSSL_SIGNATURE_PARAM_PAD_MODE, padding.data(), padding.size()),
       OSSL_PARAM_utf8_string(OSSL_SIGNATURE_PARAM_PSS_SALTLEN, salt.data(), salt.size()),
       OSSL_PARAM_END}};
  const Owned<EVP_MD_CTX> context(library.EVP_MD_CTX_new(), library.EVP_MD_CTX_free);
  return library.EVP_DigestVerifyInit_ex(
             context.get(), nullptr, algorithm.digest, nullptr, nullptr, key,
             algorithm.name.starts_with("PS") ? pss.data() : nullptr) == 1 &&
         library.EVP_DigestVerify(context.get(), bytes_of(signature), signature.size(),
                                  bytes_of(token.signed_part), token.signed_part.size()) == 1;
}

Result<Value> read_part(std::string_view text) {
  Result<Value> part = parse_json(from_base64url(text).value_or(""));
  if (part && part->kind == Value::Kind::map) return part;
  return bad_token("cannot be read");
}

}  // namespace

Failure bad_token(std::string_view fault, std::string hint) {
  if (hint.empty()) hint = "sign in again; if it stays so, tell an administrator";
  return fail(ErrorCode::Unauthenticated, formatted("the provider's ID token {}", fault),
              std::move(hint));
}

Result<SignedToken> read_signed_token(std::string_view text) {
  constexpr auto hint = "have the provider sign it with RS256 or ES256, and not encrypt it";
  const auto parts = split(text, '.');
  if (parts.size() != 3) return bad_token("is missing, or is not a signed JWT", hint);
  const Value header = TRY(read_part(parts[0]));
  const std::string algorithm = text_at(header, "alg");
  if (algorithm_named(algorithm) == nullptr) {
    return bad_token(formatted("has the algorithm {}, which is refused", quote(algorithm)), hint);
  }
  if (header.find("crit") != nullptr) return bad_token("needs an extension of JWS", hint);
  Value claims = TRY(read_part(parts[1]));
  return SignedToken{algorithm, text_at(header, "kid"), std::move(claims),
                     std::string(text.substr(0, text.rfind('.'))),
                     from_base64url(parts[2]).value_or("")};
}

Result<bool> is_signed_by(const SignedToken& token, const Value& key_set) {
  const OpenSsl& library = *TRY(net::load_openssl());
  const Algorithm* algorithm = algorithm_named(token.algorithm);
  const Value* keys = key_set.find("keys");
  if (algorithm == nullptr || keys == nullptr) return false;
  const bool is_signed = std::ranges::any_of(keys->items, [&](const Value& jwk) {
    if (!is_meant_for(jwk, token, *algorithm)) return false;
    const Owned<EVP_PKEY> key = read_key(library, jwk, *algorithm);
    return key && verify(library, token, *algorithm, key.get());
  });
  library.ERR_clear_error();
  return is_signed;
}

}  // namespace drover::oidc
