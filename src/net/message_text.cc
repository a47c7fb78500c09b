#include "net/message_text.h"

#include "base/text.h"

namespace drover::net {
namespace {

std::string_view reason_phrase(int status) {
  switch (status) {
    case 101: return "Switching Protocols";
    case 200: return "OK";
    case 201: return "Created";
    case 202: return "Accepted";
    case 204: return "No Content";
    case 303: return "See Other";
    case 400: return "Bad Request";
    case 401: return "Unauthorized";
    case 403: return "Forbidden";
    case 404: return "Not Found";
    case 405: return "Method Not Allowed";
    case 409: return "Conflict";
    case 413: return "Content Too Large";
    case 422: return "Unprocessable Content";
    case 429: return "Too Many Requests";
    case 431: return "Request Header Fields Too Large";
    case 500: return "Internal Server Error";
    case 502: return "Bad Gateway";
    case 503: return "Service Unavailable";
    case 504: return "Gateway Timeout";
    case 507: return "Insufficient Storage";
    default: return "";
  }
}

}  // namespace

std::string on_one_line(std::string_view text) {
  std::string line(text);
  for (char& c : line) {
    if (static_cast<unsigned char>(c) < ' ' || c == '\x7f') c = ' ';
  }
  return line;
}

std::string request_line(std::string_view method, std::string_view target) {
  return formatted("{} {} HTTP/1.1\r\n", on_one_line(method), on_one_line(target));
}

std::string status_line(int status) {
  return formatted("HTTP/1.1 {} {}\r\n", status, reason_phrase(status));
}

std::string header_lines(const Fields& headers) {
  std::string lines;
  for (const auto& [name, value] : headers) {
    if (is_same_in_any_case(name, "Content-Length") ||
        is_same_in_any_case(name, "Transfer-Encoding")) {
      continue;
    }
    lines.append(on_one_line(name)).append(": ").append(on_one_line(value)).append("\r\n");
  }
  return lines;
}

std::string framing_line(std::optional<std::uint64_t> length) {
  return length ? formatted("Content-Length: {}\r\n", *length) : "Transfer-Encoding: chunked\r\n";
}

std::string chunk(std::string_view bytes) {
  std::string text = formatted("{:x}\r\n", bytes.size());
  text.reserve(text.size() + bytes.size() + 2);
  text += bytes;
  text += "\r\n";
  return text;
}

}  // namespace drover::net
