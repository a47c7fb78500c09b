#include "formats/manifest/services.h"

#include <algorithm>

#include "base/text.h"

namespace drover::formats::manifest {
namespace {

bool selects(const Companion& service, const std::map<std::string, std::string>& labels) {
  const Value& selector = value_at(service.object, "spec.selector");
  return !is_empty(selector) && std::ranges::all_of(selector.items, [&](const Value& wanted) {
    const auto label = labels.find(wanted.key);
    return label != labels.end() && label->second == wanted.text;
  });
}

bool is_headless(const Companion& service) {
  return value_at(service.object, "spec.clusterIP").text == "None";
}

bool serves(const Reading& reading) {
  return value_at(reading.spec, "type").text == "inference";
}

/// With `is_way_in`, its ports are those by which people reach the workload.
Result<> read_service(Reading& reading, Value service, const Pod& pod, bool is_way_in) {
  Value& spec = service.at("spec");
  spec.erase("selector");
  Value ports = TRY(take_maps(spec, "ports"));
  for (Value& port : ports.items) {
    const Value& own = value_at(port, "port");
    if (!is_given(own)) return refuse(port, "it has no port", "give one");
    const Value& target = value_at(port, "targetPort");
    const Value number = TRY(number_of_port(is_given(target) ? target : own, pod.ports));
    if (is_given(target)) port.set("targetPort", number);
    const std::string protocol = value_at(port, "protocol").text;
    if (!is_way_in || (!protocol.empty() && protocol != "TCP")) continue;
    if (serves(reading)) {
      if (!is_given(value_at(reading.spec, "serving.port")))
        put(reading.spec, "serving.port", number);
    } else if (reading.spec.find("array") == nullptr) {
      add_connection(reading, number, value_at(port, "name").text);
    }
  }
  put(spec, "ports", std::move(ports));
  append(reading.spec, "kubernetes.services", std::move(service));
  return {};
}

}  // namespace

bool has_headless_service(const Reading& reading,
                          const std::map<std::string, std::string>& labels) {
  return std::ranges::any_of(reading.bundle.companions, [&](const Companion& service) {
    return is_headless(service) && selects(service, labels) && reading.shares_namespace(service);
  });
}

Result<> read_services(Reading& reading, const std::vector<Role>& roles) {
  for (Companion& service : reading.bundle.companions) {
    const auto is_selected = [&](const Role& role) { return selects(service, role.pod.labels); };
    const auto role = std::ranges::find_if(roles, is_selected);
    if (role == roles.end() || !reading.shares_namespace(service)) continue;
    const Value& selector = value_at(service.object, "spec.selector");
    if (is_headless(service) && service.name.text == role->pod.subdomain) {
      reading.use(service);
      continue;
    }
    if (service.is_used) {
      reading.warn(selector, "a Service belongs to one workload, and an earlier one has this");
      continue;
    }
    reading.use(service);
    if (!std::ranges::all_of(roles, is_selected)) {
      reading.warn(selector, "on a cluster it selects the pods of every role of the workload");
    }
    // A connection reaches only the first pod, and a headless Service is for the pods themselves.
    const bool is_way_in = serves(reading) || (role == roles.begin() && !is_headless(service));
    // What is said of the whole Service points at its name.
    Value object = service.object;
    object.line = service.name.line;
    TRY(read_service(reading, std::move(object), role->pod, is_way_in));
  }
  if (serves(reading) && !is_given(value_at(reading.spec, "serving.port"))) {
    const std::vector<Port>& ports = roles[0].pod.ports;
    put(reading.spec, "serving.port",
        ports.empty() ? value_at(reading.spec, "probes.readiness.port") : ports[0].number);
  }
  return {};
}

void add_connection(Reading& reading, const Value& port, const std::string& name) {
  constexpr std::size_t longest_name = 30;
  bool is_fit = !name.empty() && name.size() <= longest_name && name[0] >= 'a' &&
                name.find("--") == std::string::npos;
  for (const Value& other : value_at(reading.spec, "connections").items) {
    if (value_at(other, "port").text == port.text) return;
    if (value_at(other, "name").text == name) is_fit = false;
  }
  append(reading.spec, "connections",
         placed(port, Value::map()
                          .add("name", Value::of(is_fit ? name : "port-" + port.text))
                          .add("port", port)));
}

}  // namespace drover::formats::manifest
