# Six runs: each row of the table with each span.
name: cases
command: awk -f beam.awk beam.dat
sweep:
  table: cases.csv
  parameters:
    span: [1, 2]
  templates: [beam.dat.in]
