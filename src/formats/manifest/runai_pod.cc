#include "formats/manifest/runai_pod.h"

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace drover::formats::manifest {
namespace {

void unwrap(Value& field) {
  const Value* inner = field.find("value");
  const bool is_set = inner == nullptr;
  if (is_set) inner = field.find("items");
  if (inner == nullptr) return;
  Value content = *inner;
  content.key = field.key;
  for (Value& item : content.items) {
    if (is_set && content.kind == Value::Kind::map) unwrap(item);
  }
  field = std::move(content);
}

/// A map of items, each of which is a map.
Result<Value> take_items(Value& spec, std::string_view key) {
  Value items = take(spec, key);
  if (items.kind != Value::Kind::list) TRY(expect_map(items));
  for (const Value& item : items.items) TRY(expect_map(item));
  return items;
}

Result<Value> take_words(Value& spec, std::string_view key) {
  if (value_at(spec, key).kind == Value::Kind::list) return take_texts(spec, key);
  const Value text = TRY(take_text(spec, key));
  const auto words = split_words(text.text);
  if (!words) return refuse(text, "a quote in it is not closed", "close it");
  Value list = placed(text, Value::list());
  for (const std::string& word : *words) list.items.push_back(text_at(text, word));
  return list;
}

/// A value "SECRET:NAME,KEY" is that key of a Secret.
Result<> read_environment(Value& spec, Value& container) {
  constexpr std::string_view marker = "SECRET:";
  const Value variables = TRY(take_text_map(spec, "environment"));
  for (const Value& variable : variables.items) {
    Value entry = placed(variable, Value::map().add("name", text_at(variable, variable.key)));
    const auto comma = variable.text.find(',');
    if (variable.text.starts_with(marker) && comma != std::string::npos) {
      const std::string name = variable.text.substr(marker.size(), comma - marker.size());
      put(entry, "valueFrom.secretKeyRef",
          placed(variable, Value::map()
                               .add("name", text_at(variable, name))
                               .add("key", text_at(variable, variable.text.substr(comma + 1)))));
    } else {
      entry.add("value", variable);
    }
    append(container, "env", std::move(entry));
  }
  return {};
}

Result<> read_resources(Value& spec, Value& container, Value& annotations) {
  Value requests = Value::map();
  Value limits = Value::map();
  for (const std::string key : {"cpu", "memory"}) {
    put(requests, key, take(spec, key));
    put(limits, key, take(spec, key + "Limit"));
  }
  const Value gpu = take(spec, "gpu");
  const Value cards = take(spec, "gpuDevices");
  const Value memory = take(spec, "gpuMemory");
  const std::int64_t thousandths = TRY(quantity_in(gpu, 1000));
  const bool is_fraction = thousandths > 0 && thousandths < 1000;
  if (is_fraction) annotations.set("gpu-fraction", gpu);
  if (const std::int64_t bytes = TRY(quantity_in(memory, 1)); bytes > 0) {
    annotations.set("gpu-memory", placed(memory, Value::integer(((bytes - 1) >> 20) + 1)));
  }
  if (!is_fraction && annotations.find("gpu-memory") == nullptr) {
    const Value& count = is_given(cards) ? cards : gpu;
    if (is_given(count)) limits.add("nvidia.com/gpu", count);
  } else if (is_given(cards) && cards.text != "1") {
    annotations.set("gpu-fraction-num-devices", cards);
  }
  Value others = TRY(take_items(spec, "extendedResources"));
  for (Value& other : others.items) {
    limits.set(TRY(take_required_text(other, "resource")).text, take(other, "quantity"));
  }
  put(container, "resources.requests", std::move(requests));
  put(container, "resources.limits", std::move(limits));
  return {};
}

void add_volume(Value& pod, Value& container, const Value& item, std::string_view kind,
                Value source, const Value& path, const Value& read_only) {
  const Value name = text_at(item, formatted("volume-{}", value_at(pod, "volumes").items.size()));
  append(pod, "volumes",
         placed(item, Value::map().add("name", name).add(kind, placed(item, std::move(source)))));
  Value mount = placed(item, Value::map().add("name", name).add("mountPath", path));
  put(mount, "readOnly", read_only);
  append(container, "volumeMounts", std::move(mount));
}

Result<> read_volumes(Reading& reading, Value& spec, Value& pod, Value& container) {
  Value claims = TRY(take_items(spec, "pvcs"));
  for (Value& claim : claims.items) {
    if (!is_true(TRY(take_flag(claim, "existingPvc"))) && claim.find("size") != nullptr) {
      return refuse(claim, "Drover makes no claim for a workload",
                    "have it made first, and give existingPvc: true", ErrorCode::Unsupported);
    }
    Value source = Value::map().add("claimName", TRY(take_required_text(claim, "claimName")));
    const Value path = TRY(take_required_text(claim, "path"));
    add_volume(pod, container, claim, "persistentVolumeClaim", std::move(source), path,
               TRY(take_flag(claim, "readOnly")));
    reading.warn_of_rest(claim, "readOnly existingPvc");
  }
  Value volumes = TRY(take_items(spec, "volumes"));
  for (Value& volume : volumes.items) {
    Value source = Value::map().add("path", TRY(take_required_text(volume, "sourcePath")));
    put(source, "server", TRY(take_text(volume, "nfsServer")));
    const char* kind = source.find("server") == nullptr ? "hostPath" : "nfs";
    const Value path = TRY(take_required_text(volume, "targetPath"));
    add_volume(pod, container, volume, kind, std::move(source), path,
               TRY(take_flag(volume, "readOnly")));
    reading.warn_of_rest(volume, "readOnly nfsServer");
  }
  for (const char* key : {"s3", "gitSync", "nfs", "secretVolumes", "configMapVolumes"}) {
    const Value source = take(spec, key);
    if (is_empty(source)) continue;
    return refuse(source, "Drover keeps such data as a data source",
                  "make one with `drover data-source create`, and submit with --data-source",
                  ErrorCode::Unsupported);
  }
  spec.erase("largeShm");  // Every pod's is as large as its memory.
  return {};
}

Result<> read_identity(Reading& reading, Value& spec, Value& pod, Value& container) {
  const Value as_user = TRY(take_flag(spec, "runAsUser"));
  const Number user = TRY(take_number(spec, "runAsUid", 0));
  if (is_true(as_user) && !user.count) {
    reading.warn(as_user, "it has no effect without a number for the user", "give runAsUid");
  }
  put(container, "securityContext.runAsUser", user.value());
  put(container, "securityContext.runAsGroup", TRY(take_number(spec, "runAsGid", 0)).value());
  for (const std::string key :
       {"allowPrivilegeEscalation", "privileged", "runAsNonRoot", "readOnlyRootFilesystem"}) {
    put(container, "securityContext." + key, TRY(take_flag(spec, key)));
  }
  put(container, "securityContext.capabilities.add", TRY(take_words(spec, "capabilities")));
  const Value groups = TRY(take_text(spec, "supplementalGroups"));
  for (const std::string_view group : split(groups.text, ';')) {
    if (trim(group).empty()) continue;
    append(pod, "securityContext.supplementalGroups",
           TRY(number_in(text_at(groups, trim(group)), 0)).value());
  }
  return {};
}

Result<> read_placement(Reading& reading, Value& spec, Value& pod) {
  Value pools = TRY(take_words(spec, spec.find("nodePools") != nullptr ? "nodePools" : "nodePool"));
  // Run:ai's default pool is whatever nodes are in no other.
  if (pools.items.size() != 1 || pools.items[0].text != "default") {
    reading.settle("pools", std::move(pools));
  }
  if (const Value type = TRY(take_text(spec, "nodeType")); !is_empty(type)) {
    pod.at("nodeSelector").set("run.ai/type", type);
  }
  Value tolerations = TRY(take_items(spec, "tolerations"));
  for (Value& toleration : tolerations.items) {
    put(toleration, "tolerationSeconds", take(toleration, "seconds"));
    append(pod, "tolerations", std::move(toleration));
  }
  return {};
}

}  // namespace

void unwrap_fields(Value& spec) {
  for (Value& field : spec.items) unwrap(field);
}

std::optional<std::vector<std::string>> split_words(std::string_view text) {
  std::vector<std::string> words;
  bool is_in_word = false;
  char open_quote = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (open_quote == 0 && (c == ' ' || c == '\t' || c == '\n')) {
      is_in_word = false;
      continue;
    }
    if (!std::exchange(is_in_word, true)) words.emplace_back();
    const char next = i + 1 < text.size() ? text[i + 1] : '\0';
    if (c == '\\' && next != 0 &&
        (open_quote == 0 || (open_quote == '"' && (next == '"' || next == '\\')))) {
      words.back() += text[++i];
    } else if (open_quote == 0 ? c == '"' || c == '\'' : c == open_quote) {
      open_quote = open_quote == 0 ? c : '\0';
    } else {
      words.back() += c;
    }
  }
  if (open_quote != 0) return std::nullopt;
  return words;
}

Result<Value> take_runai_pod(Reading& reading, Value& spec) {
  Value pod = placed(spec, Value::map());
  Value container = pod;
  Value annotations = TRY(take_text_map(spec, "annotations"));
  for (const char* key : {"image", "imagePullPolicy", "workingDir"}) {
    put(container, key, take(spec, key));
  }
  put(container, "command", TRY(take_words(spec, "command")));
  put(container, "args",
      TRY(take_words(spec, spec.find("args") != nullptr ? "args" : "arguments")));
  TRY(read_environment(spec, container));
  TRY(read_resources(spec, container, annotations));
  TRY(read_volumes(reading, spec, pod, container));
  TRY(read_identity(reading, spec, pod, container));
  TRY(read_placement(reading, spec, pod));
  for (const auto& [key, its_key] :
       {std::pair{"hostIPC", "hostIpc"}, {"hostNetwork", "hostNetwork"}}) {
    if (const Value flag = TRY(take_flag(spec, its_key)); is_true(flag)) put(pod, key, flag);
  }
  for (const char* key : {"stdin", "tty"}) {
    if (const Value flag = TRY(take_flag(spec, key)); is_true(flag)) put(container, key, flag);
  }
  for (const char* key : {"terminationGracePeriodSeconds", "priorityClassName"}) {
    put(pod, key, take(spec, key));
  }
  append(pod, "containers", std::move(container));
  Value pod_template = placed(spec, Value::map().add("spec", std::move(pod)));
  put(pod_template, "metadata.labels", take(spec, "labels"));
  put(pod_template, "metadata.annotations", std::move(annotations));
  return pod_template;
}

}  // namespace drover::formats::manifest
