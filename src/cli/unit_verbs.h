#pragma once

// The verbs that projects and departments share. `Kind` gives the noun, and the client's calls.

#include "base/text.h"
#include "cli/unit_display.h"

namespace drover::cli {

template <class Kind>
struct UnitVerbs {
  static Result<int> create(Invocation& invocation) {
    const Value patch = TRY(unit_patch(invocation)).add("name", Value::of(invocation.operands[0]));
    return send(invocation, outcome(invocation, "created"), Kind::create, patch);
  }

  static Result<int> update(Invocation& invocation) {
    const Value patch = TRY(unit_changes(invocation));
    return send(invocation, outcome(invocation, "changed"), Kind::update, invocation.operands[0],
                patch);
  }

  static Result<int> remove(Invocation& invocation) {
    return send(invocation, outcome(invocation, "deleted"), Kind::remove, invocation.operands[0]);
  }

  static Result<int> add_member(Invocation& invocation) {
    const std::string& name = invocation.operands[0];
    const std::string& user = invocation.operands[1];
    const RoleRequest request{TRY(role_flag(invocation, to_lower(Kind::noun)))};
    const ProjectRole role = request.role.value_or(ProjectRole::member);
    return send(
        invocation,
        formatted("{} is {} {} of {} {}.", user, role == ProjectRole::administrator ? "an" : "a",
                  name_of(role), to_lower(Kind::noun), name),
        Kind::add_member, name, user, request);
  }

  static Result<int> remove_member(Invocation& invocation) {
    const std::string& name = invocation.operands[0];
    const std::string& user = invocation.operands[1];
    return send(invocation,
                formatted("{} is no longer listed in {} {}.", user, to_lower(Kind::noun), name),
                Kind::remove_member, name, user);
  }

 private:
  static std::string outcome(const Invocation& invocation, std::string_view participle) {
    return formatted("{} {} is {}.", Kind::noun, invocation.operands[0], participle);
  }

  /// Prints the refusal, or the warnings and `sentence`.
  template <class Ask, class... Arguments>
  static Result<int> send(const Invocation& invocation, const std::string& sentence, Ask ask,
                          const Arguments&... arguments) {
    auto client = TRY(client::Client::connect());
    return report_change(invocation, (client.*ask)(arguments...), sentence);
  }
};

}  // namespace drover::cli
