#include "telemetry/page_writer.h"

#include <algorithm>

#include "base/format.h"
#include "base/text.h"

namespace drover::telemetry {
namespace {

std::string escaped(std::string_view text) {
  std::string written;
  while (!text.empty()) {
    const std::size_t length = utf8_length(text);
    if (length == 0) {
      written += "\uFFFD";
    } else if (text[0] == '\n') {
      written += "\\n";
    } else {
      if (text[0] == '"' || text[0] == '\\') written += '\\';
      written += text.substr(0, length);
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return written;
}

std::string line_of(std::string_view name, std::string_view suffix, std::string_view labels,
                    double value) {
  return labels.empty() ? formatted("{}{} {}\n", name, suffix, value)
                        : formatted("{}{}{{{}}} {}\n", name, suffix, labels, value);
}

}  // namespace

std::string page_labels(
    std::initializer_list<std::pair<std::string_view, std::string_view>> labels) {
  std::string text;
  for (const auto& [name, value] : labels) {
    text += formatted("{}{}=\"{}\"", text.empty() ? "" : ",", name, escaped(value));
  }
  return text;
}

std::string& PageWriter::lines_of(const Family& family, std::string_view type) {
  if (const auto found = families_.find(family.name); found != families_.end()) {
    return found->second;
  }
  std::string head = formatted("# HELP {0} {1}\n# TYPE {0} {2}\n", family.name, family.help, type);
  return families_.emplace(family.name, std::move(head)).first->second;
}

void PageWriter::add(const Family& family, std::string_view labels, double value) {
  lines_of(family, family.name.ends_with("_total") ? "counter" : "gauge") +=
      line_of(family.name, "", labels, value);
}

void PageWriter::add_histogram(const Family& family, std::string_view labels,
                               std::span<const double> bounds, std::span<const std::int64_t> counts,
                               double sum) {
  std::string& lines = lines_of(family, "histogram");
  double so_far = 0;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    so_far += static_cast<double>(counts[i]);
    const std::string bound = i < bounds.size() ? formatted("{}", bounds[i]) : "+Inf";
    lines += line_of(family.name, "_bucket",
                     formatted("{}{}le=\"{}\"", labels, labels.empty() ? "" : ",", bound), so_far);
  }
  lines += line_of(family.name, "_sum", labels, sum);
  lines += line_of(family.name, "_count", labels, so_far);
}

std::string PageWriter::text() const {
  std::string page;
  for (const auto& [name, lines] : families_) page += lines;
  return page;
}

}  // namespace drover::telemetry
