// The reads that several pages share.

import { api } from "./client";
import { useRead } from "./queries";

const all = { query: { limit: 10_000 } };

export const useWorkload = (id: string) =>
  useRead(
    ["workload", id],
    (signal) => api.GET("/api/v1/workloads/{id}", { params: { path: { id } }, signal }),
    { live: true },
  );

export const useSummary = () =>
  useRead(["summary"], (signal) => api.GET("/api/v1/summary", { signal }), { live: true });

export const usePools = (live = false) =>
  useRead(["pools"], (signal) => api.GET("/api/v1/pools", { signal }), { live });

export const useQueues = (live = false) =>
  useRead(["queues"], (signal) => api.GET("/api/v1/queues", { signal }), { live });

export const useProjects = (live = false) =>
  useRead(["projects"], (signal) => api.GET("/api/v1/projects", { params: all, signal }), { live });

export const useDepartments = () =>
  useRead(["departments"], (signal) => api.GET("/api/v1/departments", { params: all, signal }));

export const useSoftware = () =>
  useRead(["software"], (signal) => api.GET("/api/v1/software", { signal }));

export const useSecrets = () =>
  useRead(["secrets"], (signal) => api.GET("/api/v1/secrets", { signal }));

export const useDataSources = () =>
  useRead(["data-sources"], (signal) => api.GET("/api/v1/data-sources", { signal }));
