#include "base/text.h"
#include "cli/commands.h"
#include "cli/display.h"

namespace drover::cli {
namespace {

Result<int> create(Invocation& invocation) {
  TokenRequest request{.user = invocation.value("--user"),
                       .name = invocation.value("--name"),
                       .read_only = invocation.is_on("--read-only")};
  if (invocation.has("--expires-in")) {
    const auto life = parse_duration(invocation.value("--expires-in"));
    if (!life) return invocation.misuse_of("--expires-in", life.error());
    request.expires_in = *life;
  }
  auto client = TRY(client::Client::connect());
  const auto reply = TRY(client.create_token(request));
  return done(print_line(invocation.json() ? reply.json : reply->token.value_or("")));
}

Result<int> list(Invocation& invocation) {
  const client::Page page = TRY(page_of(invocation));
  auto client = TRY(client::Client::connect());
  const auto reply = TRY(client.tokens(page));
  if (invocation.json()) return done(print_line(reply.json));
  Table table({"ID", "NAME", "USER", "KIND", "CREATED", "EXPIRES"});
  for (const TokenReport& token : reply->tokens) {
    table.add({std::to_string(token.id), token.name, token.user,
               token.read_only ? "read-only" : name_of(token.kind), local_time(token.created_at),
               local_time(token.expires_at)});
  }
  return done(print_page(invocation, std::move(table), page, reply->tokens.size(), reply->total));
}

Result<int> revoke(Invocation& invocation) {
  const auto id = parse_integer(invocation.operands[0]);
  // The operand is not repeated, since it may be the secret.
  if (!id)
    return invocation.misuse("that is not a token's id", "`drover token list` shows the ids");
  auto client = TRY(client::Client::connect());
  const std::string reply = TRY(client.revoke_token(*id));
  if (invocation.json()) return done(print_line(reply.empty() ? "{}" : reply));
  return done(print_line(formatted("Token {} is revoked.", *id)));
}

}  // namespace

std::vector<Command> token_commands() {
  return {
      {.name = "token create",
       .usage = "[flags]",
       .summary = "Make a token for the API over TCP, and print it",
       .details = "It cannot be shown again.",
       .examples = {"export DROVER_TOKEN=$(drover token create --name laptop)"},
       .flags = {{"--name", "NAME", "What it is for"},
                 {"--user", "NAME", "For another user; administrators only"},
                 {"--read-only", "", "It can look, but not change or run anything"},
                 {"--expires-in", "DURATION", "How long it works; by default until it is revoked"}},
       .run = create},
      {.name = "token list",
       .usage = "[flags]",
       .summary = "List your tokens and sessions; for an administrator, all",
       .examples = {"drover token list"},
       .flags = with_page_flags({}),
       .run = list},
      {.name = "token revoke",
       .usage = "ID",
       .summary = "Make a token or a session useless",
       .examples = {"drover token revoke 3"},
       .least_operands = 1,
       .most_operands = 1,
       .run = revoke},
  };
}

}  // namespace drover::cli
