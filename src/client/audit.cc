// Client's calls about the audit log.

#include "client/asking.h"

namespace drover::client {
namespace {

net::Fields parameters_of(const AuditQuery& query, Page page = {}) {
  return given({{"user", query.user},
                {"project", query.project},
                {"action", query.action},
                {"object", query.object},
                {"outcome", query.outcome ? name_of(*query.outcome) : ""},
                {"since", query.since ? format_time(*query.since) : ""},
                {"until", query.until ? format_time(*query.until) : ""}},
               page);
}

}  // namespace

Result<Reply<AuditList>> Client::audit(const AuditQuery& query, Page page) {
  return ask<AuditList>({.path = "/audit", .query = parameters_of(query, page)});
}

Result<> Client::audit_as_csv(const AuditQuery& query, const net::BodySink& sink) {
  return transport_.download({.path = "/audit.csv", .query = parameters_of(query)}, sink);
}

}  // namespace drover::client
