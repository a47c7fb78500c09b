import {
  createRootRoute,
  createRoute,
  createRouter,
  lazyRouteComponent,
  type AnyRoute,
  type RouteComponent,
} from "@tanstack/react-router";
import { Loading } from "../ui/empty";
import { WorkloadsPage } from "../workloads/workloads_page";
import { Crash, NoSuchPage } from "./mishaps";
import { Root } from "./root";
import { SignedIn } from "./signed_in";
import { parseSearch, stringifySearch } from "./url_state";

const root = createRootRoute({ component: Root });
const shell = createRoute({ getParentRoute: () => root, id: "shell", component: SignedIn });

function page(parent: AnyRoute, path: string, component: RouteComponent) {
  return createRoute({ getParentRoute: () => parent, path, component });
}

// prettier-ignore
const inside = [
  page(shell, "/workloads", WorkloadsPage),
  page(shell, "/", lazyRouteComponent(() => import("../overview/overview_page"), "OverviewPage")),
  page(shell, "/workloads/new", lazyRouteComponent(() => import("../submit/submit_page"), "SubmitPage")),
  page(shell, "/workloads/$id", lazyRouteComponent(() => import("../details/workload_page"), "WorkloadPage")),
  page(shell, "/workloads/$id/connect", lazyRouteComponent(() => import("../workloads/connect_page"), "ConnectPage")),
  page(shell, "/workloads/$id/structure", lazyRouteComponent(() => import("../structure/structure_page"), "StructurePage")),
  page(shell, "/pools", lazyRouteComponent(() => import("../cluster/pools_page"), "PoolsPage")),
  page(shell, "/queues", lazyRouteComponent(() => import("../cluster/queues_page"), "QueuesPage")),
  page(shell, "/advisor", lazyRouteComponent(() => import("../advisor/advisor_page"), "AdvisorPage")),
  page(shell, "/projects", lazyRouteComponent(() => import("../projects/projects_page"), "ProjectsPage")),
  page(shell, "/projects/$name", lazyRouteComponent(() => import("../projects/project_page"), "ProjectPage")),
  page(shell, "/departments/$name", lazyRouteComponent(() => import("../projects/department_page"), "DepartmentPage")),
  page(shell, "/usage", lazyRouteComponent(() => import("../projects/usage_page"), "UsagePage")),
  page(shell, "/software", lazyRouteComponent(() => import("../assets/software_page"), "SoftwarePage")),
  page(shell, "/data-sources", lazyRouteComponent(() => import("../assets/data_sources_page"), "DataSourcesPage")),
  page(shell, "/secrets", lazyRouteComponent(() => import("../assets/secrets_page"), "SecretsPage")),
  page(shell, "/users", lazyRouteComponent(() => import("../admin/users_page"), "UsersPage")),
  page(shell, "/users/$name", lazyRouteComponent(() => import("../admin/user_page"), "UserPage")),
  page(shell, "/server", lazyRouteComponent(() => import("../admin/server_page"), "ServerPage")),
  page(shell, "/workload-types", lazyRouteComponent(() => import("../admin/workload_types_page"), "WorkloadTypesPage")),
  page(shell, "/audit", lazyRouteComponent(() => import("../admin/audit_page"), "AuditPage")),
  page(shell, "/profile", lazyRouteComponent(() => import("../account/profile_page"), "ProfilePage")),
  page(shell, "$", NoSuchPage),
];

// prettier-ignore
const outside = [
  page(root, "/sign-in", lazyRouteComponent(() => import("../account/sign_in_page"), "SignInPage")),
  page(root, "/sign-up", lazyRouteComponent(() => import("../account/sign_up_page"), "SignUpPage")),
  page(root, "/invitation", lazyRouteComponent(() => import("../account/password_link_page"), "PasswordLinkPage")),
  page(root, "/reset", lazyRouteComponent(() => import("../account/password_link_page"), "PasswordLinkPage")),
];

export const router = createRouter({
  routeTree: root.addChildren([shell.addChildren(inside), ...outside]),
  parseSearch,
  stringifySearch,
  defaultPreload: "intent",
  defaultErrorComponent: Crash,
  defaultPendingComponent: Loading,
  defaultPendingMinMs: 0,
});
