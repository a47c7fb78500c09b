#include "oidc/provider.h"

#include <algorithm>

#include "base/base64.h"
#include "base/text.h"
#include "base/version.h"
#include "net/web_url.h"
#include "oidc/encoding.h"
#include "oidc/signature.h"

namespace drover::oidc {
namespace {

constexpr Duration patience = 10s;
constexpr Duration document_life = 5min;
constexpr std::size_t largest_reply = 1U << 20U;
constexpr auto settings_hint = "an administrator can check signIn.oidc with `drover doctor`";

Failure faulty(std::string_view fault, std::string hint = settings_hint) {
  return fail(ErrorCode::Unavailable, formatted("the sign-in provider {}", fault), std::move(hint));
}

/// A redirect is not followed, so that credentials go only where discovery says.
Result<Answer> fetch(const net::WebUrl& url, const std::string& ca_file, net::Fields headers,
                     const std::string& form) {
  const net::Deadline deadline = net::Clock::now() + patience;
  net::ClientConnection connection(TRY(url.connect(deadline, ca_file)));
  headers.insert(headers.begin(), {{"Host", url.authority},
                                   {"User-Agent", formatted("Drover/{}", version())},
                                   {"Accept", "application/json"},
                                   {"Connection", "close"}});
  if (!form.empty()) headers.emplace_back("Content-Type", "application/x-www-form-urlencoded");
  const net::ClientRequest request{form.empty() ? "GET" : "POST", url.target, std::move(headers),
                                   form};
  const net::Head head = TRY(connection.request(request, deadline));
  std::string body;
  const auto gather = [&](std::string_view bytes) -> Result<> {
    body += bytes;
    if (body.size() <= largest_reply) return {};
    return fail(ErrorCode::TooLarge, "its reply is over 1Mi");
  };
  TRY(connection.read_body(gather, deadline));
  return Answer{head.status, parse_json(body).value_or(Value{})};
}

Result<std::string> endpoint_in(const Value& metadata, std::string_view key, bool is_needed) {
  std::string url = text_at(metadata, key);
  if (url.empty() && !is_needed) return url;
  const Result<> checked = check_provider_url(url);
  if (checked) return url;
  return faulty(formatted("has the {} {}: {}", key, quote(url), checked.error().message));
}

Result<Endpoints> endpoints_in(const Value& metadata, const std::string& issuer) {
  if (const std::string named = text_at(metadata, "issuer"); named != issuer) {
    return faulty(formatted("calls itself {}, and not {}", quote(named), quote(issuer)),
                  "signIn.oidc.issuer must match to the letter, a last / included");
  }
  Endpoints endpoints;
  endpoints.authorization = TRY(endpoint_in(metadata, "authorization_endpoint", true));
  endpoints.token = TRY(endpoint_in(metadata, "token_endpoint", true));
  endpoints.keys = TRY(endpoint_in(metadata, "jwks_uri", true));
  endpoints.userinfo = TRY(endpoint_in(metadata, "userinfo_endpoint", false));
  endpoints.device = TRY(endpoint_in(metadata, "device_authorization_endpoint", false));
  const auto methods = texts_of(metadata.find("token_endpoint_auth_methods_supported"));
  endpoints.takes_secret_in_body = std::ranges::count(methods, "client_secret_basic") == 0 &&
                                   std::ranges::count(methods, "client_secret_post") > 0;
  return endpoints;
}

}  // namespace

bool Provider::has(const Settings& settings) const {
  return to_json<OidcConfig>(settings) == to_json<OidcConfig>(settings_) &&
         settings.client_secret == settings_.client_secret;
}

Result<Answer> Provider::request(const std::string& url, net::Fields headers,
                                 const std::string& form) {
  const net::WebUrl parsed = TRY(net::parse_web_url(url));
  if (!free_requests_.try_acquire()) {
    return faulty("has yet to answer many other requests", "try again in a moment");
  }
  Result<Answer> answer = fetch(parsed, settings_.ca_file, std::move(headers), form);
  free_requests_.release();
  if (!answer) {
    return faulty(formatted("gave no answer at {}: {}", url, answer.error().message),
                  formatted("try again later; {}", settings_hint));
  }
  if (answer->status < 500 && answer->body.kind == Value::Kind::map) return answer;
  return faulty(formatted("answered {} with status {}{}", url, answer->status,
                          answer->is_granted() ? ", but no JSON object" : ""));
}

Result<Value> Provider::get(const std::string& url, net::Fields headers) {
  Answer answer = TRY(request(url, std::move(headers)));
  if (answer.is_granted()) return std::move(answer.body);
  return faulty(formatted("answered {} with status {}", url, answer.status));
}

std::optional<Value> Provider::recall(const Document& document) {
  const std::scoped_lock lock(mutex_);
  if (!document.fetched_at || net::Clock::now() - *document.fetched_at > document_life) {
    return std::nullopt;
  }
  return document.value;
}

void Provider::keep(Document& document, const Value& value) {
  const std::scoped_lock lock(mutex_);
  document = {value, net::Clock::now()};
}

Result<Endpoints> Provider::discover() {
  if (const auto metadata = recall(metadata_)) return endpoints_in(*metadata, settings_.issuer);
  std::string_view base = settings_.issuer;
  if (base.ends_with('/')) base.remove_suffix(1);
  const Value metadata = TRY(get(formatted("{}/.well-known/openid-configuration", base)));
  Result<Endpoints> endpoints = endpoints_in(metadata, settings_.issuer);
  if (endpoints) keep(metadata_, metadata);
  return endpoints;
}

Result<Answer> Provider::post(std::string Endpoints::* endpoint, net::Fields form) {
  const Endpoints endpoints = TRY(discover());
  const std::string& secret = settings_.client_secret;
  net::Fields headers;
  form.emplace_back("client_id", settings_.client_id);
  if (!secret.empty() && endpoints.takes_secret_in_body) {
    form.emplace_back("client_secret", secret);
  } else if (!secret.empty()) {
    const std::string pair =
        net::percent_encode(settings_.client_id) + ':' + net::percent_encode(secret);
    headers.emplace_back("Authorization", "Basic " + to_base64(pair));
  }
  return request(endpoints.*endpoint, std::move(headers), net::encode_query(form));
}

Failure Provider::refusal(std::string_view error, std::string_view description) const {
  // What it says of the client's credentials may repeat them.
  const bool is_of_client = error == "invalid_client";
  const std::string& secret = settings_.client_secret;
  const bool is_shown = !is_of_client && !description.empty() &&
                        (secret.empty() || description.find(secret) == std::string_view::npos);
  return fail(ErrorCode::Unauthenticated,
              formatted("the sign-in provider refused with {}{}", quote(error),
                        is_shown ? ": " + quote(description) : ""),
              is_of_client ? "have an administrator check signIn.oidc.clientId and its secret"
                           : "sign in again; if it stays so, tell an administrator");
}

Result<Value> Provider::verified_claims(std::string_view id_token, const Endpoints& endpoints) {
  SignedToken token = TRY(read_signed_token(id_token));
  if (const auto keys = recall(keys_); keys && TRY(is_signed_by(token, *keys))) {
    return std::move(token.claims);
  }
  // The keys may have been rotated. Tokens come only from the provider, so nobody else causes this.
  const Value keys = TRY(get(endpoints.keys));
  keep(keys_, keys);
  if (TRY(is_signed_by(token, keys))) return std::move(token.claims);
  return bad_token("has a signature that none of its keys made");
}

Result<Identity> Provider::identify(const Answer& answer, const std::string& nonce) {
  if (!answer.is_granted()) {
    return refusal(text_at(answer.body, "error"), text_at(answer.body, "error_description"));
  }
  const Endpoints endpoints = TRY(discover());
  const Value claims = TRY(verified_claims(text_at(answer.body, "id_token"), endpoints));
  TRY(check_claims(claims, settings_, nonce, now()));
  Value userinfo;
  if (!endpoints.userinfo.empty() && needs_userinfo(claims, settings_)) {
    const std::string token = text_at(answer.body, "access_token");
    if (token.empty() || printable(token) != token) return faulty("gave no access token");
    userinfo = TRY(get(endpoints.userinfo, {{"Authorization", "Bearer " + token}}));
  }
  return identity_in(claims, userinfo, settings_);
}

}  // namespace drover::oidc
