#include "os/cgroup_layout.h"

#include <linux/magic.h>
#include <sys/statfs.h>

#include <algorithm>

#include "base/text.h"
#include "os/device_filter.h"
#include "os/file.h"
#include "os/process_tree.h"

namespace drover::os {
namespace {

constexpr std::string_view server_leaf = "/drover-server";
constexpr auto delegate_hint =
    "run the server in a systemd unit with Delegate=yes, or start it with `drover up`";

bool has_word(std::string_view list, char separator, std::string_view word) {
  return std::ranges::count(split(trim(list), separator), word) > 0;
}

/// Where the cgroup `path` is mounted: of v2 if `controller` is empty.
std::string locate(std::string_view mountinfo, std::string_view controller, std::string_view path) {
  std::string found;
  for (const auto line : split(mountinfo, '\n')) {
    // "id parent device root point options... - type source options"
    const auto words = split(line, ' ');
    const auto dash = std::ranges::find(words, "-");
    if (dash - words.begin() < 5 || words.end() - dash < 4) continue;
    const bool wanted = controller.empty()
                            ? dash[1] == "cgroup2"
                            : dash[1] == "cgroup" && has_word(dash[3], ',', controller);
    const std::string_view root = words[3] == "/" ? "" : words[3];
    if (!wanted || !formatted("{}/", path).starts_with(formatted("{}/", root))) continue;
    found = formatted("{}{}", words[4], path == "/" ? "" : path.substr(root.size()));
  }
  return found;
}

Result<std::string> writable(const std::string& directory) {
  if (::access(directory.c_str(), W_OK) == 0) return directory;
  return fail(ErrorCode::Forbidden, "this account may not create cgroups in " + directory,
              "run the server as root, or in a systemd unit with Delegate=yes");
}

Result<std::string> v2_parent(const OwnCgroups& own) {
  if (own.v2.empty()) {
    return fail(ErrorCode::Unsupported, "no cgroup file system with that controller is mounted",
                "mount cgroup2 at /sys/fs/cgroup");
  }
  return writable(own.v2.ends_with(server_leaf) ? parent_of(own.v2) : own.v2);
}

Result<std::string> with_v2_controller(const OwnCgroups& own, const std::string& controller,
                                       bool prepare) {
  std::string parent = TRY(v2_parent(own));
  const std::string subtree = parent + "/cgroup.subtree_control";
  if (has_word(TRY(read_file(subtree)), ' ', controller)) return parent;
  if (!has_word(TRY(read_file(parent + "/cgroup.controllers")), ' ', controller)) {
    return fail(ErrorCode::Unsupported,
                formatted("the {} controller is not delegated to {}", controller, parent),
                delegate_hint);
  }
  const bool is_root = !exists(parent + "/cgroup.type");
  const auto members = parse_pids(TRY(read_file(parent + "/cgroup.procs")));
  if (!is_root && std::ranges::count(members, ::getpid()) != std::ssize(members)) {
    return fail(ErrorCode::Conflict, "other processes share the cgroup " + parent, delegate_hint);
  }
  if (!prepare) return parent;
  if (!is_root) {
    const std::string leaf = formatted("{}{}", parent, server_leaf);
    TRY(make_directory(leaf, 0755));
    TRY(write_setting(leaf + "/cgroup.procs", "0"));
  }
  TRY(write_setting(subtree, "+" + controller));
  return parent;
}

Result<std::string> devices_parent(const OwnCgroups& own) {
  if (::geteuid() != 0) {
    return fail(ErrorCode::Forbidden, "only root may filter devices", "run the server as root");
  }
  if (own.v1.contains("devices")) return writable(own.v1.at("devices"));
  TRY(check_device_filters());
  return v2_parent(own);
}

}  // namespace

OwnCgroups parse_own_cgroups(std::string_view cgroup_file, std::string_view mountinfo_file) {
  OwnCgroups own;
  for (const auto line : split(cgroup_file, '\n')) {
    // "number:controllers:path"
    const auto fields = split(line, ':');
    if (fields.size() < 3) continue;
    const auto path = line.substr(fields[0].size() + fields[1].size() + 2);
    for (const auto controller : split(fields[1], ',')) {
      std::string directory = locate(mountinfo_file, controller, path);
      if (directory.empty()) continue;
      (controller.empty() ? own.v2 : own.v1[std::string(controller)]) = std::move(directory);
    }
  }
  return own;
}

OwnCgroups find_own_cgroups() {
  return parse_own_cgroups(read_file("/proc/self/cgroup").value_or(""),
                           read_file("/proc/self/mountinfo").value_or(""));
}

bool is_cgroup_v2(const std::string& directory) {
  struct statfs status{};
  return ::statfs(directory.c_str(), &status) == 0 && status.f_type == CGROUP2_SUPER_MAGIC;
}

CgroupParents find_cgroup_parents(bool prepare) {
  const OwnCgroups own = find_own_cgroups();
  const auto with_controller = [&](const std::string& controller) {
    return own.v1.contains(controller) ? writable(own.v1.at(controller))
                                       : with_v2_controller(own, controller, prepare);
  };
  CgroupParents parents{.memory = with_controller("memory"),
                        .cpu = with_controller("cpu"),
                        .devices = devices_parent(own)};
  if (parents.memory && !own.v1.contains("pids")) (void)with_v2_controller(own, "pids", prepare);
  parents.members = parents.memory ? parents.memory : v2_parent(own);
  if (own.v1.contains("cpuacct")) parents.accounting = writable(own.v1.at("cpuacct")).value_or("");
  return parents;
}

}  // namespace drover::os
