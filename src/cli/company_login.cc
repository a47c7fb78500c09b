#include "cli/company_login.h"

#include <thread>

#include "base/text.h"
#include "cli/console.h"
#include "cli/prompt.h"

namespace drover::cli {
namespace {

constexpr int most_setbacks = 3;
constexpr Duration pause_after_setback = 2s;

/// The server ends the wait when the flow expires.
Result<> await_approval(client::Client& client, const std::string& flow) {
  for (int setbacks = 0;;) {
    const auto progress = client.poll_oidc_flow({flow});
    if (progress && progress->value.ready) return {};
    setbacks = progress ? 0 : setbacks + 1;
    if (!progress &&
        (progress.error().code != ErrorCode::Unavailable || setbacks == most_setbacks)) {
      return fail(progress.error());
    }
    std::this_thread::sleep_for(progress ? progress->value.retry_in : pause_after_setback);
  }
}

}  // namespace

Result<client::Reply<SessionReport>> sign_in_through_company(client::Client& client) {
  const auto begun = TRY(client.begin_oidc_flow({.prefer_device = true}));
  OidcSignInRequest request{.flow = begun->flow};
  say(formatted("To sign in, open this in a browser on any machine:\n\n  {}\n\n",
                printable(begun->url)));
  if (begun->kind == OidcFlowKind::device) {
    note(formatted("Enter the code {} there. Waiting...", begun->user_code.value_or("")));
    TRY(await_approval(client, begun->flow));
  } else {
    note("At the end, the browser shows a confirmation code.");
    request.confirmation = TRY(prompt("Confirmation code"));
  }
  for (bool has_code = false;;) {
    auto reply = client.sign_in_by_oidc(request);
    if (reply) return reply;
    const Error& error = reply.error();
    const bool wants_code = error.field == "code";
    const bool is_first_ask = wants_code && !has_code;
    const bool is_slip = wants_code || error.field == "confirmation" || error.field == "flow";
    if (!is_first_ask && !(is_slip && is_interactive())) return reply;
    if (!is_first_ask) report_error(error);
    if (wants_code) {
      request.code = TRY(prompt("Code"));
      has_code = true;
    } else {
      request.confirmation = TRY(prompt("Confirmation code"));
    }
  }
}

}  // namespace drover::cli
