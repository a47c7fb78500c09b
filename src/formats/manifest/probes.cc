#include "formats/manifest/probes.h"

#include <algorithm>

#include "base/text.h"

namespace drover::formats::manifest {
namespace {

/// Null if something is left of `probe` that a spec has no field for.
Result<Value> portable_probe(Value probe) {
  Value own = placed(probe, Value::map());
  Value exec = TRY(take_map(probe, "exec"));
  Value http = TRY(take_map(probe, "httpGet"));
  Value tcp = TRY(take_map(probe, "tcpSocket"));
  put(own, "command", TRY(take_texts(exec, "command")));
  put(own, "port", take(is_given(http) ? http : tcp, "port"));
  if (is_given(http)) {
    const Value path = TRY(take_text(http, "path"));
    put(own, "path", text_at(path, path.text.starts_with('/') ? path.text : '/' + path.text));
  }
  const bool has_check = !is_empty(own);
  for (const auto& [key, its_key] : {std::pair{"delay", "initialDelaySeconds"},
                                     {"period", "periodSeconds"},
                                     {"timeout", "timeoutSeconds"}}) {
    const Number seconds = TRY(take_number(probe, its_key, 0));
    if (seconds.count > 0) put(own, key, seconds.as_seconds());
  }
  const Number failures = TRY(take_number(probe, "failureThreshold", 0));
  if (failures.count > 0) put(own, "failures", failures.value());
  drop_default(probe, "successThreshold", "1");
  drop_default(http, "scheme", "HTTP");
  const bool is_whole = is_empty(probe) && is_empty(exec) && is_empty(http) && is_empty(tcp);
  return has_check && is_whole ? own : Value();
}

Result<> resolve_within(Value& value, const std::vector<Port>& ports) {
  for (Value& item : value.items) {
    if (item.key == "port") {
      item = TRY(number_of_port(item, ports));
      item.key = "port";
    }
    TRY(resolve_within(item, ports));
  }
  return {};
}

}  // namespace

Result<std::vector<Port>> take_ports(Reading& reading, Value& container) {
  const Value given = TRY(take_maps(container, "ports"));
  Value kept = placed(given, Value::list());
  std::vector<Port> ports;
  for (const Value& written : given.items) {
    Value port = written;
    const Number number = TRY(take_number(port, "containerPort", 1, UINT16_MAX));
    if (!number.count) return refuse(port, "it has no containerPort", "give one");
    ports.push_back({TRY(take_text(port, "name")).text, number.value()});
    if (is_among(ports.back().name, "pytorchjob-port tfjob-port xgboostjob-port jaxjob-port")) {
      reading.warn(number.source,
                   "the pods meet on a port of Drover's choice, which their variables give");
    }
    port.erase("protocol");
    if (!is_empty(port)) kept.items.push_back(written);
  }
  put(container, "ports", std::move(kept));
  return ports;
}

Result<Value> number_of_port(const Value& port, const std::vector<Port>& ports) {
  if (!port.is_scalar() || parse_integer(port.text)) {
    return TRY(number_in(port, 1, UINT16_MAX)).value();
  }
  const auto named = std::ranges::find(ports, port.text, &Port::name);
  if (named != ports.end()) return placed(port, named->number);
  return refuse(port, "no port of the container is named " + quote(port.text),
                "give its number, or name it under ports");
}

Result<> resolve_port_names(Value& container, const std::vector<Port>& ports) {
  for (Value& item : container.items) {
    if (item.key.ends_with("Probe") || item.key == "lifecycle") TRY(resolve_within(item, ports));
  }
  return {};
}

Result<Value> take_probes(Value& container) {
  Value probes = Value::map();
  for (const std::string kind : {"startup", "readiness", "liveness"}) {
    const Value probe = TRY(take_map(container, kind + "Probe"));
    Value own = TRY(portable_probe(probe));
    if (!is_given(own)) put(container, kind + "Probe", probe);
    put(probes, kind, std::move(own));
  }
  return probes;
}

}  // namespace drover::formats::manifest
