# A server's configuration that keeps the day for urgent work:
#   drover up --config examples/overnight.yaml
#   drover submit --type training -- python train.py    # waits until 22:00 in Taipei
queues:
  - name: day

  - name: overnight
    window: "22:00-06:00"
    timeZone: Asia/Taipei
    priority: very-low
    atWindowEnd: requeue      # what still runs at 06:00 gets TERM, and goes on the next night

  - name: weekend
    days: [sat-sun]
    timeZone: Asia/Taipei
    atWindowEnd: finish       # what has started may go on into the week

routing:
  - {below: medium-low, queue: overnight}
