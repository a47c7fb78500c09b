# Stands in for a solver: reads beam.dat, and prints the tip's deflection as a result.
{ value[$1] = $2 }
END {
  metres = value["load"] * value["span"] ^ 3 / (3 * value["modulus"] * value["inertia"])
  printf "deflection_mm\t%.4f\n", 1000 * metres
}
