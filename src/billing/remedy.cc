#include "billing/remedy.h"

namespace drover::billing {
namespace {

std::string_view help_for(Horizon::Cause cause) {
  using enum Horizon::Cause;
  switch (cause) {
    case sub_wallet:
      return "its administrator can add to your sub-wallet with `drover credit transfer`";
    case budget:
    case member_budget:
      return "wait for the next month, or have the budget raised with `drover credit update`";
    case end: return "an administrator can move its end with `drover credit update`";
    case wallet: break;
  }
  return "an administrator can grant more";
}

}  // namespace

std::string remedy_for_lack(const Accountant& accountant, const Organization& organization,
                            const Payer& payer, TimePoint now) {
  std::string remedy = formatted("see `drover credit balance {}`; {}", payer.project,
                                 help_for(accountant.horizon(payer, now).cause));
  for (const Project& other : organization.projects) {
    if (is_member(other, payer.user) &&
        accountant.horizon({other.name, payer.user}, now).at > now) {
      return formatted("pass --project {}, which has credit; or {}", other.name, remedy);
    }
  }
  return remedy;
}

}  // namespace drover::billing
