#pragma once

#include <string_view>

#include "base/result.h"

namespace drover::api {

/// How the API answers with one kind of error.
struct RefusalKind {
  int status = 0;
  std::string_view meaning;
};

constexpr RefusalKind refusal_kind_of(ErrorCode code) {
  using enum ErrorCode;
  switch (code) {
    case Invalid: return {400, "The request is wrong as it stands"};
    case Unauthenticated: return {401, "The token, password or code is missing or wrong"};
    case Forbidden: return {403, "The caller may not do that"};
    case NotFound: return {404, "There is no such thing, or the caller may not know of it"};
    case WrongMethod: return {405, "The path has no route with that method"};
    case Conflict: return {409, "It cannot be done as things now stand"};
    case TooLarge: return {413, "Something is over a limit of size"};
    case Unsupported: return {422, "This server, pool or workload does not offer that"};
    case TooManyRequests: return {429, "Too many tries; `Retry-After` says how long to wait"};
    case Unavailable: return {503, "Something that it needs does not answer now"};
    case NoSpace: return {507, "The disk is full"};
    case Internal: break;
  }
  return {500, "The fault is the server's"};
}

}  // namespace drover::api
