#pragma once

#include <set>

#include "model/organization.h"

namespace drover {

/// What one user's roles come to, as the organization stood at one moment.
class Rights {
 public:
  /// A local account is a user who is the Unix account of the same name.
  enum class Kind : std::uint8_t { other, local_account, administrator };

  /// Of a stranger: none.
  Rights() = default;
  Rights(const Organization& organization, std::string user, Kind kind);

  /// Whether they may know that the project exists. Everybody knows the default one.
  [[nodiscard]] bool knows(const std::string& project) const;

  /// Whether they see everybody's workloads there, and who is in it.
  [[nodiscard]] bool sees_into(const std::string& project) const;
  [[nodiscard]] bool sees_workload(const std::string& project, const std::string& owner) const;

  [[nodiscard]] bool administers(const std::string& project) const;
  [[nodiscard]] bool knows_department(const std::string& department) const;
  [[nodiscard]] bool administers_department(const std::string& department) const;
  [[nodiscard]] bool administers_a_department() const;

  /// Whether they have roles, and each is `viewer`.
  [[nodiscard]] bool only_views() const { return only_views_; }

  /// Those in which they have at least that role. Nothing, which means all, for an administrator.
  [[nodiscard]] std::optional<std::vector<std::string>> projects_as(ProjectRole least) const;

 private:
  std::string user_;
  bool is_administrator_ = false;
  bool only_views_ = false;
  std::map<std::string, ProjectRole> roles_;
  std::set<std::string> known_departments_;
  std::set<std::string> administered_departments_;
};

}  // namespace drover
