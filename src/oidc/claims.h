#pragma once

// What a provider says of somebody. No I/O and no clock.

#include "model/people_report.h"
#include "oidc/settings.h"

namespace drover::oidc {

struct Identity {
  OidcAccount account;
  std::string name;  ///< What a new user would be called. It proves nothing.
  std::optional<std::string> email;
  std::vector<std::string> groups;

  [[nodiscard]] bool is_in(const std::string& group) const;
};

/// Whether it has the form of a `sub` claim.
bool is_subject(std::string_view text);

/// Checks that an ID token is from the issuer, for this client and this flow, and in force. A
/// device flow has no `nonce`.
Result<> check_claims(const Value& claims, const OidcConfig& config, const std::string& nonce,
                      TimePoint moment);

/// Whether the ID token lacks a claim that the configuration uses.
bool needs_userinfo(const Value& claims, const OidcConfig& config);

/// The ID token's claims count before those of `userinfo`, which is null if it was not asked for.
Result<Identity> identity_in(const Value& claims, const Value& userinfo, const OidcConfig& config);

}  // namespace drover::oidc
