# Twenty runs, four at a time. `drover logs ID_7` shows one of them.
name: squares
array: 1-20%4
command: echo "$DROVER_ARRAY_INDEX squared is $((DROVER_ARRAY_INDEX ** 2))"
