// The routes of company sign-in by OpenID Connect.

#include "api/linked_users.h"
#include "api/newcomers.h"
#include "api/route.h"
#include "api/user_reports.h"
#include "base/text.h"
#include "oidc/relying_party.h"

namespace drover::api {
namespace {

constexpr std::string_view callback_path = "/api/v1/oidc/callback";

/// Plain text, so that nothing that a provider or a link says can become a page's code.
constexpr std::string_view page_type = "text/plain; charset=utf-8";

Result<> get_methods(Call& call) {
  const auto config = call.services.control.config();
  return call.reply_json(
      to_value(SignInMethods{config->sign_in.sign_up, config->sign_in.oidc.has_value()}));
}

Result<> begin_flow(Call& call) {
  const auto request = TRY(from_value<OidcFlowRequest>(*TRY(call.document())));
  const std::string redirect_uri = call.services.describe_server().url + std::string(callback_path);
  return call.reply_json(
      to_value(TRY(call.services.relying_party.begin(request, redirect_uri, source_of(call)))),
      201);
}

Result<> land(Call& call) {
  const oidc::Landing landing =
      call.services.relying_party.land({call.text("state"), call.text("code"), call.text("iss"),
                                        call.text("error"), call.text("error_description")});
  const Result<std::string>& confirmation = landing.confirmation;
  if (!landing.return_path.empty()) {
    // A fragment reaches no server and no log.
    const std::string location =
        formatted("{}{}#confirmation={}", call.services.describe_server().url, landing.return_path,
                  confirmation.value_or(""));
    return call.reply(303, page_type, "", {{"Location", location}});
  }
  if (!confirmation) {
    return call.reply(
        400, page_type,
        formatted("The sign-in to Drover failed: {}\n  hint: {}\n",
                  printable(confirmation.error().message), printable(confirmation.error().hint)));
  }
  return call.reply(200, page_type,
                    formatted("Type this confirmation code into your own `drover login`:\n\n"
                              "    {}\n\n"
                              "If somebody sent you here, close this page and tell the code to "
                              "nobody:\nwith it they would be signed in as you.\n",
                              *confirmation));
}

Result<> poll_flow(Call& call) {
  const auto request = TRY(from_value<OidcPoll>(*TRY(call.document())));
  return call.reply_json(to_value(TRY(call.services.relying_party.poll(request.flow))));
}

Result<> finish_flow(Call& call) {
  const auto request = TRY(from_value<OidcSignInRequest>(*TRY(call.document())));
  SessionReport session;
  TRY(call.services.relying_party.finish(request, [&](const oidc::Identity& identity) -> Result<> {
    session = TRY(sign_in_as(call, identity, request.code));
    return {};
  }));
  return call.reply_json(to_value(session), 201);
}

Result<> put_link(Call& call) {
  TRY(call.caller.check_lasting());
  const auto request = TRY(from_value<OidcLinkRequest>(*TRY(call.document())));
  const auto config = call.services.control.config();
  if (!config->sign_in.oidc) return oidc::not_offered();
  if (!oidc::is_subject(request.subject)) {
    return fail_field("subject", "it is missing, too long or not printable",
                      "give the account's `sub` claim, which a refused sign-in shows");
  }
  const OidcAccount account{config->sign_in.oidc->issuer, request.subject};
  return reply_with_user(call, TRY(link_user(call, call.id, account)));
}

Result<> delete_link(Call& call) {
  TRY(call.caller.check_lasting());
  return reply_with_user(call, TRY(link_user(call, call.id, std::nullopt)));
}

}  // namespace

std::vector<Route> oidc_routes() {
  using enum Permission;
  return {
      Route("GET", "/api/v1/sign-in-methods", anyone, get_methods, "getSignInMethods",
            "Tell whether there are sign-ups and company sign-in")
          .gives(json_of<SignInMethods>),
      Route("POST", "/api/v1/oidc/flows", anyone, begin_flow, "beginOidcFlow",
            "Begin a company sign-in")
          .takes(json_of<OidcFlowRequest>)
          .gives(json_of<OidcFlowReport>, 201),
      Route("GET", callback_path, anyone, land, "returnFromProvider",
            "Take a browser back from the provider, and give it the confirmation")
          .takes(std::vector<Parameter>{{"state", "string", "As it was sent to the provider"},
                                        {"code", "string", "The authorization code"}})
          .with_open_query()
          .gives(Content{"text/plain"}),
      Route("POST", "/api/v1/oidc/poll", anyone, poll_flow, "pollOidcFlow",
            "Tell whether the provider has finished with a company sign-in")
          .takes(json_of<OidcPoll>)
          .gives(json_of<OidcProgress>),
      Route("POST", "/api/v1/oidc/sessions", anyone, finish_flow, "signInByOidc",
            "Finish a company sign-in, and open a session")
          .takes(json_of<OidcSignInRequest>)
          .gives(json_of<SessionReport>, 201),
      Route("PUT", "/api/v1/users/{name}/oidc", administrator, put_link, "linkUser",
            "Let an account at the provider sign in as this user")
          .takes(json_of<OidcLinkRequest>)
          .gives(json_of<UserReport>),
      Route("DELETE", "/api/v1/users/{name}/oidc", administrator, delete_link, "unlinkUser",
            "Part a user from their account at the provider, and end their sessions")
          .gives(json_of<UserReport>),
  };
}

}  // namespace drover::api
