#include "oidc/claims.h"

#include <algorithm>

#include "base/text.h"
#include "oidc/encoding.h"
#include "oidc/signature.h"

namespace drover::oidc {
namespace {

constexpr double leeway_seconds = 60;
constexpr std::size_t longest_subject = 255;

/// A claim of that very name, else the one that its dots lead to. Null if there is none.
const Value* find_claim(const Value& claims, std::string_view name) {
  const Value* found = claims.find(name);
  if (found == nullptr) {
    found = &claims;
    for (const std::string_view key : split(name, '.')) {
      if (found != nullptr) found = found->find(key);
    }
  }
  return found != nullptr && found->kind != Value::Kind::null ? found : nullptr;
}

bool uses_groups(const OidcConfig& config) {
  return !config.groups.empty() || !config.allowed_groups.empty();
}

/// "Ann Lee@example.org" is "ann-lee".
std::string user_name_from(std::string_view claimed) {
  std::string name = to_lower(claimed.substr(0, claimed.find('@')));
  std::ranges::replace(name, ' ', '-');
  return name;
}

std::optional<std::string> email_in(const Value& claims) {
  const Value* verified = claims.find("email_verified");
  std::string email = text_at(claims, "email");
  if (email.empty() || (verified != nullptr && verified->text != "true")) return std::nullopt;
  return email;
}

Result<> check_times(const Value& claims, TimePoint moment) {
  constexpr auto hint = "check the clocks of the server and the provider";
  const double seconds = std::chrono::duration<double>(moment.time_since_epoch()).count();
  const auto expiry = number_at(claims, "exp");
  const auto issue = number_at(claims, "iat");
  if (!expiry || !issue) return bad_token("lacks its time of issue or of expiry");
  if (*expiry + leeway_seconds <= seconds) return bad_token("has expired", hint);
  if (std::max(*issue, number_at(claims, "nbf").value_or(0)) > seconds + leeway_seconds) {
    return bad_token("is not valid yet", hint);
  }
  return {};
}

}  // namespace

bool Identity::is_in(const std::string& group) const {
  return std::ranges::count(groups, group) > 0;
}

bool is_subject(std::string_view text) {
  return !text.empty() && text.size() <= longest_subject && printable(text) == text;
}

Result<> check_claims(const Value& claims, const OidcConfig& config, const std::string& nonce,
                      TimePoint moment) {
  if (const std::string issuer = text_at(claims, "iss"); issuer != config.issuer) {
    return bad_token("is from another issuer, " + quote(issuer));
  }
  const std::vector<std::string> audiences = texts_of(claims.find("aud"));
  const bool needs_party = audiences.size() > 1 || claims.find("azp") != nullptr;
  if (std::ranges::count(audiences, config.client_id) == 0 ||
      (needs_party && text_at(claims, "azp") != config.client_id)) {
    return bad_token("is for another client");
  }
  TRY(check_times(claims, moment));
  if (!nonce.empty() && text_at(claims, "nonce") != nonce) {
    return bad_token("has the nonce of another sign-in");
  }
  if (!is_subject(text_at(claims, "sub"))) return bad_token("has no subject that can be used");
  return {};
}

bool needs_userinfo(const Value& claims, const OidcConfig& config) {
  return find_claim(claims, config.username_claim) == nullptr ||
         (uses_groups(config) && find_claim(claims, config.groups_claim) == nullptr);
}

Result<Identity> identity_in(const Value& claims, const Value& userinfo, const OidcConfig& config) {
  Identity identity{{config.issuer, text_at(claims, "sub")}};
  if (userinfo.kind != Value::Kind::null && text_at(userinfo, "sub") != identity.account.subject) {
    return bad_token("is of somebody other than its userinfo");
  }
  const auto claim = [&](std::string_view name) {
    const Value* found = find_claim(claims, name);
    return found != nullptr ? found : find_claim(userinfo, name);
  };
  const Value* groups = claim(config.groups_claim);
  // Taking this for "no groups" would take their roles away.
  if (uses_groups(config) && groups == nullptr &&
      claim("_claim_names." + config.groups_claim) != nullptr) {
    return bad_token("only points to the groups, as there are too many",
                     "have the provider send only the groups that are assigned to this client");
  }
  identity.groups = texts_of(groups);
  const std::vector<std::string> names = texts_of(claim(config.username_claim));
  if (!names.empty()) identity.name = user_name_from(names.front());
  identity.email = email_in(claims.find("email") != nullptr ? claims : userinfo);
  return identity;
}

}  // namespace drover::oidc
