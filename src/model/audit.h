#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/mapping.h"

namespace drover {

/// How the one who acted was known. `none` is a stranger, and `server` the server itself.
BOOST_DEFINE_ENUM_CLASS(KnownBy, none, socket, session, token, server)

/// `refused` is the request's fault, and `failed` the server's.
BOOST_DEFINE_ENUM_CLASS(AuditOutcome, done, refused, failed)

/// docs/audit.md describes each field.
struct AuditEntry {
  std::int64_t id = 0;
  TimePoint at;
  std::optional<std::string> user;
  KnownBy known_by = KnownBy::none;
  std::optional<std::int64_t> token;
  std::string source;
  std::string action;
  std::string object;
  std::optional<std::string> project;
  std::string summary;
  AuditOutcome outcome = AuditOutcome::done;
  std::optional<std::string> error;
};
DROVER_RECORD(AuditEntry, (), id, at, user, known_by, token, source, action, object, project,
              summary, outcome, error)

struct AuditList {
  std::vector<AuditEntry> entries;
  std::int64_t total = 0;
};
DROVER_RECORD(AuditList, (), entries, total)

/// What is empty selects everything.
struct AuditQuery {
  std::string user;
  std::string project;
  std::string action;
  std::string object;
  std::optional<AuditOutcome> outcome;
  std::optional<TimePoint> since;
  std::optional<TimePoint> until;  ///< The first moment that is left out.
};

}  // namespace drover
