#include "client/address.h"

#include <fcntl.h>

#include <array>
#include <climits>
#include <filesystem>
#include <functional>

#include "base/environment.h"
#include "base/json.h"
#include "base/text.h"
#include "base/unix_socket.h"
#include "client/saved_login.h"
#include "client/ssh/connection.h"
#include "client/ssh/target.h"
#include "model/home.h"
#include "net/tcp.h"
#include "os/file.h"

namespace drover::client {
namespace {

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

Result<FoundServer> find_by_ssh(Address address) {
  Fd connection = TRY(ssh::connect_to_server(*address.ssh, ssh::Occasion::first));
  return FoundServer{std::move(address), std::move(connection)};
}

Result<FoundServer> find_at_url(const std::string& url) {
  Address address = TRY(parse_address(url));
  address.token = trim(variable("DROVER_TOKEN"));
  if (address.ssh) return find_by_ssh(std::move(address));
  auto connection = address.connect();
  if (!connection) {
    return fail(ErrorCode::Unavailable,
                "no server answers at DROVER_URL: " + connection.error().message,
                "check DROVER_URL, and that your network may reach it, perhaps through a VPN; if "
                "so, ask its administrator, or start it there with `drover up`");
  }
  return FoundServer{std::move(address), std::move(*connection)};
}

Result<FoundServer> find_by_login(const SavedLogin& login) {
  Address address = TRY(login.address());
  if (address.ssh) return find_by_ssh(std::move(address));
  auto connection = address.connect();
  if (!connection) {
    return fail(ErrorCode::Unavailable,
                formatted("no server answers at {}, where you are signed in: {}",
                          printable(login.url), connection.error().message),
                "check that your network may reach it, perhaps through a VPN, and ask its "
                "administrator whether it is up; to use this machine's own, run `drover logout`");
  }
  return FoundServer{std::move(address), std::move(*connection)};
}

Result<std::vector<Home>> usual_homes() {
  const Result<Home> own = Home::of_this_account();
  if (!variable("DROVER_HOME").empty()) return std::vector{TRY(own)};
  const Home machine = Home::of_machine();
  if (!own || own->root() == machine.root()) return std::vector{machine};
  return std::vector{*own, machine};
}

/// What to do when no server answers. `holder` is the other host that a home's lock names.
using Advice = std::function<std::string(const std::optional<std::string>& holder)>;

std::string advise_here(const std::optional<std::string>& holder) {
  if (!holder) return "start one with `drover up`";
  return formatted(
      "log in to {}, or set DROVER_URL and DROVER_TOKEN; if that server has gone, start one here "
      "with `drover up`",
      *holder);
}

std::string advise_afar(const std::string& home, const std::optional<std::string>& holder) {
  const std::string up =
      formatted("`{}drover up`", home.empty() ? "" : "DROVER_HOME=" + shell_quote(home) + ' ');
  if (!holder) {
    return formatted("log in there and run {}, or name another home: ssh://HOST/PATH", up);
  }
  return formatted(
      "one name may lead to several login nodes: use `drover login ssh://{}{}`, with its full name "
      "or a ProxyJump if need be; if that server has gone, run {} on {}",
      *holder, home, up, this_host());
}

Result<FoundServer> find_in(const std::vector<Home>& homes, const Advice& advise) {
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
                  advise(host));
    }
  }
  return fail(ErrorCode::Unavailable, looked, advise(std::nullopt));
}

}  // namespace

Result<Fd> Address::connect() const {
  if (ssh) return client::ssh::connect_to_server(*ssh, client::ssh::Occasion::later);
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
  constexpr auto hint = "write it as https://HOST:7420, http://127.0.0.1:7420 or ssh://HOST";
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

Result<Address> parse_address(std::string_view url) {
  if (!url.starts_with(ssh::scheme)) return parse_url(url);
  return Address{.ssh = TRY(ssh::parse_target(url))};
}

Result<FoundServer> find_server() {
  if (const std::string url = variable("DROVER_URL"); !url.empty()) return find_at_url(url);
  if (variable("DROVER_HOME").empty()) {
    if (const auto login = TRY(SavedLogin::load())) return find_by_login(*login);
  }
  return find_in(TRY(usual_homes()), advise_here);
}

Result<FoundServer> find_local_server(const std::string& home) {
  return find_in(
      home.empty() ? TRY(usual_homes()) : std::vector{Home(home)},
      [&](const std::optional<std::string>& holder) { return advise_afar(home, holder); });
}

Result<std::string> listener_beside(const std::string& socket) {
  const auto holder = parse_json(start_of(Home(os::parent_of(socket)).lock()));
  const Value* listener = holder ? holder->find("listener") : nullptr;
  if (listener != nullptr && !listener->text.empty()) return listener->text;
  return fail(ErrorCode::Unavailable, "the server does not say where it listens",
              "restart it with this version of Drover");
}

std::string this_host() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

}  // namespace drover::client
