# How far does a cantilever bend? `drover results ID` shows the answer, and which input matters.
name: beam
command: awk -f beam.awk beam.dat
sweep:
  method: latin-hypercube
  samples: 40
  seed: 7
  parallel: 8
  nominal: true
  parameters:
    load: {distribution: normal, mean: 1000, stddev: 100, min: 0}
    span: {distribution: uniform, min: 1.9, max: 2.1}
    modulus: {distribution: triangular, min: 190e9, mode: 200e9, max: 215e9}
  templates: [beam.dat.in]
