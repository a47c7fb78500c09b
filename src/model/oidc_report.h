#pragma once

// What the routes of company sign-in take and give.

#include "base/mapping.h"

namespace drover {

/// What a server offers besides passwords.
struct SignInMethods {
  bool sign_up = false;
  bool oidc = false;
};
DROVER_RECORD(SignInMethods, (), sign_up, oidc)

struct OidcFlowRequest {
  bool prefer_device = false;
  std::string return_path;  ///< Of this server, where a browser is sent with the confirmation.
};
DROVER_RECORD(OidcFlowRequest, (), prefer_device, return_path)

BOOST_DEFINE_ENUM_CLASS(OidcFlowKind, browser, device)

struct OidcFlowReport {
  std::string flow;  ///< A secret, by which whoever began the flow finishes it.
  OidcFlowKind kind = OidcFlowKind::browser;
  std::string url;
  std::optional<std::string> user_code;
  TimePoint expires_at;
};
DROVER_RECORD(OidcFlowReport, (), flow, kind, url, user_code, expires_at)

struct OidcPoll {
  std::string flow;
};
DROVER_RECORD(OidcPoll, (), flow)

struct OidcProgress {
  bool ready = false;
  Duration retry_in{};
};
DROVER_RECORD(OidcProgress, (), ready, retry_in)

struct OidcSignInRequest {
  std::string flow;
  std::string confirmation;  ///< What the browser was given. A device flow has none.
  std::string code;          ///< From the authenticator, or a recovery code.
};
DROVER_RECORD(OidcSignInRequest, (), flow, confirmation, code)

struct OidcLinkRequest {
  std::string subject;
};
DROVER_RECORD(OidcLinkRequest, (), subject)

}  // namespace drover
