#include "cli/browser.h"

#include "base/environment.h"
#include "base/html.h"
#include "client/ssh/launch.h"
#include "os/file.h"

namespace drover::cli {

bool has_browser() {
  return !(variable("BROWSER") + variable("DISPLAY") + variable("WAYLAND_DISPLAY")).empty();
}

Result<> open_in_browser(const std::string& link, const std::string& name) {
  std::string cache = variable("XDG_CACHE_HOME");
  if (!cache.starts_with('/')) cache = variable("HOME") + "/.cache";
  const std::string directory = cache + "/drover-links";
  if (!os::exists(cache)) TRY(os::make_directory(cache, 0700));
  TRY(os::make_directory(directory, 0700));
  const std::string path = formatted("{}/{}.html", directory, name);
  TRY(os::replace_file(
      path,
      formatted("<!doctype html>\n<meta http-equiv=\"refresh\" content=\"0;url={}\">\n",
                html_text(link)),
      0600));
  const std::string preferred = variable("BROWSER");
  const std::string program =
      preferred.empty() ? "xdg-open" : preferred.substr(0, preferred.find(':'));
  return client::ssh::start_detached(program, {program, path}, {});
}

}  // namespace drover::cli
