#pragma once

#include "model/ledger.h"
#include "store/database.h"

namespace drover::store {

Result<Accounting> load_accounting(Database& database);

}  // namespace drover::store
