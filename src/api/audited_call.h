#pragma once

#include "api/route.h"

namespace drover::api {

/// Makes one call's entry for the audit log, from its route, its path and its body. So a route that
/// changes something is entered with no word in its handler, and before its caller is answered.
class AuditedCall {
 public:
  explicit AuditedCall(Call& call) : call_(call) { call_.audit = this; }
  AuditedCall(const AuditedCall&) = delete;
  AuditedCall& operator=(const AuditedCall&) = delete;

  /// Enters a change whose handler gave no reply.
  ~AuditedCall();

  /// Nothing is entered for a request that has no route.
  void begin(const Route* route, const std::vector<std::string>& segments);

  /// For a project that neither the path nor the body gives.
  void name_project(std::string project) { project_ = std::move(project); }

  /// For a stranger whom a provider has vouched for.
  void name_object(std::string object) { object_ = std::move(object); }

  /// The first change that succeeds carries the entry.
  Result<control::Accepted> commit(control::Change change);

  /// `reply` is null unless it is JSON.
  void before_reply(const Value* reply);
  void before_refusal(const Error& error);

  /// Takes an exec's first message. If this fails, its command must not start.
  Result<> before_command(std::string_view message);

 private:
  [[nodiscard]] AuditEntry entry_for(const Value* reply, Value fields = Value::map()) const;
  [[nodiscard]] std::optional<std::string> user_concerned(const Value* reply) const;
  [[nodiscard]] std::string object(const Value* reply) const;
  [[nodiscard]] std::optional<std::string> project() const;
  [[nodiscard]] bool is_repeat() const;

  Call& call_;
  const Route* route_ = nullptr;
  std::vector<std::string> path_;  ///< After /api/v1.
  std::string project_;
  std::string object_;
  bool is_committed_ = false;
  bool is_settled_ = true;  ///< Nothing more is to be entered.
};

}  // namespace drover::api
