#include "api/passed_exchange.h"

#include <algorithm>

#include "base/text.h"
#include "net/stream.h"

namespace drover::api {
namespace {

void remove_header(net::Fields& headers, std::string_view name) {
  std::erase_if(headers,
                [&](const auto& header) { return net::is_same_in_any_case(header.first, name); });
}

/// RFC 6266: the name itself, after one in ASCII for clients that know no other.
std::string disposition_for(std::string name) {
  std::ranges::replace_if(
      name, [](unsigned char c) { return c < ' ' || c == 0x7f || c == '/' || c == '\\'; }, '_');
  std::string ascii = name;
  std::ranges::replace_if(
      ascii, [](unsigned char c) { return c > '~' || c == '"' || c == '%'; }, '_');
  return formatted("attachment; filename=\"{}\"; filename*=UTF-8''{}", ascii,
                   net::percent_encode(name));
}

}  // namespace

PassedExchange::PassedExchange(net::Exchange& real, Pass pass)
    : real_(real), request_(real.request()), file_name_(std::move(pass.file_name)) {
  request_.target = std::move(pass.target);
  remove_header(request_.headers, "Authorization");
  if (pass.credentials.authorization) {
    request_.headers.emplace_back("Authorization", std::move(*pass.credentials.authorization));
  } else {
    request_.peer_uid = pass.credentials.socket_uid;
  }
}

Result<net::Step> PassedExchange::read_body_some(std::span<char> buffer) {
  return real_.read_body_some(buffer);
}

net::Fields PassedExchange::with_file_name(int status, net::Fields headers) const {
  if (file_name_.empty() || status >= 300) return headers;
  remove_header(headers, "Content-Disposition");
  headers.emplace_back("Content-Disposition", disposition_for(file_name_));
  return headers;
}

}  // namespace drover::api
