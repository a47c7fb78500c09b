#include "client/address.h"

#include <fcntl.h>

#include <array>
#include <climits>
#include <cstdlib>
#include <filesystem>

#include "base/json.h"
#include "base/text.h"
#include "base/unix_socket.h"
#include "client/saved_login.h"
#include "model/home.h"
#include "net/tcp.h"

namespace drover::client {
namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

/// Empty if the file cannot be read.
std::string start_of(const std::string& path) {
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  std::array<char, 4096> text{};
  const auto size = file ? ::read(file.get(), text.data(), text.size()) : 0;
  return {text.data(), size > 0 ? static_cast<std::size_t>(size) : 0};
}

/// The host that the home's lock names, if it is not this machine. A pod has a host name of its
/// own, but its machine's boot id.
std::optional<std::string> other_host_holding(const Home& home) {
  const auto holder = parse_json(start_of(home.lock()));
  const Value* host = holder ? holder->find("host") : nullptr;
  if (host == nullptr || host->text.empty() || host->text == this_host()) return std::nullopt;
  const Value* boot = holder->find("boot");
  const std::string own_boot(trim(start_of("/proc/sys/kernel/random/boot_id")));
  if (boot != nullptr && !own_boot.empty() && boot->text == own_boot) return std::nullopt;
  return host->text;
}

Result<FoundServer> find_at_url(const std::string& url) {
  Address address = TRY(parse_url(url));
  address.token = trim(variable("DROVER_TOKEN"));
  auto connection = address.connect();
  if (!connection) {
    return fail(ErrorCode::Unavailable,
                "no server answers at DROVER_URL: " + connection.error().message,
                "start it there with `drover up`, or correct DROVER_URL");
  }
  return FoundServer{std::move(address), std::move(*connection)};
}

Result<FoundServer> find_by_login(const SavedLogin& login) {
  Address address = TRY(login.address());
  auto connection = address.connect();
  if (!connection) {
    return fail(ErrorCode::Unavailable,
                formatted("no server answers at {}, where you are signed in: {}",
                          printable(login.url), connection.error().message),
                "check your network and that the server is up; to use this machine's own, run "
                "`drover logout`");
  }
  return FoundServer{std::move(address), std::move(*connection)};
}

Result<FoundServer> find_in(const std::vector<Home>& homes) {
  std::vector<std::string> places;
  for (const Home& home : homes) {
    Address address{.socket = home.socket()};
    auto connection = address.connect();
    if (connection) return FoundServer{std::move(address), std::move(*connection)};
    if (connection.error().code == ErrorCode::Forbidden && &home == &homes.front()) {
      return fail(ErrorCode::Forbidden, connection.error().message,
                  "use the server's account, or set DROVER_URL and DROVER_TOKEN");
    }
    places.push_back(address.socket);
  }
  const std::string looked = "no server answers at " + join(places, " or ");
  for (const Home& home : homes) {
    if (const auto host = other_host_holding(home)) {
      return fail(ErrorCode::Unavailable,
                  formatted("{}: the server of {} runs on {}", looked, home.root(), *host),
                  formatted("log in to {}, or set DROVER_URL and DROVER_TOKEN; if that server has "
                            "gone, start one here with `drover up`",
                            *host));
    }
  }
  return fail(ErrorCode::Unavailable, looked, "start one with `drover up`");
}

}  // namespace

Result<Fd> Address::connect() const {
  Result<Fd> connection = socket.empty() ? net::connect_tcp(tcp, 10s) : connect_unix(socket);
  // A missing socket must not pass for a missing workload.
  if (!connection && connection.error().code == ErrorCode::NotFound) {
    connection.error().code = ErrorCode::Unavailable;
  }
  return connection;
}

Result<Address> parse_url(std::string_view url) {
  const bool tls = url.starts_with("https://");
  const std::string_view scheme = tls ? "https://" : "http://";
  constexpr auto hint = "write it as https://HOST:7420, or http://127.0.0.1:7420";
  const auto malformed = [&] {
    return fail(ErrorCode::Invalid, formatted("DROVER_URL: {} is not a URL", quote(url)), hint);
  };
  if (!url.starts_with(scheme)) return malformed();
  std::string_view rest = url.substr(scheme.size());
  while (rest.ends_with('/')) rest.remove_suffix(1);
  const std::string authority(rest.substr(0, rest.find('/')));
  const bool has_port = !authority.ends_with(']') && authority.find(':') != std::string::npos;
  const auto tcp = net::parse_host_port(has_port ? authority : authority + (tls ? ":443" : ":80"));
  if (!tcp) return malformed();
  Address address{
      .tcp = *tcp, .path_prefix = std::string(rest.substr(authority.size())), .tls = tls};
  if (const std::string file = variable("DROVER_CA_FILE"); tls && !file.empty()) {
    std::error_code ignored;
    address.ca_file = std::filesystem::absolute(file, ignored);
  }
  return address;
}

Result<FoundServer> find_server() {
  if (const std::string url = variable("DROVER_URL"); !url.empty()) return find_at_url(url);
  const Result<Home> own = Home::of_this_account();
  if (!variable("DROVER_HOME").empty()) return find_in({TRY(own)});
  if (const auto login = TRY(SavedLogin::load())) return find_by_login(*login);
  const Home machine = Home::of_machine();
  if (!own || own->root() == machine.root()) return find_in({machine});
  return find_in({*own, machine});
}

std::string this_host() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

}  // namespace drover::client
