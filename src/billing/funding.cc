#include "billing/funding.h"

#include <algorithm>

#include "base/text.h"
#include "model/credit_report.h"
#include "model/limits.h"
#include "model/reorganizing.h"

namespace drover::billing {
namespace {

/// Makes it, if there is none.
Funding& funding_in(Organization& organization, const std::string& project) {
  const auto found = std::ranges::find(organization.funding, project, &Funding::project);
  if (found != organization.funding.end()) return *found;
  return organization.funding.emplace_back(Funding{project});
}

Result<> check_project(const Organization& organization, const std::string& project) {
  if (organization.project(project) != nullptr) return {};
  return no_such("project", project, names_in(organization.projects));
}

Result<> check_amount(std::string_view field, std::optional<Money> amount) {
  if (!amount || *amount >= Money{}) return {};
  return fail_field(field, format_money_briefly(*amount) + " is below zero", "give 0 or more");
}

}  // namespace

Result<> update_terms(Organization& organization, const std::string& project, const Value& patch) {
  TRY(check_project(organization, project));
  Funding& funding = funding_in(organization, project);
  Value document = to_value(CreditTerms{funding.overdraft, funding.monthly_budget,
                                        funding.member_budgets, funding.ends_at});
  merge_patch(document, patch);
  CreditTerms terms = TRY(from_value<CreditTerms>(document));
  TRY(check_amount("overdraft", terms.overdraft));
  TRY(check_amount("monthlyBudget", terms.monthly_budget));
  for (const auto& [user, budget] : terms.member_budgets) {
    const std::string field = "memberBudgets." + printable(user.substr(0, 100));
    TRY(check_amount(field, budget));
    // One who has left keeps their budget, since what they submitted goes on.
    if (!funding.member_budgets.contains(user)) {
      TRY(check_member(organization, {project, user}, field));
    }
  }
  funding.overdraft = terms.overdraft;
  funding.monthly_budget = terms.monthly_budget;
  funding.member_budgets = std::move(terms.member_budgets);
  funding.ends_at = terms.ends_at;
  return {};
}

Result<> check_member(const Organization& organization, const Payer& payer,
                      std::string_view field) {
  TRY(check_project(organization, payer.project));
  // The default project takes any text for a member.
  const std::string& user = payer.user;
  if (user.empty() || user.size() > limits::name_length || printable(user) != user ||
      user.find_first_of(" ,/:") != std::string::npos) {
    return fail_field(field, quote(user) + " cannot be a user's name", "give one user's name");
  }
  if (is_member(*organization.project(payer.project), user)) return {};
  return fail_field(
      field, formatted("{} is not a member of project {}", user, payer.project),
      formatted("first run `drover project add-member {} {}`", payer.project, shell_quote(user)));
}

void open_sub_wallet(Organization& organization, const Payer& payer) {
  funding_in(organization, payer.project).sub_wallets.push_back(payer.user);
}

Result<> close_sub_wallet(Organization& organization, const Payer& payer) {
  TRY(check_project(organization, payer.project));
  if (std::erase(funding_in(organization, payer.project).sub_wallets, payer.user) > 0) return {};
  return no_sub_wallet(payer);
}

Failure no_sub_wallet(const Payer& payer) {
  return fail(ErrorCode::NotFound,
              formatted("{} has no sub-wallet in project {}", quote(payer.user), payer.project),
              formatted("`drover credit balance {}` shows who has one", payer.project));
}

}  // namespace drover::billing
