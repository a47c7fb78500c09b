// The commands by which people sign up and in, and keep their own password and authenticator.

#include <filesystem>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/company_login.h"
#include "cli/kept_login.h"
#include "cli/prompt.h"
#include "cli/qr_code.h"
#include "cli/ssh_login.h"
#include "cli/user_display.h"
#include "client/loopback.h"
#include "client/saved_login.h"
#include "client/ssh/connection.h"
#include "client/ssh/target.h"

namespace drover::cli {
namespace {

using client::Client;
using client::SavedLogin;

constexpr Flag ca_file_flag{"--ca-file", "FILE", "Trust this authority in place of the system's"};
constexpr Flag plain_http_flag{"--allow-plain-http", "",
                               "Send credentials unencrypted to another machine"};

/// Judges by where the connection leads, since a name says nothing of that.
Result<Client> connect_privately(const Invocation& invocation, client::FoundServer server) {
  const client::Address& address = server.address;
  if (!address.socket.empty() || address.ssh || address.tls ||
      invocation.is_on("--allow-plain-http") || TRY(client::is_on_loopback(server.connection))) {
    return Client(std::move(server.address), std::move(server.connection));
  }
  return fail(ErrorCode::Forbidden,
              formatted("your credentials would reach {} unencrypted", address.tcp.text()),
              "use https://, or add --allow-plain-http if you trust the network");
}

Result<Client> connect_privately(const Invocation& invocation, const SavedLogin& login) {
  Result<client::Address> address = login.address();
  if (!address) {
    return fail(ErrorCode::Invalid, quote(login.url) + " is not a server's URL",
                "write it as https://gpu.example.org:7420, or ssh://login-node");
  }
  if (invocation.has("--ca-file")) address->ca_file = login.ca_file;
  Fd connection = TRY(address->connect());
  return connect_privately(invocation,
                           client::FoundServer{std::move(*address), std::move(connection)});
}

/// The server at `url`, with what the saved login knows if it is of the same one.
SavedLogin login_for(const Invocation& invocation, std::string url) {
  while (url.ends_with('/')) url.pop_back();
  SavedLogin login = SavedLogin::load().value_or(std::nullopt).value_or(SavedLogin{});
  if (!url.empty() && url != login.url) login = {.url = std::move(url)};
  login.token.clear();
  if (invocation.has("--user")) login.user = invocation.value("--user");
  if (invocation.has("--ca-file")) {
    std::error_code ignored;
    login.ca_file = std::filesystem::absolute(invocation.value("--ca-file"), ignored);
  }
  return login;
}

Result<int> confirm_with(const Invocation& invocation, Client& client, const std::string& code) {
  const auto reply = TRY(client.confirm_totp({code}));
  if (invocation.json()) return done(print_line(reply.json));
  note("TOTP is on. Keep these recovery codes: each stands in for a code once.");
  return done(print_line(join(reply->recovery_codes, "\n")));
}

Result<int> enroll_with(const Invocation& invocation, Client& client) {
  const auto reply = TRY(client.enroll_totp());
  if (invocation.json()) return done(print_line(reply.json));
  if (terminal_width(Channel::errors)) say(draw_qr_code(reply->qr_code));
  note(formatted("Add this to an authenticator app, or type in the secret {}", reply->secret));
  TRY(print_line(printable(reply->uri)));
  if (!is_interactive()) {
    note("Then finish with `drover totp confirm`.");
    return 0;
  }
  for (;;) {
    Result<int> status = confirm_with(invocation, client, TRY(prompt("Code")));
    if (status || status.error().field != "code") return status;
    report_error(status.error());
  }
}

/// Unless told, it is the way of the saved login, else company sign-in where there is any.
Result<bool> uses_company(const Invocation& invocation, const SavedLogin& saved, Client& client) {
  if (invocation.has("--sso")) return invocation.is_on("--sso");
  if (invocation.has("--user") || (!saved.user.empty() && !saved.sso)) return false;
  return TRY(client.sign_in_methods())->oidc;
}

/// With a link's `secret`, the password is chosen first.
Result<client::Reply<SessionReport>> sign_in_by_password(Invocation& invocation, Client& client,
                                                         std::string user,
                                                         const std::string& secret) {
  SignInRequest request{std::move(user)};
  if (secret.empty()) {
    if (request.user.empty() && !is_interactive()) {
      return invocation.misuse("the user's name is missing", "give it with --user");
    }
    if (request.user.empty()) request.user = trim(TRY(prompt("User")));
    request.password = TRY(prompt_secret("Password"));
  } else {
    request.password = TRY(prompt_new_password());
    request.user = TRY(client.redeem_link({secret, request.password}))->name;
    note(formatted("The password of {} is set.", request.user));
  }
  auto reply = client.sign_in(request);
  if (reply || reply.error().field != "code") return reply;
  request.code = TRY(prompt("Code"));
  return client.sign_in(request);
}

Result<int> login(Invocation& invocation) {
  std::string url = invocation.operands.empty() ? "" : invocation.operands[0];
  std::string secret;
  if (const auto mark = url.find('#');
      mark != std::string::npos && !url.starts_with(client::ssh::scheme)) {
    secret = url.substr(mark + 1);
    url.resize(std::min(url.rfind('/', mark), mark));
  }
  SavedLogin saved = login_for(invocation, url);
  if (saved.url.empty()) return invocation.misuse("the server's URL is missing");
  if (saved.url.starts_with(client::ssh::scheme)) return log_in_by_ssh(invocation, saved);
  if (invocation.has("--remote-program")) {
    return invocation.misuse("--remote-program is for ssh:// alone");
  }
  if (invocation.is_on("--sso") && (invocation.has("--user") || !secret.empty())) {
    return invocation.misuse("with --sso, the provider tells who you are",
                             "give the server's URL alone");
  }
  TRY(make_room_for_login());
  Client client = TRY(connect_privately(invocation, saved));

  saved.sso = secret.empty() && TRY(uses_company(invocation, saved, client));
  const auto session = TRY(saved.sso ? sign_in_through_company(client)
                                     : sign_in_by_password(invocation, client, saved.user, secret));
  saved.user = session->user;
  saved.token = session->token;
  TRY(keep_login(saved));
  if (invocation.json()) return done(print_line(session.json));
  TRY(print_line(printable(formatted("Signed in to {} as {}, until {}.", saved.url, saved.user,
                                     local_time(session->expires_at)))));
  if (!session->needs_totp) return 0;
  note("This server requires one-time codes, so `drover totp enroll` comes first.");
  if (!is_interactive()) return 0;
  client::Address address = client.address();
  address.token = saved.token;
  Client signed_in(std::move(address));
  return enroll_with(invocation, signed_in);
}

Result<int> logout(Invocation& invocation) {
  const auto saved = SavedLogin::load();
  const bool was_connected = client::ssh::disconnect();
  if (saved && !*saved) {
    const char* said = was_connected ? "The ssh connection is closed." : "There is no saved login.";
    return done(print_line(invocation.json() ? "{}" : said));
  }
  if (saved && !(*saved)->url.starts_with(client::ssh::scheme)) {
    const Result<> ended = Client(TRY((*saved)->address())).sign_out();
    if (!ended && ended.error().code != ErrorCode::Unauthenticated) {
      warn({.message = "the session lasts until it expires: " + ended.error().message,
            .hint = "`drover token revoke` ends it from elsewhere"});
    }
  }
  const std::string path = SavedLogin::path();
  if (::unlink(path.c_str()) != 0) return fail_errno("cannot remove " + path);
  return done(print_line(invocation.json() ? "{}" : "Signed out."));
}

Result<int> sign_up(Invocation& invocation) {
  if (!invocation.has("--user") || !invocation.has("--email")) {
    return invocation.misuse("--user and --email are both needed");
  }
  const SavedLogin server = login_for(invocation, invocation.operands[0]);
  Client client = TRY(connect_privately(invocation, server));
  const std::string password = TRY(prompt_new_password());
  return show_user(invocation,
                   TRY(client.sign_up({server.user, invocation.value("--email"), password})),
                   formatted("Once an administrator approves, run `drover login {} --user {}`.",
                             server.url, server.user));
}

Result<int> who_am_i(Invocation& invocation) {
  auto client = TRY(Client::connect());
  return show_user(invocation, TRY(client.me()));
}

Result<int> change_password(Invocation& invocation) {
  Client client = TRY(connect_privately(invocation, TRY(client::find_server())));
  PasswordChange change;
  if (TRY(client.me())->has_password) {
    change.current_password = TRY(prompt_secret("Current password"));
  }
  change.password = TRY(prompt_new_password());
  return show_user(invocation, TRY(client.change_password(change)),
                   "Your password is set, and your other sessions have ended.");
}

Result<int> enroll(Invocation& invocation) {
  auto client = TRY(Client::connect());
  return enroll_with(invocation, client);
}

Result<int> confirm(Invocation& invocation) {
  auto client = TRY(Client::connect());
  return confirm_with(invocation, client, TRY(prompt("Code")));
}

Result<int> disable(Invocation& invocation) {
  auto client = TRY(Client::connect());
  const TotpCode code{TRY(prompt("Code"))};
  return show_user(invocation, TRY(client.disable_totp(code)),
                   "TOTP is off. If this server requires it, run `drover totp enroll` next.");
}

}  // namespace

std::vector<Command> login_commands() {
  return {
      {.name = "login",
       .usage = "[URL | LINK] [flags]",
       .summary = "Sign in to a server, and use it from now on",
       .details =
           "It asks for the password, and for a code if you have an authenticator; a script "
           "gives each on a line of standard input. With an invitation or a reset link, you "
           "choose the password. Where the server has company sign-in, that is used unless "
           "you give --user. With ssh://[USER@]HOST[:PORT][/HOME], your own ssh signs in to the "
           "host, and you are your account there. With no URL, it renews the saved login.",
       .examples = {"drover login https://gpu.example.org --user ann",
                    "drover login https://gpu.example.org --sso", "drover login ssh://login-node"},
       .flags = {{"--user", "NAME", "Who you are there", 'u'},
                 {"--sso", "", "Sign in through your company, in a browser"},
                 {"--remote-program", "PATH", "Where drover is on the host that ssh reaches"},
                 ca_file_flag,
                 plain_http_flag},
       .most_operands = 1,
       .run = login},
      {.name = "logout",
       .summary = "End the saved login's session or ssh connection, and forget it",
       .examples = {"drover logout"},
       .run = logout},
      {.name = "signup",
       .usage = "URL --user NAME --email ADDRESS",
       .summary = "Ask to become a user of a server",
       .examples = {"drover signup https://gpu.example.org --user ann --email ann@example.org"},
       .flags = {{"--user", "NAME", "The name that you want", 'u'},
                 {"--email", "ADDRESS", "Where you can be reached"},
                 ca_file_flag,
                 plain_http_flag},
       .least_operands = 1,
       .most_operands = 1,
       .run = sign_up},
      {.name = "whoami",
       .summary = "Show who you are to the server",
       .examples = {"drover whoami"},
       .run = who_am_i},
      {.name = "password",
       .usage = "[flags]",
       .summary = "Set or change your password",
       .details = "It asks for the current one first, if you have one.",
       .examples = {"drover password"},
       .flags = {plain_http_flag},
       .run = change_password},
      {.name = "totp enroll",
       .summary = "Add an authenticator app, whose code you then need to sign in",
       .details = "On a terminal it shows a QR code, and asks for the first code.",
       .examples = {"drover totp enroll"},
       .run = enroll},
      {.name = "totp confirm",
       .summary = "Finish enrolling with the app's first code",
       .examples = {"echo 123456 | drover totp confirm"},
       .run = confirm},
      {.name = "totp disable",
       .summary = "Remove your authenticator, with a code or a recovery code",
       .examples = {"drover totp disable"},
       .run = disable},
  };
}

}  // namespace drover::cli
