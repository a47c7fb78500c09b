#include "base/text.h"
#include "cli/commands.h"
#include "cli/display.h"

namespace drover::cli {
namespace {

Result<int> create(Invocation& invocation) {
  auto client = TRY(client::Client::connect());
  const auto reply = TRY(client.create_token(
      {.user = invocation.value("--user"), .name = invocation.value("--name")}));
  return done(print_line(invocation.json() ? reply.json : reply->token.value_or("")));
}

Result<int> list(Invocation& invocation) {
  const client::Page page = TRY(page_of(invocation));
  auto client = TRY(client::Client::connect());
  const auto reply = TRY(client.tokens(page));
  if (invocation.json()) return done(print_line(reply.json));
  Table table({"ID", "NAME", "USER", "CREATED"});
  for (const TokenReport& token : reply->tokens) {
    table.add({std::to_string(token.id), token.name, token.user, local_time(token.created_at)});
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
                 {"--user", "NAME", "For another user; administrators only"}},
       .run = create},
      {.name = "token list",
       .usage = "[flags]",
       .summary = "List your tokens; for an administrator, all",
       .examples = {"drover token list"},
       .flags = with_page_flags({}),
       .run = list},
      {.name = "token revoke",
       .usage = "ID",
       .summary = "Make a token useless",
       .examples = {"drover token revoke 3"},
       .least_operands = 1,
       .most_operands = 1,
       .run = revoke},
  };
}

}  // namespace drover::cli
