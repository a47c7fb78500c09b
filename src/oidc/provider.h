#pragma once

#include <mutex>
#include <semaphore>

#include "net/http.h"
#include "oidc/claims.h"

namespace drover::oidc {

/// What discovery tells. An endpoint that the provider lacks is empty.
struct Endpoints {
  std::string authorization;
  std::string token;
  std::string keys;
  std::string userinfo;
  std::string device;
  bool takes_secret_in_body = false;
};

/// A reply in JSON, which may be one of OAuth's refusals.
struct Answer {
  int status = 0;
  Value body;

  [[nodiscard]] bool is_granted() const { return status == 200; }
};

/// Talks to one OpenID provider. Each request has a time limit, and only a few are made at once, so
/// that a slow provider holds up few connections. Thread-safe.
class Provider {
 public:
  explicit Provider(Settings settings) : settings_(std::move(settings)) {}

  [[nodiscard]] const OidcConfig& config() const { return settings_; }

  [[nodiscard]] bool has(const Settings& settings) const;

  Result<Endpoints> discover();

  /// Posts a form as the client.
  Result<Answer> post(std::string Endpoints::* endpoint, net::Fields form);

  /// Who the token endpoint's answer is about, once its ID token has passed every check.
  Result<Identity> identify(const Answer& answer, const std::string& nonce);

  /// The provider's refusal, in its own words.
  [[nodiscard]] Failure refusal(std::string_view error, std::string_view description) const;

 private:
  static constexpr int most_requests = 16;

  struct Document {
    Value value;
    std::optional<std::chrono::steady_clock::time_point> fetched_at;
  };

  Result<Answer> request(const std::string& url, net::Fields headers, const std::string& form = {});
  Result<Value> get(const std::string& url, net::Fields headers = {});
  std::optional<Value> recall(const Document& document);
  void keep(Document& document, const Value& value);
  Result<Value> verified_claims(std::string_view id_token, const Endpoints& endpoints);

  const Settings settings_;
  std::counting_semaphore<most_requests> free_requests_{most_requests};
  std::mutex mutex_;
  Document metadata_;
  Document keys_;
};

}  // namespace drover::oidc
