#include "cli/user_display.h"

#include "base/text.h"

namespace drover::cli {
namespace {

std::string describe(const std::vector<RoleReport>& roles) {
  std::vector<std::string> phrases;
  phrases.reserve(roles.size());
  for (const RoleReport& each : roles) {
    phrases.push_back(formatted("{} of {} {}", name_of(each.role),
                                each.project ? "project" : "department",
                                each.project.value_or(each.department.value_or(""))));
  }
  return join(phrases, ", ");
}

}  // namespace

Result<int> show_user(const Invocation& invocation, const client::Reply<UserReport>& reply,
                      std::string_view sentence) {
  if (invocation.json()) return done(print_line(reply.json));
  show_warnings(reply->warnings);
  if (!sentence.empty()) return done(print_line(printable(sentence)));
  const std::string company =
      reply->oidc ? formatted("{} at {}", reply->oidc->subject, reply->oidc->issuer) : "";
  const std::string codes = count_of(reply->recovery_codes_left, "recovery code");
  return done(print_facts({{"Name", reply->name},
                           {"State", name_of(reply->state)},
                           {"Email", reply->email.value_or("")},
                           {"Administrator", reply->administrator ? "yes" : "no"},
                           {"Unix account", reply->unix_account.value_or("none")},
                           {"Projects", join(reply->projects, ", ")},
                           {"Roles", describe(reply->roles)},
                           {"Company account", company},
                           {"Password", reply->has_password ? "set" : "none"},
                           {"TOTP", reply->has_totp ? formatted("on, {} left", codes) : "off"},
                           {"Created", local_time(reply->created_at)}}));
}

}  // namespace drover::cli
