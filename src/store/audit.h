#pragma once

#include "store/queries.h"

namespace drover::store {

/// Gives it the next id.
Result<> append_audit(Database& database, const AuditEntry& entry);

/// Newest first.
Result<Page<AuditEntry>> list_audit(Database& database, const AuditQuery& query, Window window);

/// Up to `most` of those that are older than entry `id`, newest first.
Result<std::vector<AuditEntry>> audit_before(Database& database, const AuditQuery& query,
                                             std::int64_t id, std::int64_t most);

}  // namespace drover::store
