// The routes by which people sign up and in, and keep their own password and authenticator.

#include "api/newcomers.h"
#include "api/qr_rows.h"
#include "api/route.h"
#include "api/user_reports.h"
#include "auth/sign_in.h"
#include "auth/totp.h"
#include "base/text.h"
#include "model/roles.h"

namespace drover::api {
namespace {

Result<> sign_up(Call& call) {
  if (!call.services.control.config()->sign_in.sign_up) {
    return fail(ErrorCode::Forbidden, "this server takes no sign-ups",
                "ask an administrator for an invitation");
  }
  const auto request = TRY(from_value<SignUpRequest>(*TRY(call.document())));
  TRY(check_unexpected(call, request.name));
  return reply_with_user(call, TRY(call.services.sign_in.sign_up(request, source_of(call))), 202);
}

Result<> redeem_link(Call& call) {
  const auto request = TRY(from_value<LinkRedemption>(*TRY(call.document())));
  return reply_with_user(call, TRY(call.services.sign_in.redeem_link(request)));
}

Result<> open_session(Call& call) {
  const auto request = TRY(from_value<SignInRequest>(*TRY(call.document())));
  const auto config = call.services.control.config();
  const SessionReport session =
      TRY(call.services.sign_in.open_session(request, source_of(call), config->sign_in));
  return call.reply_json(to_value(session), 201);
}

Result<> create_sign_in_link(Call& call) {
  const std::string url = call.services.describe_server().url;
  return call.reply_json(to_value(TRY(call.services.sign_in.make_sign_in_link(call.caller, url))),
                         201);
}

Result<> open_session_by_link(Call& call) {
  const auto request = TRY(from_value<LinkSignInRequest>(*TRY(call.document())));
  const auto config = call.services.control.config();
  return call.reply_json(
      to_value(TRY(call.services.sign_in.open_session_by_link(request, config->sign_in))), 201);
}

Result<> close_session(Call& call) {
  if (!call.caller.session) {
    return fail(ErrorCode::Conflict, "this request belongs to no session",
                "`drover token revoke` ends an API token");
  }
  TRY(call.services.authority.revoke_token(call.caller, *call.caller.session));
  return call.reply_json(Value::map());
}

Result<> change_password(Call& call) {
  const auto request = TRY(from_value<PasswordChange>(*TRY(call.document())));
  return reply_with_user(call, TRY(call.services.sign_in.change_password(call.caller, request)));
}

Result<> enroll_totp(Call& call) {
  const std::string secret = auth::to_base32(TRY(call.services.sign_in.enroll_totp(call.caller)));
  const std::string label =
      formatted("{}@{}", call.caller.name, call.services.describe_server().host);
  const std::string uri = formatted("otpauth://totp/Drover:{}?secret={}&issuer=Drover",
                                    net::percent_encode(label), secret);
  return call.reply_json(to_value(TotpEnrollment{secret, uri, qr_rows(uri)}), 201);
}

Result<> confirm_totp(Call& call) {
  const auto request = TRY(from_value<TotpCode>(*TRY(call.document())));
  return call.reply_json(
      to_value(TRY(call.services.sign_in.confirm_totp(call.caller, request.code))));
}

Result<> disable_totp(Call& call) {
  const auto request = TRY(from_value<TotpCode>(*TRY(call.document())));
  return reply_with_user(call, TRY(call.services.sign_in.disable_totp(call.caller, request.code)));
}

}  // namespace

std::vector<Route> sign_in_routes() {
  using enum Permission;
  constexpr Content user = json_of<UserReport>;
  return {
      Route("POST", "/api/v1/sign-ups", anyone, sign_up, "signUp", "Ask to become a user")
          .takes(json_of<SignUpRequest>)
          .gives(user, 202),
      Route("POST", "/api/v1/links/redeem", anyone, redeem_link, "redeemLink",
            "Choose a password, with the secret of an invitation or a reset link")
          .takes(json_of<LinkRedemption>)
          .gives(user),
      Route("POST", "/api/v1/me/sign-in-links", signed_in, create_sign_in_link, "createSignInLink",
            "Make a link that signs one browser in as the caller")
          .gives(json_of<LinkReport>, 201),
      Route("POST", "/api/v1/links/sessions", anyone, open_session_by_link, "signInByLink",
            "Open a session, with the secret of a sign-in link")
          .takes(json_of<LinkSignInRequest>)
          .gives(json_of<SessionReport>, 201),
      Route("POST", "/api/v1/sessions", anyone, open_session, "signIn", "Open a session")
          .takes(json_of<SignInRequest>)
          .gives(json_of<SessionReport>, 201),
      Route("DELETE", "/api/v1/sessions/current", newcomer, close_session, "signOut",
            "End the caller's session")
          .gives(json_of<Value>),
      Route("GET", "/api/v1/me", newcomer, reply_with_caller, "getMe", "Describe the caller")
          .gives(json_of<CallerReport>),
      Route("PUT", "/api/v1/me/password", signed_in, change_password, "changePassword",
            "Set the caller's password, and end their other sessions")
          .takes(json_of<PasswordChange>)
          .gives(user),
      Route("POST", "/api/v1/me/totp", newcomer, enroll_totp, "enrollTotp",
            "Make a secret for the caller's authenticator")
          .gives(json_of<TotpEnrollment>, 201),
      Route("POST", "/api/v1/me/totp/confirm", newcomer, confirm_totp, "confirmTotp",
            "Put the authenticator in force with its first code")
          .takes(json_of<TotpCode>)
          .gives(json_of<RecoveryCodes>),
      Route("POST", "/api/v1/me/totp/disable", signed_in, disable_totp, "disableTotp",
            "Remove the caller's authenticator, with a code")
          .takes(json_of<TotpCode>)
          .gives(user),
  };
}

}  // namespace drover::api
