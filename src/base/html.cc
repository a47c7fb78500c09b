#include "base/html.h"

#include "base/format.h"
#include "base/text.h"

namespace drover {

std::string html_text(std::string_view text) {
  std::string html;
  for (const char c : printable(text)) {
    if (std::string_view("<>&\"'").find(c) == std::string_view::npos) {
      html += c;
    } else {
      html += formatted("&#{};", static_cast<unsigned char>(c));
    }
  }
  return html;
}

}  // namespace drover
