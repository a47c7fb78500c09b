#pragma once

#include <functional>
#include <memory>

#include "oidc/flows.h"
#include "oidc/provider.h"

namespace drover::oidc {

/// What a browser brings back from the provider.
struct Callback {
  std::string state;
  std::string code;
  std::string issuer;
  std::string error;
  std::string error_description;
};

/// What to give that browser.
struct Landing {
  std::string return_path;
  Result<std::string> confirmation;
};

/// Takes people through the provider's sign-in, and tells who they are there. Finishing a browser
/// flow takes both its secret, which only its beginner has, and a confirmation, which only the
/// browser is given: so sending somebody else the link gains nothing. No lock is held while the
/// provider is asked. Thread-safe.
class RelyingParty {
 public:
  /// Flows under way go on, unless the issuer or the client is another.
  void configure(std::optional<Settings> settings);

  /// `source` tells one sender from another.
  Result<OidcFlowReport> begin(const OidcFlowRequest& request, const std::string& redirect_uri,
                               const std::string& source);

  Landing land(const Callback& callback);

  /// Asks the provider about a device flow, no more often than it allows.
  Result<OidcProgress> poll(const std::string& secret);

  /// Hands the identity to `admit`. The flow is then over, unless that asks for a one-time code.
  Result<> finish(const OidcSignInRequest& request,
                  const std::function<Result<>(const Identity&)>& admit);

 private:
  Result<std::shared_ptr<Provider>> current_provider();
  Result<Identity> claim(const OidcSignInRequest& request);

  std::mutex mutex_;
  std::shared_ptr<Provider> provider_;
  Flows flows_;
};

/// The refusal of a server that has no company sign-in.
Failure not_offered();

}  // namespace drover::oidc
