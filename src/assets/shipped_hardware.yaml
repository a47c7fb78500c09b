# The figures that Drover ships. An import of the same name takes the place of a set.
- name: gcp-prices
  kind: prices
  provider: gcp
  currency: USD
  source: Google Cloud list prices, from Cyclenerd/google-cloud-pricing-cost-calculator
  date: "2026-07"
  prices:
    - &a3_highgpu_1g
      {machine: a3-highgpu-1g, architecture: H100-80GB, gpus: 1, cpus: 26, memoryGib: 234,
       region: us-central1, hourly: 11.0612}
    - {<<: *a3_highgpu_1g, region: us-central1, tier: spot, hourly: 6.3262}
    - {<<: *a3_highgpu_1g, region: europe-north1, hourly: 12.1795}
    - {<<: *a3_highgpu_1g, region: europe-north1, tier: spot, hourly: 1.2757}
    - {<<: *a3_highgpu_1g, region: asia-southeast1, hourly: 14.2848}
    - {<<: *a3_highgpu_1g, region: asia-southeast1, tier: spot, hourly: 6.4023}
    - &a3_highgpu_8g
      {machine: a3-highgpu-8g, architecture: H100-80GB, gpus: 8, cpus: 208, memoryGib: 1872,
       region: us-central1, hourly: 88.4900}
    - {<<: *a3_highgpu_8g, region: us-central1, tier: spot, hourly: 50.6095}
    - {<<: *a3_highgpu_8g, region: europe-north1, hourly: 97.4356}
    - {<<: *a3_highgpu_8g, region: europe-north1, tier: spot, hourly: 10.2055}
    - {<<: *a3_highgpu_8g, region: asia-southeast1, hourly: 114.2783}
    - {<<: *a3_highgpu_8g, region: asia-southeast1, tier: spot, hourly: 51.2187}
    - &a2_ultragpu_1g
      {machine: a2-ultragpu-1g, architecture: A100-80GB, gpus: 1, cpus: 12, memoryGib: 170,
       region: us-central1, hourly: 5.0688}
    - {<<: *a2_ultragpu_1g, region: us-central1, tier: spot, hourly: 2.7595}
    - {<<: *a2_ultragpu_1g, region: europe-north1, hourly: 5.5810}
    - {<<: *a2_ultragpu_1g, region: europe-north1, tier: spot, hourly: 0.7110}
    - {<<: *a2_ultragpu_1g, region: asia-southeast1, hourly: 6.2477}
    - {<<: *a2_ultragpu_1g, region: asia-southeast1, tier: spot, hourly: 3.2487}
    - &a2_ultragpu_8g
      {machine: a2-ultragpu-8g, architecture: A100-80GB, gpus: 8, cpus: 96, memoryGib: 1360,
       region: us-central1, hourly: 40.5504}
    - {<<: *a2_ultragpu_8g, region: us-central1, tier: spot, hourly: 22.0764}
    - {<<: *a2_ultragpu_8g, region: europe-north1, hourly: 44.6477}
    - {<<: *a2_ultragpu_8g, region: europe-north1, tier: spot, hourly: 5.6877}
    - {<<: *a2_ultragpu_8g, region: asia-southeast1, hourly: 49.9815}
    - {<<: *a2_ultragpu_8g, region: asia-southeast1, tier: spot, hourly: 25.9898}
    - &g2_standard_8
      {machine: g2-standard-8, architecture: L4, gpus: 1, cpus: 8, memoryGib: 32,
       region: us-central1, hourly: 0.8536}
    - {<<: *g2_standard_8, region: us-central1, tier: spot, hourly: 0.4799}
    - {<<: *g2_standard_8, region: europe-north1, hourly: 0.9399}
    - {<<: *g2_standard_8, region: europe-north1, tier: spot, hourly: 0.0933}
    - {<<: *g2_standard_8, region: asia-southeast1, hourly: 1.0531}
    - {<<: *g2_standard_8, region: asia-southeast1, tier: spot, hourly: 0.6319}
    - &g2_standard_96
      {machine: g2-standard-96, architecture: L4, gpus: 8, cpus: 96, memoryGib: 384,
       region: us-central1, hourly: 8.0033}
    - {<<: *g2_standard_96, region: us-central1, tier: spot, hourly: 4.4993}
    - {<<: *g2_standard_96, region: europe-north1, hourly: 8.8125}
    - {<<: *g2_standard_96, region: europe-north1, tier: spot, hourly: 0.8746}
    - {<<: *g2_standard_96, region: asia-southeast1, hourly: 9.8737}
    - {<<: *g2_standard_96, region: asia-southeast1, tier: spot, hourly: 5.9249}

- name: gcp-carbon
  kind: carbon
  provider: gcp
  source: Google, GoogleCloudPlatform/region-carbon-info
  date: "2024"
  carbon:
    - {region: asia-southeast1, gramsPerKwh: 366.85}
    - {region: europe-north1, gramsPerKwh: 39.32}
    - {region: europe-west4, gramsPerKwh: 208.81}
    - {region: us-central1, gramsPerKwh: 412.72}
    - {region: us-east4, gramsPerKwh: 323.05}
    - {region: us-west1, gramsPerKwh: 79.23}

- name: mlperf
  kind: benchmarks
  source: Medians of MLPerf Training 5.0 logs, not official scores, from mlcommons/training_results_v5.0
  date: "2025"
  benchmarks:
    - {benchmark: bert, architecture: B200-SXM-180GB, gpus: 8, minutes: 3.498}
    - {benchmark: bert, architecture: B200-SXM-180GB, gpus: 16, minutes: 2.362}
    - {benchmark: bert, architecture: GB200, gpus: 4, minutes: 6.232}
    - {benchmark: bert, architecture: GB200, gpus: 8, minutes: 3.366}
    - {benchmark: bert, architecture: GB200, gpus: 16, minutes: 2.022}
    - {benchmark: bert, architecture: GB200, gpus: 32, minutes: 1.426}
    - {benchmark: bert, architecture: GB200, gpus: 64, minutes: 0.674}
    - {benchmark: bert, architecture: H100-SXM5-80GB, gpus: 64, minutes: 0.879}
    - {benchmark: bert, architecture: H200-SXM5-141GB, gpus: 8, minutes: 5.093}
    - {benchmark: bert, architecture: H200-SXM5-141GB, gpus: 16, minutes: 3.087}
    - {benchmark: bert, architecture: H200-SXM5-141GB, gpus: 32, minutes: 1.736}
    - {benchmark: bert, architecture: H200-SXM5-141GB, gpus: 64, minutes: 0.888}
    - {benchmark: llama2_70b_lora, architecture: B200-SXM-180GB, gpus: 8, minutes: 10.94}
    - {benchmark: llama2_70b_lora, architecture: B200-SXM-180GB, gpus: 16, minutes: 5.883}
    - {benchmark: llama2_70b_lora, architecture: B200-SXM-180GB, gpus: 64, minutes: 1.951}
    - {benchmark: llama2_70b_lora, architecture: GB200, gpus: 4, minutes: 21.37}
    - {benchmark: llama2_70b_lora, architecture: GB200, gpus: 8, minutes: 10.64}
    - {benchmark: llama2_70b_lora, architecture: GB200, gpus: 16, minutes: 6.023}
    - {benchmark: llama2_70b_lora, architecture: GB200, gpus: 32, minutes: 3.016}
    - {benchmark: llama2_70b_lora, architecture: GB200, gpus: 64, minutes: 1.772}
    - {benchmark: llama2_70b_lora, architecture: H100-SXM5-80GB, gpus: 64, minutes: 4.405}
    - {benchmark: llama2_70b_lora, architecture: H200-SXM5-141GB, gpus: 8, minutes: 22.76}
    - {benchmark: llama2_70b_lora, architecture: H200-SXM5-141GB, gpus: 16, minutes: 13.35}
    - {benchmark: llama2_70b_lora, architecture: H200-SXM5-141GB, gpus: 32, minutes: 7.571}
    - {benchmark: llama2_70b_lora, architecture: MI300X, gpus: 8, minutes: 28.45}
    - {benchmark: llama2_70b_lora, architecture: MI300X, gpus: 16, minutes: 15.82}
    - {benchmark: llama2_70b_lora, architecture: MI300X, gpus: 32, minutes: 10.57}

- name: gpu-specs
  kind: power
  source: Makers' rated power, from mlco2/impact
  power:
    - {architecture: H100 SXM, watts: 700, memoryGb: 80}
    - {architecture: H100 NVL, watts: 400, memoryGb: 94}
    - {architecture: A100 SXM4 80GB, watts: 400, memoryGb: 80}
    - {architecture: A100 PCIe 40GB, watts: 250, memoryGb: 40}
    - {architecture: L40S, watts: 350, memoryGb: 48}
    - {architecture: L4, watts: 72, memoryGb: 24}
    - {architecture: T4, watts: 70, memoryGb: 16}
    - {architecture: RTX 4090, watts: 450, memoryGb: 24}
    - {architecture: RTX A6000, watts: 300, memoryGb: 48}
