#pragma once

#include "base/result.h"
#include "base/value.h"

namespace drover::oidc {

/// A JSON Web Signature in its compact form (RFC 7515), which has yet to be verified.
struct SignedToken {
  std::string algorithm;
  std::string key_id;
  Value claims;
  std::string signed_part;
  std::string signature;
};

/// Refuses every algorithm that is not one of public keys, and so `none` and HMAC.
Result<SignedToken> read_signed_token(std::string_view text);

/// Whether a key of the JWK set made the signature. A key that the token carries never counts.
Result<bool> is_signed_by(const SignedToken& token, const Value& key_set);

/// An error that says what the provider's ID token is or has.
Failure bad_token(std::string_view fault, std::string hint = {});

}  // namespace drover::oidc
