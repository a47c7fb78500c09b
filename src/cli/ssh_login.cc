#include "cli/ssh_login.h"

#include "base/text.h"
#include "cli/console.h"
#include "cli/kept_login.h"
#include "client/client.h"
#include "client/ssh/connection.h"

namespace drover::cli {

Result<int> log_in_by_ssh(Invocation& invocation, client::SavedLogin saved) {
  for (const char* flag : {"--user", "--sso", "--ca-file", "--allow-plain-http"}) {
    if (!invocation.has(flag)) continue;
    return invocation.misuse(
        formatted("{} has no use with ssh://, where you are your account on the host", flag),
        "leave it out; ssh://USER@HOST chooses the account");
  }
  client::Address address = TRY(saved.address());
  client::SshTarget& target = *address.ssh;
  if (invocation.has("--remote-program")) target.program = invocation.value("--remote-program");
  TRY(make_room_for_login());
  Fd connection = TRY(client::ssh::connect_to_server(target, client::ssh::Occasion::first));
  const auto status = TRY(client::Client(address, std::move(connection)).status());

  saved.user = status->user;
  saved.remote_program = target.program;
  TRY(keep_login(saved));
  if (invocation.json()) return done(print_line(status.json));
  return done(print_line(printable(formatted("Signed in to {} as {}. The server runs on {}.",
                                             saved.url, saved.user, status->host))));
}

}  // namespace drover::cli
