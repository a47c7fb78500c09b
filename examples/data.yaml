# The spec has only names. The secret's value is in no reply and no log.
name: data
secrets: {TOKEN: my-token}
dataSources: [materials]
command: |
  echo "The token has ${#TOKEN} characters"
  grep steel "$DROVER_DATA_MATERIALS/cases.csv"
