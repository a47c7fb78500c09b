#pragma once

#include <string>

#include "base/fd.h"
#include "net/http.h"

namespace drover::client {

/// Where a server is, and how to be known there.
struct Address {
  std::string socket;  ///< A Unix socket's path; if empty, the server is at `tcp`.
  net::HostPort tcp;
  std::string path_prefix;
  std::string token;
  bool tls = false;
  std::string ca_file;  ///< The authorities to trust in place of the system's, if not empty.

  [[nodiscard]] Result<Fd> connect() const;
};

/// Reads "http[s]://HOST[:PORT][/PREFIX]". For https, `ca_file` is taken from DROVER_CA_FILE.
Result<Address> parse_url(std::string_view url);

struct FoundServer {
  Address address;
  Fd connection;
};

/// Connects to DROVER_URL if set, else to the socket in DROVER_HOME if that is set, else to the
/// saved login's server, else to this account's, else to the machine's. An error says where it
/// looked.
Result<FoundServer> find_server();

std::string this_host();

}  // namespace drover::client
