#include "mcp/arguments.h"

#include <algorithm>

namespace drover::mcp {
namespace {

constexpr std::int64_t largest_limit = 100;

bool is_fault_of_request(ErrorCode code) {
  return code == ErrorCode::Invalid || code == ErrorCode::NotFound || code == ErrorCode::Conflict ||
         code == ErrorCode::TooLarge || code == ErrorCode::Unsupported;
}

}  // namespace

Result<client::WorkloadReply> OfWorkload::look_up(client::Client& client) const {
  return about("workload", client.get(workload));
}

Result<std::string> OfWorkload::reference(client::Client& client) const {
  return client::reference_to(TRY(look_up(client)).value);
}

Result<client::Page> Paging::page() const {
  TRY(check_range("limit", limit, 1, largest_limit));
  TRY(check_range("offset", offset, 0));
  return client::Page{limit, offset};
}

Result<std::vector<Value>> Paging::part_of(std::vector<Value> all) const {
  TRY(page());
  all.erase(all.begin(), all.begin() + std::min<std::ptrdiff_t>(offset, std::ssize(all)));
  all.resize(std::min(all.size(), static_cast<std::size_t>(limit)));
  return all;
}

Result<> check_range(std::string_view argument, std::int64_t number, std::int64_t least,
                     std::int64_t most) {
  if (number >= least && number <= most) return {};
  return fail_field(
      argument, formatted("{} is out of range", number),
      number < least ? formatted("give {} or more", least) : formatted("give {} or less", most));
}

Error blamed_on(std::string_view argument, Error error) {
  if (error.field.empty() && !is_fault_of_request(error.code)) return error;
  if (const std::string lead = error.field + ": "; error.message.starts_with(lead)) {
    error.message.erase(0, lead.size());
  }
  error.field = formatted("{}{}{}", argument, error.field.empty() ? "" : ".", error.field);
  error.message = formatted("{}: {}", error.field, error.message);
  return error;
}

}  // namespace drover::mcp
