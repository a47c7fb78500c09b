#pragma once

// The changes that administrators make to a project's Funding. One that is refused changes nothing.

#include "billing/spell.h"
#include "model/organization.h"

namespace drover::billing {

/// `patch` is a JSON merge patch of its CreditTerms.
Result<> update_terms(Organization& organization, const std::string& project, const Value& patch);

/// Refuses one who is not a member of the project.
Result<> check_member(const Organization& organization, const Payer& payer, std::string_view field);

/// For a member who has none.
void open_sub_wallet(Organization& organization, const Payer& payer);

Result<> close_sub_wallet(Organization& organization, const Payer& payer);

Failure no_sub_wallet(const Payer& payer);

}  // namespace drover::billing
