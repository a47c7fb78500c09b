# Gets a directory of its own with its inputs. After a success, only its outputs stay there.
name: sort
inputs: [cases.csv]
outputs: [sorted.csv]
command: tail -n +2 cases.csv | sort > sorted.csv
