#include "api/route.h"

#include <gtest/gtest.h>

namespace drover::api {
namespace {

using Text = std::string_view;

static_assert(std::is_constructible_v<Route, Text, Text, Permission, Route::Handler, Text, Text>);
static_assert(!std::is_constructible_v<Route, Text, Text, Route::Handler, Text, Text>,
              "a route cannot leave out its permission");
static_assert(!std::is_constructible_v<Route, Text, Text, int, Route::Handler, Text, Text>);
static_assert(!std::is_default_constructible_v<Route> && !std::is_aggregate_v<Route>);

TEST(Routes, APermissionFitsWhatThePathNames) {
  using enum Permission;
  for (const Route& route : all_routes()) {
    if (route.permission == administrator) continue;
    const auto is_one_of = [&](std::initializer_list<Permission> permissions) {
      return std::ranges::count(permissions, route.permission) > 0;
    };
    const bool creates_project = route.name == "createProject";
    EXPECT_EQ(route.names_workload(), is_one_of({workload_viewer, workload_steward, owner}))
        << route.name;
    EXPECT_EQ(route.path.starts_with("/api/v1/projects/{name}") || creates_project,
              is_one_of({project_viewer, project_administrator, department_administrator}))
        << route.name;
    EXPECT_EQ(route.path.starts_with("/api/v1/departments/{name}"),
              is_one_of({department_viewer, department_steward}))
        << route.name;
  }
}

TEST(Routes, WhatIsOpenToViewersOnlyReads) {
  using enum Permission;
  for (const Route& route : all_routes()) {
    for (const Permission permission : {workload_viewer, project_viewer, department_viewer}) {
      EXPECT_TRUE(route.permission != permission || route.only_reads()) << route.name;
    }
  }
}

}  // namespace
}  // namespace drover::api
