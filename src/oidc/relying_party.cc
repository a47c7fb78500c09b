#include "oidc/relying_party.h"

#include <sodium.h>

#include <algorithm>

#include "base/base64.h"
#include "base/random.h"
#include "base/text.h"
#include "oidc/encoding.h"

namespace drover::oidc {
namespace {

constexpr Duration flow_life = 10min;
constexpr Duration usual_interval = 5s;
constexpr int most_wrong_confirmations = 5;
constexpr std::size_t longest_return_path = 200;

Failure no_flow() {
  return fail(ErrorCode::Unauthenticated, "this sign-in is unknown, has expired or was used",
              "begin it again");
}

std::string new_secret() {
  return to_base64url(random_bytes(32));
}

/// 50 random bits, in characters that are hard to mistake for each other.
std::string new_confirmation() {
  constexpr std::string_view alphabet = "23456789ABCDEFGHJKLMNPQRSTUVWXYZ";
  std::string code = random_bytes(10);
  for (char& each : code) each = alphabet[static_cast<unsigned char>(each) % alphabet.size()];
  code.insert(5, "-");
  return code;
}

std::string as_compared(std::string_view confirmation) {
  std::string bare = to_lower(confirmation);
  std::erase_if(bare, [](char c) { return c == ' ' || c == '-'; });
  return bare;
}

std::string challenge_of(std::string_view verifier) {
  std::string hash(crypto_hash_sha256_BYTES, 0);
  crypto_hash_sha256(reinterpret_cast<unsigned char*>(hash.data()),
                     reinterpret_cast<const unsigned char*>(verifier.data()), verifier.size());
  return to_base64url(hash);
}

Result<> check_return_path(std::string_view path) {
  const auto is_plain = [](std::string_view segment) {
    return net::percent_encode(segment) == segment && !segment.starts_with('.');
  };
  if (path.empty() ||
      (path.starts_with('/') && !path.starts_with("//") && path.size() <= longest_return_path &&
       std::ranges::all_of(split(path, '/'), is_plain))) {
    return {};
  }
  return fail_field("returnPath", quote(path) + " is not a plain path of this server",
                    "write it as /sign-in");
}

Duration seconds_at(const Value& map, std::string_view key, Duration usual) {
  const auto seconds = number_at(map, key);
  if (!seconds) return usual;
  const std::chrono::duration<double> given(std::clamp(*seconds, 1.0, 3600.0));
  return std::chrono::ceil<Duration>(given);
}

/// False if the provider lets this client use no device flow.
Result<bool> begin_on_device(Provider& provider, Flow& flow, OidcFlowReport& report) {
  const Answer answer =
      TRY(provider.post(&Endpoints::device, {{"scope", join(provider.config().scopes, " ")}}));
  flow.device_code = text_at(answer.body, "device_code");
  const std::string user_code = text_at(answer.body, "user_code");
  report.url = text_at(answer.body, "verification_uri");
  if (!answer.is_granted() || flow.device_code.empty() || user_code.empty() ||
      !check_provider_url(report.url)) {
    return false;
  }
  report.user_code = user_code;
  flow.kind = OidcFlowKind::device;
  flow.expires_at = now() + std::min(seconds_at(answer.body, "expires_in", flow_life), flow_life);
  flow.interval = seconds_at(answer.body, "interval", usual_interval);
  return true;
}

/// Gives the URL for the browser.
std::string begin_in_browser(const OidcConfig& config, const std::string& endpoint, Flow& flow) {
  flow.state = new_secret();
  flow.nonce = new_secret();
  flow.verifier = new_secret();
  flow.expires_at = now() + flow_life;
  return endpoint + (endpoint.find('?') == std::string::npos ? '?' : '&') +
         net::encode_query({{"response_type", "code"},
                            {"client_id", config.client_id},
                            {"redirect_uri", flow.redirect_uri},
                            {"scope", join(config.scopes, " ")},
                            {"state", flow.state},
                            {"nonce", flow.nonce},
                            {"code_challenge", challenge_of(flow.verifier)},
                            {"code_challenge_method", "S256"}});
}

Result<Identity> redeem(Provider& provider, const Flow& flow, const Callback& callback) {
  if (!callback.issuer.empty() && callback.issuer != provider.config().issuer) {
    return fail(ErrorCode::Unauthenticated, "the browser came back from another provider",
                "sign in again");
  }
  if (callback.code.empty()) return provider.refusal(callback.error, callback.error_description);
  const net::Fields form{{"grant_type", "authorization_code"},
                         {"code", callback.code},
                         {"redirect_uri", flow.redirect_uri},
                         {"code_verifier", flow.verifier}};
  return provider.identify(TRY(provider.post(&Endpoints::token, form)), flow.nonce);
}

/// Brings a device flow up to date. If the provider cannot be reached, it may be polled again.
Result<> ask_about(Provider& provider, Flow& flow) {
  const Answer answer = TRY(provider.post(
      &Endpoints::token, {{"grant_type", "urn:ietf:params:oauth:grant-type:device_code"},
                          {"device_code", flow.device_code}}));
  const std::string error = text_at(answer.body, "error");
  if (error == "slow_down") {
    flow.interval += usual_interval;
  } else if (error != "authorization_pending") {
    flow.outcome = provider.identify(answer, flow.nonce);
  }
  return {};
}

}  // namespace

Failure not_offered() {
  return fail(ErrorCode::Unsupported, "this server has no company sign-in",
              "sign in with a password, or have an administrator set signIn.oidc");
}

void RelyingParty::configure(std::optional<Settings> settings) {
  const std::scoped_lock lock(mutex_);
  if (provider_ && settings && provider_->has(*settings)) return;
  if (!provider_ || !settings || provider_->config().issuer != settings->issuer ||
      provider_->config().client_id != settings->client_id) {
    flows_.clear();
  }
  provider_ = settings ? std::make_shared<Provider>(std::move(*settings)) : nullptr;
}

Result<std::shared_ptr<Provider>> RelyingParty::current_provider() {
  const std::scoped_lock lock(mutex_);
  if (!provider_) return not_offered();
  return provider_;
}

Result<OidcFlowReport> RelyingParty::begin(const OidcFlowRequest& request,
                                           const std::string& redirect_uri,
                                           const std::string& source) {
  const auto provider = TRY(current_provider());
  TRY(check_return_path(request.return_path));
  const Endpoints endpoints = TRY(provider->discover());
  Flow flow{.source = source, .redirect_uri = redirect_uri, .return_path = request.return_path};
  OidcFlowReport report{.flow = new_secret()};
  if (!request.prefer_device || endpoints.device.empty() ||
      !TRY(begin_on_device(*provider, flow, report))) {
    report.url = begin_in_browser(provider->config(), endpoints.authorization, flow);
  }
  report.kind = flow.kind;
  report.expires_at = flow.expires_at;
  const std::scoped_lock lock(mutex_);
  flows_.add(report.flow, std::move(flow), now());
  return report;
}

Landing RelyingParty::land(const Callback& callback) {
  std::unique_lock lock(mutex_);
  const std::string secret = flows_.awaiting(callback.state);
  Flow* flow = flows_.find(secret, now());
  if (flow == nullptr || !provider_) return {.confirmation = no_flow()};
  flow->state.clear();
  const Flow begun = *flow;
  const auto provider = provider_;
  lock.unlock();
  const Result<Identity> outcome = redeem(*provider, begun, callback);
  lock.lock();
  flow = flows_.find(secret, now());
  if (flow == nullptr) return {begun.return_path, no_flow()};
  flow->outcome = outcome;
  if (!outcome) return {begun.return_path, fail(outcome.error())};
  flow->confirmation = new_confirmation();
  return {begun.return_path, flow->confirmation};
}

Result<OidcProgress> RelyingParty::poll(const std::string& secret) {
  const auto provider = TRY(current_provider());
  std::unique_lock lock(mutex_);
  Flow* flow = flows_.find(secret, now());
  if (flow == nullptr) return no_flow();
  if (flow->kind == OidcFlowKind::device && !flow->outcome && !flow->is_busy &&
      flow->next_poll <= now()) {
    Flow polled = *flow;
    flow->is_busy = true;
    lock.unlock();
    const Result<> asked = ask_about(*provider, polled);
    polled.next_poll = now() + polled.interval;
    lock.lock();
    flow = flows_.find(secret, now());
    if (flow == nullptr) return no_flow();
    *flow = std::move(polled);
    TRY(asked);
  }
  if (flow->outcome) return OidcProgress{.ready = true};
  return OidcProgress{.retry_in = std::max<Duration>(flow->next_poll - now(), 1s)};
}

Result<Identity> RelyingParty::claim(const OidcSignInRequest& request) {
  const std::scoped_lock lock(mutex_);
  Flow* flow = flows_.find(request.flow, now());
  if (flow == nullptr) return no_flow();
  if (!flow->outcome || flow->is_busy) {
    return fail_field("flow", "the sign-in at the provider is not finished",
                      "open the link in a browser first", ErrorCode::Conflict);
  }
  if (*flow->outcome && as_compared(request.confirmation) != as_compared(flow->confirmation)) {
    if (++flow->wrong_confirmations == most_wrong_confirmations) flows_.remove(request.flow);
    return fail_field("confirmation", "it is wrong", "give the code that the browser shows",
                      ErrorCode::Unauthenticated);
  }
  flow->is_busy = flow->outcome->has_value();
  return *flow->outcome;
}

Result<> RelyingParty::finish(const OidcSignInRequest& request,
                              const std::function<Result<>(const Identity&)>& admit) {
  TRY(current_provider());
  Result<> admitted = admit(TRY(claim(request)));
  const std::scoped_lock lock(mutex_);
  if (admitted || admitted.error().field != "code") flows_.remove(request.flow);
  if (Flow* flow = flows_.find(request.flow, now())) flow->is_busy = false;
  return admitted;
}

}  // namespace drover::oidc
