#include "base/text.h"
#include "cli/commands.h"
#include "cli/user_display.h"

namespace drover::cli {
namespace {

using client::Client;

constexpr Flag account_flag{"--unix-account", "ACCOUNT", "The account that their work runs as"};
constexpr Flag email_flag{"--email", "ADDRESS", "Their address"};
constexpr Flag admin_flag{"--admin", "", "Make them an administrator; =false ends that"};

/// The operand and the flags that are given, as a merge patch.
Value settings_of(const Invocation& invocation) {
  Value patch = Value::map().add("name", Value::of(invocation.operands[0]));
  const auto take = [&](std::string_view flag, std::string_view key) {
    const std::string value = invocation.value(flag);
    if (invocation.has(flag)) patch.set(key, value == "none" ? Value{} : Value::of(value));
  };
  take("--email", "email");
  take("--unix-account", "unixAccount");
  if (invocation.has("--admin")) {
    patch.set("administrator", Value::boolean(invocation.is_on("--admin")));
  }
  return patch;
}

Result<int> show_link(const Invocation& invocation, const client::Reply<LinkReport>& reply) {
  if (invocation.json()) return done(print_line(reply.json));
  note(formatted("Send this to {}, for `drover login LINK`. It works once, until {}.", reply->user,
                 local_time(reply->expires_at)));
  return done(print_line(reply->link));
}

Result<int> create(Invocation& invocation) {
  auto client = TRY(Client::connect());
  const auto reply = TRY(client.create_user(settings_of(invocation)));
  return show_user(invocation, reply, formatted("User {} is created.", reply->name));
}

Result<int> invite(Invocation& invocation) {
  auto request = TRY(from_value<InvitationRequest>(settings_of(invocation)));
  if (invocation.has("--project")) request.project = invocation.value("--project");
  if (invocation.has("--expires-in")) {
    const auto life = parse_duration(invocation.value("--expires-in"));
    if (!life) return invocation.misuse_of("--expires-in", life.error());
    request.expires_in = *life;
  }
  auto client = TRY(Client::connect());
  return show_link(invocation, TRY(client.invite(request)));
}

Result<int> list(Invocation& invocation) {
  const client::Page page = TRY(page_of(invocation));
  auto client = TRY(Client::connect());
  const auto reply = TRY(client.users(invocation.value("--state"), page));
  if (invocation.json()) return done(print_line(reply.json));
  Table table({"NAME", "STATE", "ADMIN", "UNIX ACCOUNT", "TOTP", "EMAIL"});
  for (const UserReport& user : reply->users) {
    table.add({user.name, name_of(user.state), user.administrator ? "yes" : "no",
               user.unix_account.value_or(""), user.has_totp ? "on" : "off",
               user.email.value_or("")});
  }
  return done(print_page(invocation, std::move(table), page, reply->users.size(), reply->total));
}

Result<int> get(Invocation& invocation) {
  auto client = TRY(Client::connect());
  return show_user(invocation, TRY(client.user(invocation.operands[0])));
}

Result<int> update(Invocation& invocation) {
  const Value patch = settings_of(invocation);
  if (patch.items.size() == 1) return invocation.misuse("no flag says what to change");
  auto client = TRY(Client::connect());
  const auto reply = TRY(client.update_user(invocation.operands[0], patch));
  return show_user(invocation, reply, formatted("User {} is updated.", reply->name));
}

Result<int> approve(Invocation& invocation) {
  Approval approval;
  if (invocation.has("--unix-account")) approval.unix_account = invocation.value("--unix-account");
  auto client = TRY(Client::connect());
  const auto reply = TRY(client.approve_user(invocation.operands[0], approval));
  return show_user(invocation, reply,
                   formatted("User {} is approved. Their projects: {}.", reply->name,
                             join(reply->projects, ", ")));
}

Result<int> act(const Invocation& invocation, std::string_view verb, std::string_view outcome) {
  auto client = TRY(Client::connect());
  const auto reply = TRY(client.act_on_user(invocation.operands[0], verb));
  return show_user(invocation, reply, formatted("User {} {}.", reply->name, outcome));
}

Result<int> reset_password(Invocation& invocation) {
  auto client = TRY(Client::connect());
  return show_link(invocation, TRY(client.reset_password(invocation.operands[0])));
}

Result<int> link_user(Invocation& invocation) {
  if (!invocation.has("--subject")) {
    return invocation.misuse("--subject is missing",
                             "give the account's `sub` claim, which a refused sign-in shows");
  }
  auto client = TRY(Client::connect());
  const auto reply = TRY(client.link_user(invocation.operands[0], {invocation.value("--subject")}));
  return show_user(invocation, reply, formatted("User {} is linked.", reply->name));
}

Result<int> unlink_user(Invocation& invocation) {
  auto client = TRY(Client::connect());
  const auto reply = TRY(client.unlink_user(invocation.operands[0]));
  return show_user(invocation, reply, formatted("User {} has no company account.", reply->name));
}

Command on_one_user(Command command) {
  command.usage = command.flags.empty() ? "NAME" : "NAME [flags]";
  command.least_operands = 1;
  command.most_operands = 1;
  return command;
}

}  // namespace

std::vector<Command> user_commands() {
  return {
      on_one_user({.name = "user create",
                   .summary = "Create a user",
                   .details = "A local account needs none: it is its own user.",
                   .examples = {"drover user create ann --unix-account lab1"},
                   .flags = {account_flag, email_flag, admin_flag},
                   .run = create}),
      on_one_user({.name = "user invite",
                   .summary = "Create a user, and print a link to choose a password",
                   .details = "For a user who has no password yet, it makes a new link.",
                   .examples = {"drover user invite ann --unix-account lab1 --project vision"},
                   .flags = {account_flag,
                             email_flag,
                             admin_flag,
                             {"--project", "NAME", "Make them a member of it", 'p'},
                             {"--expires-in", "DURATION", "How long the link works; 7d"}},
                   .run = invite}),
      {.name = "user list",
       .usage = "[flags]",
       .summary = "List the users",
       .examples = {"drover user list --state pending"},
       .flags = with_page_flags({{"--state", "STATE", "Only active, pending or deactivated ones", 0,
                                  names_of<UserState>}}),
       .run = list},
      on_one_user({.name = "user get",
                   .summary = "Describe a user",
                   .examples = {"drover user get ann"},
                   .run = get}),
      on_one_user({.name = "user update",
                   .summary = "Change a user",
                   .details = "The value none clears an account or an address.",
                   .examples = {"drover user update ann --unix-account lab2 --admin=false"},
                   .flags = {account_flag, email_flag, admin_flag},
                   .run = update}),
      on_one_user({.name = "user approve",
                   .summary = "Approve a sign-up, and open its trial project",
                   .examples = {"drover user approve ann --unix-account lab1"},
                   .flags = {account_flag},
                   .run = approve}),
      on_one_user({.name = "user reject",
                   .summary = "Remove a sign-up",
                   .examples = {"drover user reject ann"},
                   .run = [](Invocation& given) { return act(given, "reject", "is rejected"); }}),
      on_one_user(
          {.name = "user deactivate",
           .summary = "Shut a user out, and end their sessions and tokens",
           .details = "Their workloads go on.",
           .examples = {"drover user deactivate ann"},
           .run = [](Invocation& given) { return act(given, "deactivate", "is deactivated"); }}),
      on_one_user({.name = "user activate",
                   .summary = "Let a deactivated user in again",
                   .examples = {"drover user activate ann"},
                   .run = [](Invocation& given) { return act(given, "activate", "is active"); }}),
      on_one_user({.name = "user link",
                   .summary = "Let a company account sign in as a user",
                   .details = "A new user needs none of this: their first sign-in creates them.",
                   .examples = {"drover user link ann --subject 248289761001"},
                   .flags = {{"--subject", "SUB", "The account's `sub` claim at the provider"}},
                   .run = link_user}),
      on_one_user({.name = "user unlink",
                   .summary = "Part a user from their company account",
                   .details = "Their sessions end, and so do the roles that their groups gave.",
                   .examples = {"drover user unlink ann"},
                   .run = unlink_user}),
      on_one_user({.name = "user reset-password",
                   .summary = "Print a link by which a user chooses a new password",
                   .details = "Using it ends their sessions and tokens.",
                   .examples = {"drover user reset-password ann"},
                   .run = reset_password}),
      on_one_user(
          {.name = "user reset-totp",
           .summary = "Remove a user's authenticator, and end their sessions",
           .examples = {"drover user reset-totp ann"},
           .run =
               [](Invocation& given) { return act(given, "reset-totp", "has no authenticator"); }}),
  };
}

}  // namespace drover::cli
