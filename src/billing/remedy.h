#pragma once

#include "billing/accountant.h"

namespace drover::billing {

/// What a payer who can spend nothing should do: use another project of theirs, or ask for what is
/// lacking.
std::string remedy_for_lack(const Accountant& accountant, const Organization& organization,
                            const Payer& payer, TimePoint now);

}  // namespace drover::billing
