#include "model/pod_security.h"

#include "base/text.h"

namespace drover {
namespace {

constexpr std::string_view usual_capabilities =
    "AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID "
    "SETPCAP SETUID SYS_CHROOT";
constexpr std::string_view safe_sysctls =
    "kernel.shm_rmid_forced net.ipv4.ip_local_port_range net.ipv4.ip_local_reserved_ports "
    "net.ipv4.ip_unprivileged_port_start net.ipv4.ping_group_range net.ipv4.tcp_fin_timeout "
    "net.ipv4.tcp_keepalive_intvl net.ipv4.tcp_keepalive_probes net.ipv4.tcp_keepalive_time "
    "net.ipv4.tcp_rmem net.ipv4.tcp_syncookies net.ipv4.tcp_wmem";
constexpr std::string_view restricted_volumes =
    "configMap csi downwardAPI emptyDir ephemeral image persistentVolumeClaim projected secret";

/// A setting of a securityContext, and the values that it may have, with spaces between them.
struct Rule {
  std::string_view path;
  std::string_view allowed;
};

constexpr Rule baseline_rules[] = {
    {"privileged", "false"},
    {"windowsOptions.hostProcess", "false"},
    {"procMount", "Default"},
    {"seccompProfile.type", "RuntimeDefault Localhost"},
    {"appArmorProfile.type", "RuntimeDefault Localhost"},
    {"seLinuxOptions.type", "container_t container_init_t container_kvm_t container_engine_t"},
    {"seLinuxOptions.user", ""},
    {"seLinuxOptions.role", ""}};
constexpr Rule restricted_rules[] = {{"allowPrivilegeEscalation", "false"},
                                     {"runAsNonRoot", "true"}};

class Checker {
 public:
  explicit Checker(PodSecurity level) : level_(level) {}

  Result<> check_pod(const FragmentPart& pod) const {
    const FragmentPart spec = pod.at("spec");
    for (const char* name : {"hostNetwork", "hostPID", "hostIPC"}) {
      if (spec.at(name).is_true()) return refuse(spec.at(name), "sharing a node's namespace");
    }
    for (const FragmentPart& container : containers_in(pod)) TRY(check_container(container));
    TRY(check_context(spec.at("securityContext")));
    for (const FragmentPart& volume : spec.at("volumes").items()) TRY(check_volume(volume));
    for (const FragmentPart& note : pod.at("metadata.annotations").items()) {
      if (note.key().starts_with("container.apparmor.security.beta.kubernetes.io/") &&
          note.text() != "runtime/default" && !note.text().starts_with("localhost/")) {
        return refuse(note, quote(note.text()));
      }
    }
    return {};
  }

 private:
  [[nodiscard]] bool is_restricted() const { return level_ == PodSecurity::restricted; }

  [[nodiscard]] Failure refuse(const FragmentPart& part, std::string_view what,
                               PodSecurity needed = PodSecurity::privileged) const {
    return beyond_level(part.field, what, level_, needed);
  }

  Result<> check_rule(const FragmentPart& context, const Rule& rule, PodSecurity needed) const {
    const FragmentPart part = context.at(rule.path);
    if (part.text().empty() || is_among(part.text(), rule.allowed)) return {};
    return refuse(part, formatted("{}: {}", rule.path, printable(part.text())), needed);
  }

  Result<> check_context(const FragmentPart& context) const {
    for (const Rule& rule : baseline_rules) TRY(check_rule(context, rule, PodSecurity::privileged));
    for (const FragmentPart& sysctl : context.at("sysctls").items()) {
      const FragmentPart name = sysctl.at("name");
      if (!is_among(name.text(), safe_sysctls)) return refuse(name, quote(name.text()));
    }
    for (const FragmentPart& added : context.at("capabilities.add").items()) {
      const std::string what = "the capability " + quote(added.text());
      if (!is_among(added.text(), usual_capabilities)) return refuse(added, what);
      if (is_restricted() && added.text() != "NET_BIND_SERVICE") {
        return refuse(added, what, PodSecurity::baseline);
      }
    }
    if (!is_restricted()) return {};
    for (const Rule& rule : restricted_rules) TRY(check_rule(context, rule, PodSecurity::baseline));
    const FragmentPart user = context.at("runAsUser");
    if (user.text() == "0") return refuse(user, "running as root", PodSecurity::baseline);
    return {};
  }

  Result<> check_container(const FragmentPart& container) const {
    TRY(check_context(container.at("securityContext")));
    for (const FragmentPart& port : container.at("ports").items()) {
      const FragmentPart host = port.at("hostPort");
      if (host.is_given() && host.text() != "0") return refuse(host, "a port of the node");
    }
    for (const char* hook : {"startupProbe", "readinessProbe", "livenessProbe",
                             "lifecycle.postStart", "lifecycle.preStop"}) {
      for (const char* way : {"httpGet.host", "tcpSocket.host"}) {
        const FragmentPart host = container.at(hook).at(way);
        if (!host.text().empty()) return refuse(host, "having the node call another host");
      }
    }
    return {};
  }

  Result<> check_volume(const FragmentPart& volume) const {
    for (const FragmentPart& kind : volume.items()) {
      if (kind.key() == "hostPath") return refuse(kind, "a hostPath volume");
      if (is_restricted() && kind.key() != "name" && !is_among(kind.key(), restricted_volumes)) {
        return refuse(kind, "this kind of volume", PodSecurity::baseline);
      }
    }
    return {};
  }

  PodSecurity level_;
};

}  // namespace

Failure beyond_level(std::string_view field, std::string_view what, PodSecurity level,
                     PodSecurity needed) {
  return fail_field(
      field,
      formatted("{} is not allowed at the project's Pod Security level, {}", what, name_of(level)),
      formatted("remove it, or ask an administrator to set the project's podSecurity to {}",
                name_of(needed)),
      ErrorCode::Forbidden);
}

Result<> check_pod_security(const FragmentPart& pod, PodSecurity level) {
  if (level == PodSecurity::privileged) return {};
  return Checker(level).check_pod(pod);
}

}  // namespace drover
