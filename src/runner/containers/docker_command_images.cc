#include <unistd.h>

#include <map>

#include "base/json.h"
#include "base/text.h"
#include "os/file.h"
#include "runner/containers/docker_command.h"
#include "runner/containers/pull_failure.h"
#include "runner/containers/registries.h"

namespace drover::runner::containers::docker_command {
namespace {

/// The [[registry]] tables of the file that podman would have read, which may block some.
std::string sites_registries(const protocol::Launch& launch) {
  const std::string home = value_in(launch.environment, "HOME").value_or("");
  Result<std::string> text = os::read_file(home + "/.config/containers/registries.conf");
  if (!text) text = os::read_file("/etc/containers/registries.conf");
  const std::string whole = text.value_or("");
  std::size_t start = 0;
  for (const std::string_view line : split(whole, '\n')) {
    if (trim(line).starts_with("[[registry]]")) return whole.substr(start);
    start += line.size() + 1;
  }
  return {};
}

Result<> check_one_image(const Arguments& arguments, std::string_view action) {
  if (arguments.operands.size() == 1) return {};
  return fail(ErrorCode::Invalid, formatted("{} takes one image", action),
              formatted("write docker {} NAME[:TAG]", action));
}

/// With --all-tags the name must have no tag.
std::string text_of(const ImageName& name, const Arguments& arguments) {
  return arguments.is_on("all-tags") ? formatted("{}/{}", name.registry, name.repository)
                                     : name.text();
}

/// Docker's daemon knows nothing of the mirrors, so there an image has the mirror's name too.
Result<> add_name(const Client& client, const std::string& image, const std::string& name) {
  const ToolEnd end = TRY(client.ask({"tag", image, name}));
  if (end.exit_code == 0) return {};
  return fail(ErrorCode::Unavailable,
              formatted("cannot name the image {}: {}", name, gist_of(end.errors)));
}

/// Gives the name by which the client now knows it.
Result<std::string> fetch(const Client& client, const std::string& image,
                          const Arguments& arguments, int progress) {
  const ImageName written = TRY(parse_image_name(image));
  const ImageName asked = TRY(name_to_pull(client.containers(), image));
  const bool is_podman = client.frontend.is_podman();
  std::string name = text_of(is_podman ? written : asked, arguments);
  const Words words = Words{"pull"} + arguments.option_words() + Words{name};
  if (progress == STDOUT_FILENO && ::isatty(STDERR_FILENO) == 1) {
    // Only a terminal gets bars of progress, and then the client's words cannot be read here.
    if (TRY(client.call(words)) != 0) return fail(ErrorCode::Unavailable, "cannot pull " + name);
  } else {
    const ToolEnd end = TRY(client.ask(words, [&](std::string_view line) {
      if (line.starts_with("Error")) return;
      (void)os::write_all(progress, formatted("{}\n", line));
    }));
    if (end.exit_code != 0) return explain_pull_failure(client.containers(), image, end.errors);
  }
  if (is_podman || asked.registry == written.registry) return image;
  if (!written.digest.empty() || arguments.is_on("all-tags")) return name;
  TRY(add_name(client, name, written.text()));
  return image;
}

}  // namespace

std::string registry_settings_file(const protocol::Launch& launch) {
  return launch.setup->private_dir + "/docker-registries.conf";
}

Result<> write_registry_settings(const protocol::Launch& launch) {
  const protocol::Containers& containers = launch.setup->containers;
  std::map<std::string, std::string> locations;
  for (const std::string& registry : containers.insecure_registries) locations[registry] = registry;
  for (const auto& [registry, mirror] : containers.mirrors) {
    locations[canonical_registry(registry)] = mirror;
  }
  std::string text = formatted("unqualified-search-registries = [\"{}\"]\n{}\n", docker_hub,
                               sites_registries(launch));
  for (const auto& [prefix, location] : locations) {
    text += formatted("[[registry]]\nprefix = {}\nlocation = {}\ninsecure = {}\n",
                      write_json(Value::of(prefix)), write_json(Value::of(location)),
                      is_insecure(containers, split(location, '/')[0]));
  }
  return os::replace_file(registry_settings_file(launch), text, 0600);
}

Result<std::string> have_image(const Client& client, const Arguments& arguments) {
  const std::string& image = arguments.operands.front();
  const std::string policy = arguments.value_of("pull").value_or("missing");
  if (!is_among(policy, "always missing never")) {
    return fail(ErrorCode::Invalid, "cannot read --pull " + quote(policy),
                "use one of: always, missing, never");
  }
  if (policy != "always") {
    const Words inspect{"image", "inspect", "--format={{.Id}}", image};
    if (TRY(client.ask(inspect)).exit_code == 0) return image;
    // What the owner has built with podman is under "localhost/", which a short name finds too.
    const auto own =
        parse_image_name(image.starts_with("localhost/") ? image : "localhost/" + image);
    if (own) client.frontend.adopt_image(own->text());
    if (policy == "never" || TRY(client.ask(inspect)).exit_code == 0) return image;
  }
  Arguments for_pull;
  for (const Option& option : arguments.options) {
    if (is_among(option.name, "platform quiet tls-verify arch os")) {
      for_pull.options.push_back(option);
    }
  }
  return fetch(client, image, for_pull, STDERR_FILENO);
}

Result<int> pull(const Client& client, const Arguments& arguments) {
  TRY(check_one_image(arguments, "pull"));
  TRY(fetch(client, arguments.operands.front(), arguments, STDOUT_FILENO));
  return 0;
}

Result<int> push(const Client& client, const Arguments& arguments) {
  TRY(check_one_image(arguments, "push"));
  const std::string& image = arguments.operands.front();
  const ImageName asked = TRY(name_to_pull(client.containers(), image));
  const Words start = Words{"push"} + arguments.option_words();
  if (client.frontend.is_podman()) {
    return client.become(start + Words{image, "docker://" + asked.text()});
  }
  if (asked.registry == TRY(parse_image_name(image)).registry) {
    return client.become(start + arguments.operands);
  }
  TRY(add_name(client, image, asked.text()));
  return client.become(start + Words{text_of(asked, arguments)});
}

Result<int> log_in_or_out(const Client& client, const Line& line, Arguments arguments) {
  if (arguments.is_on("all")) return client.become(line.verb + line.rest);
  if (arguments.operands.empty()) arguments.operands.emplace_back(docker_hub);
  std::string& written = arguments.operands.front();
  std::string_view host = written;
  if (const std::size_t scheme = host.find("://"); scheme != std::string_view::npos) {
    host.remove_prefix(scheme + 3);
  }
  const std::string registry = canonical_registry(host.substr(0, host.find('/')));
  const std::string asked = registry_to_ask(client.containers(), registry);
  if (asked != registry || client.frontend.is_podman()) written = asked;
  const Words security =
      line.action() == "login" ? client.frontend.registry_options(asked) : Words{};
  return client.become(line.verb + security + arguments.option_words() + arguments.operands);
}

}  // namespace drover::runner::containers::docker_command
