// Client's calls about credit and usage.

#include "base/random.h"
#include "base/text.h"
#include "client/asking.h"

namespace drover::client {
namespace {

std::string credit_path(std::string_view project, std::string_view rest = {}) {
  return formatted("/projects/{}/credit{}", net::percent_encode(project), rest);
}

Call moving_money(std::string path, std::string json, const std::string& key) {
  return {.method = "POST",
          .path = std::move(path),
          .json = std::move(json),
          .idempotency_key = key.empty() ? new_uuid() : key};
}

net::Fields parameters_of(const StatementQuery& query, Page page = {}) {
  return given({{"user", query.user.value_or("")}, {"month", query.month.value_or("")}}, page);
}

net::Fields parameters_of(const UsageQuery& query, Page page = {}) {
  std::vector<std::string> keys;
  keys.reserve(query.group_by.size());
  for (const UsageKey key : query.group_by) keys.push_back(name_of(key));
  return given({{"groupBy", join(keys, ",")},
                {"project", query.project},
                {"user", query.user},
                {"pool", query.pool},
                {"since", query.first_month},
                {"until", query.last_month}},
               page);
}

}  // namespace

Result<Reply<CreditList>> Client::credits(Page page) {
  return ask<CreditList>({.path = "/credit", .query = given({}, page)});
}

Result<Reply<CreditReport>> Client::credit(std::string_view project) {
  return ask<CreditReport>({.path = credit_path(project)});
}

Result<Reply<CreditReport>> Client::update_credit(std::string_view project, const Value& patch) {
  return ask<CreditReport>(
      {.method = "PATCH", .path = credit_path(project), .json = write_json(patch)});
}

Result<Reply<CreditReport>> Client::close_sub_wallet(std::string_view project,
                                                     std::string_view user) {
  return ask<CreditReport>(
      {.method = "DELETE",
       .path = credit_path(project, "/sub-wallets/" + net::percent_encode(user))});
}

Result<Reply<EntryReport>> Client::grant(std::string_view project, const CreditRequest& request,
                                         const std::string& key) {
  return ask<EntryReport>(moving_money(credit_path(project, "/grant"), to_json(request), key));
}

Result<Reply<EntryReport>> Client::withdraw(std::string_view project, const CreditRequest& request,
                                            const std::string& key) {
  return ask<EntryReport>(moving_money(credit_path(project, "/withdraw"), to_json(request), key));
}

Result<Reply<EntryReport>> Client::transfer(std::string_view project,
                                            const TransferRequest& request,
                                            const std::string& key) {
  return ask<EntryReport>(moving_money(credit_path(project, "/transfer"), to_json(request), key));
}

Result<Reply<EntryReport>> Client::refund(std::string_view workload, const CreditRequest& request,
                                          const std::string& key) {
  return ask<EntryReport>(moving_money(
      formatted("/workloads/{}/refund", net::percent_encode(workload)), to_json(request), key));
}

Result<Reply<Statement>> Client::statement(const StatementQuery& query, Page page) {
  return ask<Statement>(
      {.path = credit_path(query.project, "/statement"), .query = parameters_of(query, page)});
}

Result<> Client::statement_as_csv(const StatementQuery& query, const net::BodySink& sink) {
  return transport_.download(
      {.path = credit_path(query.project, "/statement.csv"), .query = parameters_of(query)}, sink);
}

Result<Reply<UsageList>> Client::usage(const UsageQuery& query, Page page) {
  return ask<UsageList>({.path = "/usage", .query = parameters_of(query, page)});
}

Result<> Client::usage_as_csv(const UsageQuery& query, const net::BodySink& sink) {
  return transport_.download({.path = "/usage.csv", .query = parameters_of(query)}, sink);
}

}  // namespace drover::client
