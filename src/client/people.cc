// Client's calls about users and signing in.

#include "client/asking.h"

namespace drover::client {
namespace {

std::string user_path(std::string_view name) {
  return "/users/" + net::percent_encode(name);
}

Call posting(std::string path, std::string json = {}) {
  return {.method = "POST", .path = std::move(path), .json = std::move(json)};
}

}  // namespace

Result<Reply<UserList>> Client::users(const std::string& state, Page page) {
  return ask<UserList>({.path = "/users", .query = given({{"state", state}}, page)});
}

Result<Reply<UserReport>> Client::user(std::string_view name) {
  return ask<UserReport>({.path = user_path(name)});
}

Result<Reply<UserReport>> Client::create_user(const Value& patch) {
  return ask<UserReport>(posting("/users", write_json(patch)));
}

Result<Reply<UserReport>> Client::update_user(std::string_view name, const Value& patch) {
  return ask<UserReport>({.method = "PATCH", .path = user_path(name), .json = write_json(patch)});
}

Result<Reply<UserReport>> Client::approve_user(std::string_view name, const Approval& approval) {
  return ask<UserReport>(posting(user_path(name) + "/approve", to_json(approval)));
}

Result<Reply<UserReport>> Client::act_on_user(std::string_view name, std::string_view verb) {
  return ask<UserReport>(posting(formatted("{}/{}", user_path(name), verb)));
}

Result<Reply<UserReport>> Client::link_user(std::string_view name, const OidcLinkRequest& request) {
  return ask<UserReport>(
      {.method = "PUT", .path = user_path(name) + "/oidc", .json = to_json(request)});
}

Result<Reply<UserReport>> Client::unlink_user(std::string_view name) {
  return ask<UserReport>({.method = "DELETE", .path = user_path(name) + "/oidc"});
}

Result<Reply<LinkReport>> Client::invite(const InvitationRequest& request) {
  return ask<LinkReport>(posting("/invitations", to_json(request)));
}

Result<Reply<LinkReport>> Client::reset_password(std::string_view name) {
  return ask<LinkReport>(posting(user_path(name) + "/reset-password"));
}

Result<Reply<UserReport>> Client::sign_up(const SignUpRequest& request) {
  return ask<UserReport>(posting("/sign-ups", to_json(request)));
}

Result<Reply<UserReport>> Client::redeem_link(const LinkRedemption& request) {
  return ask<UserReport>(posting("/links/redeem", to_json(request)));
}

Result<Reply<SessionReport>> Client::sign_in(const SignInRequest& request) {
  return ask<SessionReport>(posting("/sessions", to_json(request)));
}

Result<Reply<SignInMethods>> Client::sign_in_methods() {
  return ask<SignInMethods>({.path = "/sign-in-methods"});
}

Result<Reply<OidcFlowReport>> Client::begin_oidc_flow(const OidcFlowRequest& request) {
  return ask<OidcFlowReport>(posting("/oidc/flows", to_json(request)));
}

Result<Reply<OidcProgress>> Client::poll_oidc_flow(const OidcPoll& request) {
  return ask<OidcProgress>(posting("/oidc/poll", to_json(request)));
}

Result<Reply<SessionReport>> Client::sign_in_by_oidc(const OidcSignInRequest& request) {
  return ask<SessionReport>(posting("/oidc/sessions", to_json(request)));
}

Result<Reply<LinkReport>> Client::create_sign_in_link() {
  return ask<LinkReport>(posting("/me/sign-in-links", "{}"));
}

Result<> Client::sign_out() {
  TRY(transport_.fetch({.method = "DELETE", .path = "/sessions/current", .timeout = 10s}));
  return {};
}

Result<Reply<UserReport>> Client::me() {
  return ask<UserReport>({.path = "/me"});
}

Result<Reply<UserReport>> Client::change_password(const PasswordChange& request) {
  return ask<UserReport>({.method = "PUT", .path = "/me/password", .json = to_json(request)});
}

Result<Reply<TotpEnrollment>> Client::enroll_totp() {
  return ask<TotpEnrollment>(posting("/me/totp"));
}

Result<Reply<RecoveryCodes>> Client::confirm_totp(const TotpCode& request) {
  return ask<RecoveryCodes>(posting("/me/totp/confirm", to_json(request)));
}

Result<Reply<UserReport>> Client::disable_totp(const TotpCode& request) {
  return ask<UserReport>(posting("/me/totp/disable", to_json(request)));
}

}  // namespace drover::client
