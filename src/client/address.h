#pragma once

#include <optional>
#include <string>

#include "base/fd.h"
#include "net/http.h"

namespace drover::client {

/// A server that is reached through the person's own `ssh`. What is empty is left to ssh's
/// settings, or is looked for on the host.
struct SshTarget {
  std::string user;
  std::string host;
  std::string port;
  std::string home;     ///< Absolute, or beginning with "~/".
  std::string program;  ///< Where `drover` is on the host.
};

/// Where a server is, and how to be known there.
struct Address {
  std::string socket;  ///< A Unix socket's path; if empty, the server is at `ssh` or `tcp`.
  net::HostPort tcp;
  std::string path_prefix;
  std::string token;
  bool tls = false;
  std::string ca_file;  ///< The authorities to trust in place of the system's, if not empty.
  std::optional<SshTarget> ssh;

  [[nodiscard]] Result<Fd> connect() const;
};

/// Reads "http[s]://HOST[:PORT][/PREFIX]". For https, `ca_file` is taken from DROVER_CA_FILE.
Result<Address> parse_url(std::string_view url);

/// Like parse_url, but also reads "ssh://[USER@]HOST[:PORT][/HOME]".
Result<Address> parse_address(std::string_view url);

struct FoundServer {
  Address address;
  Fd connection;
};

/// Connects to DROVER_URL if set, else to the socket in DROVER_HOME if that is set, else to the
/// saved login's server, else to this account's, else to the machine's. An error says where it
/// looked.
Result<FoundServer> find_server();

/// For a client that has come by ssh, as its hints assume. Connects to the socket in `home` if that
/// is not empty, else to the one in DROVER_HOME if that is set, else to this account's, else to the
/// machine's.
Result<FoundServer> find_local_server(const std::string& home = {});

/// The URL of the TCP listener of the server whose socket this is.
Result<std::string> listener_beside(const std::string& socket);

std::string this_host();

}  // namespace drover::client
