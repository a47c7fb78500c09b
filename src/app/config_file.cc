#include "app/config_file.h"

#include <sys/inotify.h>

#include <array>
#include <cstring>
#include <filesystem>

#include "base/environment.h"
#include "base/text.h"
#include "base/yaml.h"
#include "client/address.h"
#include "model/limits.h"
#include "os/file.h"

namespace drover::app {
namespace {

Result<> check_addresses(const Config& config) {
  const auto address =
      net::parse_host_port(config.listen.empty() ? default_address : config.listen);
  if (!address) return fail_field("listen", address.error().message, address.error().hint);
  const std::string& url = config.public_url;
  const bool is_plain = printable(url) == url && url.find_first_of(" ?#@") == std::string::npos;
  if (url.empty() || (is_plain && client::parse_url(url))) return {};
  return fail_field("publicUrl", quote(url) + " is not the URL of a server",
                    "write it as https://HOST[:PORT][/PREFIX]");
}

Result<Config> parse_config(std::string_view bytes) {
  const Value document = TRY(parse_yaml(bytes));
  Config config = TRY(read_config(document));
  Result<> checked = check_addresses(config);
  if (checked) return config;
  checked.error().line = line_of(document, checked.error().field);
  return fail(checked.error());
}

std::string absolute(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::absolute(path, ignored).lexically_normal();
}

/// A path that the configuration at `file` gives.
std::string path_beside(const std::string& file, const std::string& path) {
  if (path.starts_with("~/")) return variable("HOME") + path.substr(1);
  return absolute(std::filesystem::path(file).parent_path() / path);
}

}  // namespace

ConfigFile::ConfigFile(const Home& home, const std::string& given)
    : shared_dir_(absolute(home.shared())),
      path_(given.empty() ? home.config() : absolute(given)),
      must_exist_(!given.empty()) {}

Result<Config> ConfigFile::read() const {
  if (!must_exist_ && !os::exists(path_)) return Config{};
  Result<Config> config =
      parse_config(TRY(os::read_file(path_, static_cast<std::size_t>(limits::spec_file.count))));
  if (!config) {
    config.error().file = path_;
    return config;
  }
  for (PoolConfig& pool : config->pools) {
    if (pool.engine == EngineKind::slurm && pool.work_dir.empty()) pool.work_dir = shared_dir_;
    if (!pool.kubeconfig.empty()) pool.kubeconfig = path_beside(path_, pool.kubeconfig);
  }
  return config;
}

Fd ConfigFile::watch() const {
  // The directory, since editors save by renaming a new file over the old.
  Fd watch(::inotify_init1(IN_CLOEXEC | IN_NONBLOCK));
  if (::inotify_add_watch(watch.get(), os::parent_of(path_).c_str(), IN_CLOSE_WRITE | IN_MOVED_TO) <
      0) {
    watch.reset();
  }
  return watch;
}

bool ConfigFile::was_saved(int watch) const {
  bool is_among_them = false;
  std::array<char, 4096> buffer;
  std::string_view events = os::read_some(watch, buffer).value_or("");
  while (events.size() >= sizeof(inotify_event)) {
    inotify_event event;
    std::memcpy(&event, events.data(), sizeof event);
    const std::string_view padded = events.substr(sizeof event, event.len);
    is_among_them |= padded.substr(0, padded.find('\0')) == path_.substr(path_.rfind('/') + 1);
    events.remove_prefix(sizeof event + padded.size());
  }
  return is_among_them;
}

}  // namespace drover::app
