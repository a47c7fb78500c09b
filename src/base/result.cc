#include "base/result.h"

#include <cerrno>
#include <system_error>

namespace drover {
namespace {

ErrorCode code_for_errno(int number) {
  switch (number) {
    case ENOENT: return ErrorCode::NotFound;
    case EACCES:
    case EPERM: return ErrorCode::Forbidden;
    case EEXIST: return ErrorCode::Conflict;
    case ENOSPC:
    case EDQUOT: return ErrorCode::NoSpace;
    case ENOTDIR:
    case EISDIR:
    case ELOOP:
    case ENAMETOOLONG: return ErrorCode::Invalid;
    default: return ErrorCode::Unavailable;
  }
}

}  // namespace

std::string describe(const Error& error) {
  std::string text;
  if (!error.file.empty()) {
    text = error.line > 0 ? formatted("{}:{}: ", error.file, error.line) : error.file + ": ";
  } else if (error.line > 0) {
    text = formatted("line {}: ", error.line);
  }
  text += error.message;
  if (!error.hint.empty()) text += "\n  hint: " + error.hint;
  return text;
}

Failure fail(Error error) {
  return Failure(std::move(error));
}

Failure fail(ErrorCode code, std::string message, std::string hint) {
  return fail(Error{.code = code, .message = std::move(message), .hint = std::move(hint)});
}

Failure fail_field(std::string_view field, std::string_view message, std::string hint,
                   ErrorCode code) {
  return fail(
      Error{.code = code,
            .message = field.empty() ? std::string(message) : formatted("{}: {}", field, message),
            .hint = std::move(hint),
            .field = std::string(field)});
}

Failure fail_errno(std::string_view doing) {
  return fail_errno(doing, errno);
}

Failure fail_errno(std::string_view doing, int number) {
  return fail(code_for_errno(number),
              formatted("{}: {}", doing, std::generic_category().message(number)));
}

}  // namespace drover
