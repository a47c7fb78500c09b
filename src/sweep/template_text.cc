#include "sweep/template_text.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "sweep/number_pattern.h"

namespace drover::sweep {
namespace {

using Kind = Placeholder::Kind;

constexpr std::size_t longest_placeholder = 512;

/// The pattern in ("0.0"), ('0.0') or ["0.0"].
std::optional<std::string_view> pattern_in(std::string_view text) {
  if (!(text.starts_with('(') && text.ends_with(')')) &&
      !(text.starts_with('[') && text.ends_with(']'))) {
    return std::nullopt;
  }
  text = trim(text.substr(1, text.size() - 2));
  if (text.size() < 2 || (text[0] != '"' && text[0] != '\'')) return std::nullopt;
  if (text.find(text[0], 1) != text.size() - 1) return std::nullopt;
  return text.substr(1, text.size() - 2);
}

/// `text` begins with ${.
std::optional<Placeholder> read_placeholder(std::string_view text) {
  text = text.substr(0, longest_placeholder);
  const auto end = text.find_first_of("}\n");
  if (end == std::string_view::npos || text[end] != '}') return std::nullopt;
  const std::string_view inside = trim(text.substr(2, end - 2));
  const auto name_end = std::ranges::find_if_not(
      inside, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
  Placeholder found{.text = text.substr(0, end + 1), .name = {inside.begin(), name_end}};
  if (!is_variable_name(found.name)) return std::nullopt;
  std::string_view rest = trim(inside.substr(found.name.size()));
  if (rest.empty()) found.kind = Kind::plain;
  if (!rest.starts_with('?')) return found;
  rest = trim(rest.substr(1));
  constexpr std::string_view string = "string";
  if (rest == "c" || rest == string) {
    found.kind = Kind::plain;
  } else if (rest.starts_with(string)) {
    const auto pattern = pattern_in(trim(rest.substr(string.size())));
    found.kind = pattern ? Kind::formatted : Kind::malformed;
    found.pattern = pattern.value_or("");
  }
  return found;
}

}  // namespace

std::vector<Placeholder> placeholders_in(std::string_view content) {
  std::vector<Placeholder> all;
  int line = 1;
  for (auto at = content.find("${"); at != std::string_view::npos; at = content.find("${")) {
    line += static_cast<int>(std::ranges::count(content.substr(0, at), '\n'));
    content.remove_prefix(at);
    std::optional<Placeholder> found = read_placeholder(content);
    // A shell's own form may hold one of ours, as ${OUT:-${x}} does.
    content.remove_prefix(found && found->kind != Kind::other ? found->text.size() : 2);
    if (!found) continue;
    found->line = line;
    all.push_back(*found);
  }
  return all;
}

std::string render(std::string_view content, const Environment& values) {
  std::string text;
  const char* copied = content.data();
  for (const Placeholder& each : placeholders_in(content)) {
    const auto value = values.find(std::string(each.name));
    if (value == values.end() || (each.kind != Kind::plain && each.kind != Kind::formatted)) {
      continue;
    }
    text.append(copied, each.text.begin());
    copied = each.text.end();
    if (each.kind == Kind::plain) {
      text += value->second;
    } else if (const auto pattern = NumberPattern::parse(each.pattern)) {
      text += pattern->format(value->second);
    }
  }
  text.append(copied, content.end());
  return text;
}

std::string rendered_path(const SweepTemplate& source) {
  std::vector<std::string> parts;
  for (const std::string_view part : split(source.to.empty() ? source.path : source.to, '/')) {
    if (!part.empty() && part != ".") parts.emplace_back(part);
  }
  if (parts.empty() || !source.to.empty()) return join(parts, "/");
  std::string& name = parts.back();
  const auto dot = name.rfind('.');
  if (dot != std::string::npos && dot > 0 &&
      is_among(name.substr(dot + 1), "in template tmpl tpl ftl")) {
    name.resize(dot);
  }
  const bool leads_out = source.path.starts_with('/') || std::ranges::count(parts, "..") > 0;
  return leads_out ? name : join(parts, "/");
}

}  // namespace drover::sweep
